"""The cells that are worth running while models are awaited. Pure."""

from collections.abc import Iterator

from forge.criteria import Machine
from forge.seams import WARMING, Planned
from sandbox.jobs import Program
from tournament.evidence.jobs import HASH_SEEDS, cells_for, runs_alone
from tournament.evidence.round import next_to_measure
from tournament.evidence.scorecard import Evidence

_QUICK = 1.0
"""Seconds. A slower cell could keep a measure waiting, for a candidate that is never named."""
_MOST_WARMED = 4


def to_warm_workers(machine: Machine, width: int) -> Iterator[Planned]:
    """Empty cells. Each hash seed needs workers of its own."""
    empty = machine.job(Program(files={}), None)
    for seed in range(HASH_SEEDS):
        for attempt in range(min(width, _MOST_WARMED)):
            yield WARMING, empty.model_copy(update={"hash_seed": seed}), attempt


def likely_confirmation(evidence: Evidence) -> Iterator[Planned]:
    """What `confirm` will run for those who are named now or, before a measure, could be."""
    names = [*evidence.ruling.shortlist]
    if next_to_measure(evidence):
        names += [name for name in evidence.field.order if name not in evidence.eliminated]
    # A measure's samples are its repeats.
    criteria = [
        one
        for one in evidence.lineup.criteria
        if one.check and not one.check.measure and (one.required or one.weight)
    ]
    for name in dict.fromkeys(names):
        for one in criteria:
            for wish in evidence.columns[one.id].wishes_if_named.get(name, ()):
                runs = evidence.results_of(one.id).of(wish.test, name)
                if not runs_alone(one, wish.way) and all(run.seconds < _QUICK for run in runs):
                    yield from cells_for(evidence, one, wish)

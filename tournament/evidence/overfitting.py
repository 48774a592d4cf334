"""Whether a lead on a measure is still there on another workload. Pure."""

import math
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from forge.criteria import Criterion
from forge.measuring.series import cost
from tournament.evidence.scorecard import Evidence

NOISE = math.log(1.1)
_MOST_LOST = math.log(3)
"""A lead may shrink by this factor on another workload, but not below its square root."""
_CLEARLY = math.log(1.25)

Costs = Mapping[str, Mapping[int, float]]
"""By candidate and turn, the logarithm of a sample, signed so that less is better."""


def costs_of(evidence: Evidence, criterion: Criterion) -> Costs:
    check, series = criterion.check, evidence.results_of(criterion.id).series
    assert check is not None
    costs = {}
    for name, reading in evidence.columns[criterion.id].readings.items():
        samples = series[-1].get(name, ()) if series else ()
        turns = {n: one for n, one in enumerate(samples) if one.kind == "passed"}
        # What the meter cannot resolve is all jitter, and must not look like a ratio.
        floor = min((one.overhead for one in turns.values()), default=0)
        values = {n: (one.value or 0) + floor for n, one in turns.items()} or {-1: reading.value}
        costs[name] = {n: cost(check, value) for n, value in values.items()}
    return costs


def leads(costs: Costs, name: str, rival: str) -> tuple[float, float]:
    """In a typical turn, and between their best samples, over the turns that both ran."""
    ours, theirs = costs[name], costs[rival]
    if not (turns := sorted(ours.keys() & theirs)):
        return _gaps([*ours.values()], [*theirs.values()])
    _, best = _gaps([ours[n] for n in turns], [theirs[n] for n in turns])
    return median(theirs[n] - ours[n] for n in turns), best


def overfitted(
    seen: Costs, unseen: Costs, challengers: Sequence[str], standard: str | None
) -> Iterator[tuple[str, str]]:
    """Those whose lead belongs to the check's own inputs, and why.

    Load can spoil a typical turn or a best sample, so both have to show it.
    """

    def pairs(name: str, rival: str) -> list[tuple[float, float]]:
        return list(zip(leads(seen, name, rival), leads(unseen, name, rival), strict=True))

    def told(name: str, rival: str) -> tuple[str, str]:
        before, after = map(_times, pairs(name, rival)[0])
        return name, (
            f"it did {before} times as well as {rival} on the check's inputs, but {after} times "
            "on unseen ones."
        )

    sound = []
    for name in challengers:
        worse = _gaps([*seen[name].values()], [*unseen[name].values()])
        if standard and all(_is_lost(*pair) for pair in pairs(name, standard)):
            yield told(name, standard)
        elif not standard and min(worse) > _MOST_LOST:
            yield name, f"it did {_times(worse[0])} times worse on unseen inputs."
        else:
            sound.append(name)
    for name in sound:
        overtakers = (a for a in sound if all(_is_reversed(*pair) for pair in pairs(name, a)))
        if rival := next(overtakers, None):
            yield told(name, rival)


def _is_lost(before: float, after: float) -> bool:
    return before > NOISE and after < max(before / 2 - NOISE, before - _MOST_LOST)


def _is_reversed(before: float, after: float) -> bool:
    return before > _CLEARLY and after < -_CLEARLY


def _gaps(ours: Sequence[float], theirs: Sequence[float]) -> tuple[float, float]:
    return median(theirs) - median(ours), min(theirs) - min(ours)


def _times(lead: float) -> str:
    return f"{math.exp(min(lead, 50)):,.1f}"

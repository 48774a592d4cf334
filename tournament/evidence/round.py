"""A round: every admitted check runs on every candidate. And the confirmation of its verdict."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from forge.confirmation import OF_A_TWINS_PASS
from forge.criteria import Admission, Criterion, Machine
from forge.measured_leads import for_statistics
from forge.measuring.sampling import take_samples
from forge.measuring.series import GLANCE
from forge.results import CheckResults, Runs, Way, Wish, sample_place
from forge.seams import CellRunner, together
from gate import Thresholds
from sandbox.jobs import Outcome
from tournament.domain.constitution import Constitution, Draft, FrozenConstitution
from tournament.domain.decision import Candidate
from tournament.domain.lineup import Estimates, Lineup
from tournament.evidence.jobs import cells_for, job_of, runs_alone, seeded
from tournament.evidence.repeating import Repeat, repeat, repeats_wanted
from tournament.evidence.scorecard import Evidence

Wishes = Mapping[str, Iterable[Wish]]
"""By criterion."""
Until = Callable[[Evidence], bool]
"""Whether a brief series has shown enough."""
_BRIEF_TURNS = 15


def lineup_of(
    machine: Machine, field: Sequence[Candidate], checks: Sequence[tuple[Criterion, Admission]]
) -> Lineup:
    """For a round outside any decision."""
    constitution = Constitution(
        question="",
        interface=None,
        probes=(),
        criteria=tuple(one for one, _ in checks),
        gate=Thresholds(),
        machine=machine,
    )
    draft = Draft(constitution=constitution, admissions={one.id: how for one, how in checks})
    return Lineup(FrozenConstitution.of(draft), tuple(field), Estimates())


async def run_round(
    runner: CellRunner, lineup: Lineup, earlier: Evidence | None = None, *, measure: bool = True
) -> Evidence:
    """With `earlier` evidence, only what it lacks is run, and nothing on those it eliminated.

    Failures are confirmed at once, so that nobody who is out gets measured. Without `measure`,
    it ends before any samples are taken.
    """
    evidence = replace(earlier, lineup=lineup) if earlier else Evidence(lineup, {})
    asked: set[Repeat] = set()
    while True:
        wishes = _first_runs(evidence)
        if not any(wishes.values()):
            wishes = {name: column.wishes for name, column in evidence.columns.items()}
        if any(wishes.values()):
            evidence = await _grant(runner, evidence, wishes)
        elif repeats := [one for one in repeats_wanted(evidence) if one not in asked]:
            asked.update(repeats)
            evidence = await repeat(runner, evidence, repeats)
        elif measure and (criterion := next_to_measure(evidence)):
            evidence = await _measure(runner, evidence, criterion)
        else:
            return evidence


async def measure_anew(
    runner: CellRunner, evidence: Evidence, newcomers: Collection[str], until: Until | None = None
) -> Evidence:
    """A new series of each measure that a newcomer passes. With `until`, it seeks no proof."""
    for criterion in evidence.lineup.criteria:
        if criterion.check and {*newcomers} & {*evidence.columns[criterion.id].to_measure}:
            evidence = await _measure(runner, evidence, criterion, until)
    return await run_round(runner, evidence.lineup, evidence, measure=not until)


async def confirm(runner: CellRunner, evidence: Evidence) -> Evidence:
    """Test the passes and leads of whoever is named. If a cell changes, the gate rules again."""
    asked: set[Repeat] = set()
    while True:
        wishes = {
            one.id: list(_before_naming(evidence, one.id))
            for one in evidence.lineup.criteria
            if one.check and (one.required or one.weight)
        }
        wanted = repeats_wanted(evidence, evidence.ruling.shortlist)
        repeats = [one for one in wanted if one not in asked]
        if not (repeats or any(wishes.values())):
            return evidence
        asked.update(repeats)
        evidence = await repeat(runner, await _grant(runner, evidence, wishes), repeats)
        evidence = await run_round(runner, evidence.lineup, evidence)


def _before_naming(evidence: Evidence, criterion: str) -> Iterator[Wish]:
    """A twin that takes a fallen winner's place then gets a winner's repeats."""
    for name in evidence.ruling.shortlist:
        for wish in evidence.columns[criterion].wishes_if_named.get(name, ()):
            known = evidence.results_of(criterion).of(wish.test, wish.candidate, wish.way)
            if name in evidence.ruling.twins:
                wish = wish._replace(total=min(wish.total, OF_A_TWINS_PASS.total(known)))
            if wish.total > len(known):
                yield wish


def _first_runs(evidence: Evidence) -> dict[str, list[Wish]]:
    return {
        one.id: [
            Wish(test, name, "usual", 1)
            for test in range(len(one.check.tests))
            for name in evidence.field.order
            if not evidence.results_of(one.id).of(test, name) and name not in evidence.eliminated
        ]
        for one in evidence.lineup.criteria
        if one.check and not one.check.observing
    }


async def _grant(runner: CellRunner, evidence: Evidence, wishes: Wishes) -> Evidence:
    lineup, results = evidence.lineup, dict(evidence.results)
    criteria = {one.id: one for one in lineup.criteria}
    totals: dict[tuple[str, int, str, Way], int] = {}
    for name, own in wishes.items():
        for test, candidate, way, total in own:
            key = (name, test, candidate, way)
            totals[key] = max(total, totals.get(key, 0))

    async def run(name: str, test: int, candidate: str, way: Way) -> None:
        known = evidence.results_of(name).of(test, candidate, way)
        wish = Wish(test, candidate, way, totals[name, test, candidate, way])
        cells = cells_for(evidence, criteria[name], wish)
        if runs_alone(criteria[name], way):
            new = [(await runner.run_alone([(place, job)], n))[0] for place, job, n in cells]
        else:
            new = await together(runner.run(*cell) for cell in cells)
        old = results.get(name, CheckResults())
        results[name] = replace(old, runs=old.runs | {(test, candidate, way): known + new})

    await together(run(*key) for key in totals)
    return replace(evidence, results=results)


def next_to_measure(evidence: Evidence) -> Criterion | None:
    """Samples compare only within a series, and one stops early for the sake of its leader.

    So a measure is taken anew when a candidate has joined, or has left others to be compared.
    """
    criteria = {one.id: one for one in evidence.lineup.criteria}
    for name, column in evidence.columns.items():
        series, wanted = evidence.results_of(name).series, set(column.to_measure)
        sampled = set(series[-1]) if series else set()
        if wanted - sampled or (sampled - wanted and len(wanted) > 1):
            return criteria[name]
        # A glance was enough only while the verdict needed no lead.
        glanced = len(wanted) > 1 and all(len(series[-1][a]) == GLANCE for a in wanted)
        if glanced and evidence.ruling.mode != "SINGLE":
            return criteria[name]
    return None


async def _measure(
    runner: CellRunner, evidence: Evidence, criterion: Criterion, until: Until | None = None
) -> Evidence:
    lineup, before, batches = evidence.lineup, evidence.results_of(criterion.id), count()
    names = [a for a in evidence.field.order if a in evidence.columns[criterion.id].to_measure]
    jobs = {name: job_of(lineup, criterion, 0, name) for name in names}
    taken: Runs = {name: [] for name in names}

    def so_far() -> Evidence:
        results = replace(before, series=(*before.series, taken))
        return replace(evidence, results={**evidence.results, criterion.id: results})

    async def take(order: Sequence[str]) -> list[Outcome]:
        series, batch = len(before.series), next(batches)
        cells = [(sample_place(criterion.id, series, a), seeded(jobs[a], batch)) for a in order]
        outcomes = await runner.run_alone(cells, batch)
        for name, outcome in zip(order, outcomes, strict=True):
            taken[name].append(outcome)
        return list(map(for_statistics, outcomes))

    def decided(_: object) -> bool:
        if until:
            return max(map(len, taken.values())) >= _BRIEF_TURNS or until(so_far())
        # With one measure left in doubt between twins, either of them will do.
        return so_far().ruling.mode == "SINGLE"

    def more_stored() -> bool:
        places = {a: sample_place(criterion.id, len(before.series), a) for a in names}
        return any(runner.stored(place) > len(taken[a]) for a, place in places.items())

    eps = lineup.frozen.constitution.gate.eps
    await take_samples(
        criterion, names, take, eps=eps, decided=decided, tell=runner.tell, more_stored=more_stored
    )
    return so_far()

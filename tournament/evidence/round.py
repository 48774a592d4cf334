"""A round: every admitted check runs on every candidate. And the confirmation of its verdict."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from forge.confirmation import OF_A_PASS, OF_A_TWINS_PASS
from forge.criteria import Admission, Criterion, Machine
from forge.differences.looks import Look
from forge.measured_leads import for_statistics
from forge.measuring.sampling import take_samples
from forge.measuring.series import GLANCE
from forge.observing.jobs import observing_job
from forge.results import KNOWN_GOOD, CheckResults, Runs, Way, Wish, run_place, sample_place
from forge.seams import CellRunner, together
from gate import Thresholds
from sandbox.jobs import Job, Outcome, Script
from tournament.domain.constitution import Constitution, Draft, FrozenConstitution
from tournament.domain.decision import Candidate
from tournament.domain.lineup import Estimates, Lineup
from tournament.evidence.repeating import Repeat, repeat, repeats_wanted
from tournament.evidence.scorecard import Evidence

Wishes = Mapping[str, Iterable[Wish]]
"""By criterion."""

_HASH_SEEDS = 4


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
        elif measure and (criterion := _next_to_measure(evidence)):
            evidence = await _measure(runner, evidence, criterion)
        else:
            return evidence


async def measure_anew(
    runner: CellRunner, evidence: Evidence, newcomers: Collection[str], *, briefly: bool
) -> Evidence:
    """A new series of each measure that a newcomer passes. A brief one seeks no proof."""
    for criterion in evidence.lineup.criteria:
        if criterion.check and {*newcomers} & {*evidence.columns[criterion.id].to_measure}:
            evidence = await _measure(runner, evidence, criterion, briefly)
    return await run_round(runner, evidence.lineup, evidence, measure=not briefly)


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
        check, known = criteria[name].check, evidence.results_of(name).of(test, candidate, way)
        look = evidence.columns[name].looks.get(candidate) if check and check.observing else None
        job = _job(lineup, criteria[name], test, candidate, look)
        place = run_place(name, test, candidate, way)
        if way == "one-process":
            job = job.model_copy(update={"one_process": True})
        attempts = range(len(known), totals[name, test, candidate, way])
        jobs = {n: _seeded(job, n, disputed=n >= OF_A_PASS.most) for n in attempts}
        if way == "alone" or (way == "one-process" and check and check.measure == "time"):
            new = [(await runner.run_alone([(place, jobs[n])], n))[0] for n in attempts]
        else:
            new = await together(runner.run(place, jobs[n], n) for n in attempts)
        old = results.get(name, CheckResults())
        results[name] = replace(old, runs=old.runs | {(test, candidate, way): known + new})

    await together(run(*key) for key in totals)
    return replace(evidence, results=results)


def _seeded(job: Job, attempt: int, disputed: bool = False) -> Job:
    """Each seed needs workers of its own, so only a dispute comes back to the later ones.

    A command gets a random seed on any worker.
    """
    if isinstance(job.test, Script) and (attempt < _HASH_SEEDS or disputed):
        return job.model_copy(update={"hash_seed": attempt % _HASH_SEEDS})
    return job


def _next_to_measure(evidence: Evidence) -> Criterion | None:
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
    runner: CellRunner, evidence: Evidence, criterion: Criterion, briefly: bool = False
) -> Evidence:
    lineup, before, batches = evidence.lineup, evidence.results_of(criterion.id), count()
    names = [a for a in evidence.field.order if a in evidence.columns[criterion.id].to_measure]
    jobs = {name: _job(lineup, criterion, 0, name) for name in names}
    taken: Runs = {name: [] for name in names}

    def so_far() -> Evidence:
        results = replace(before, series=(*before.series, taken))
        return replace(evidence, results={**evidence.results, criterion.id: results})

    async def take(order: Sequence[str]) -> list[Outcome]:
        series, batch = len(before.series), next(batches)
        cells = [(sample_place(criterion.id, series, a), _seeded(jobs[a], batch)) for a in order]
        outcomes = await runner.run_alone(cells, batch)
        for name, outcome in zip(order, outcomes, strict=True):
            taken[name].append(outcome)
        return list(map(for_statistics, outcomes))

    def decided(_: object) -> bool:
        """With one measure left in doubt between twins, either of them will do."""
        return briefly or so_far().ruling.mode == "SINGLE"

    eps = lineup.frozen.constitution.gate.eps
    await take_samples(criterion, names, take, eps=eps, decided=decided, tell=runner.tell)
    return so_far()


def _job(
    lineup: Lineup, criterion: Criterion, test: int, name: str, look: Look | None = None
) -> Job:
    check = criterion.check
    assert check is not None
    if name == KNOWN_GOOD:
        return lineup.machine.job(check.must_pass[0], check.tests[test], check.measure)
    candidate = lineup.runnable[name]
    assert candidate.program is not None
    machine = candidate.machine(lineup.machine)
    if check.observing:
        return observing_job(machine, candidate.program, check.observing, look or Look())
    return machine.job(candidate.program, check.tests[test], check.measure)

"""The cells that a wish asks for. Pure."""

from forge.confirmation import OF_A_PASS
from forge.criteria import Criterion
from forge.differences.looks import Look
from forge.observing.jobs import observing_job
from forge.results import KNOWN_GOOD, Way, Wish, run_place
from forge.seams import Planned
from sandbox.jobs import Job, Script
from tournament.domain.lineup import Lineup
from tournament.evidence.scorecard import Evidence

HASH_SEEDS = 4


def cells_for(evidence: Evidence, criterion: Criterion, wish: Wish) -> list[Planned]:
    """Those that the evidence still lacks."""
    check, (test, candidate, way, total) = criterion.check, wish
    observes = check and check.observing
    look = evidence.columns[criterion.id].looks.get(candidate) if observes else None
    job = job_of(evidence.lineup, criterion, test, candidate, look)
    if way == "one-process":
        job = job.model_copy(update={"one_process": True})
    place = run_place(criterion.id, test, candidate, way)
    attempts = range(len(evidence.results_of(criterion.id).of(test, candidate, way)), total)
    return [(place, seeded(job, n, disputed=n >= OF_A_PASS.most), n) for n in attempts]


def runs_alone(criterion: Criterion, way: Way) -> bool:
    timed = criterion.check is not None and criterion.check.measure == "time"
    return way == "alone" or (way == "one-process" and timed)


def seeded(job: Job, attempt: int, disputed: bool = False) -> Job:
    """Each seed needs workers of its own, so only a dispute comes back to the later ones.

    A command gets a random seed on any worker.
    """
    if isinstance(job.test, Script) and (attempt < HASH_SEEDS or disputed):
        return job.model_copy(update={"hash_seed": attempt % HASH_SEEDS})
    return job


def job_of(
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

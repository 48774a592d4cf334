"""What runs that met the time limit still show of a time: that it is at least so long. Pure."""

from collections.abc import Collection, Sequence

from forge.confirmation import passed
from forge.criteria import Check
from forge.measures import show
from forge.measuring.series import TINY
from forge.results import CheckResults, Scored, Wish
from gate import Cell
from sandbox.jobs import Outcome

_FAR_BEHIND = 2
"""The runs are few and unpaired, so a smaller ratio could be the machine's load."""
_RUNS_IN_ONE_PROCESS = 2


def bound_the_slow(
    column: Scored, check: Check, standard: Collection[str], through_proxy: bool
) -> None:
    """Gives a highest possible score to those whom timeouts left unknown, if it is a low one."""
    results, readings = column.judged, column.readings
    rivals = [a for a in readings if a in standard and column.cells[a].status == "EXECUTED"]
    if not rivals:
        return
    leader = min(rivals, key=lambda a: (readings[a].value, readings[a].high))
    plain = [run.value or 0 for run in passed(results.of(0, leader, "one-process"))]
    best = max(readings[leader].value, check.good_enough or 0)
    at_worst = max(best, readings[leader].high, min(plain, default=0))
    own_work = max(run.seconds for run in passed(_every_run(results, leader)))

    for name in [a for a, cell in column.cells.items() if cell.status == "ERROR"]:
        runs = [run for run in _every_run(results, name) if run.kind != "error"]
        least = _least_time(runs, own_work)
        if name in column.lacking or least <= _FAR_BEHIND * at_worst:
            continue
        if through_proxy and len(results.of(0, name, "one-process")) < _RUNS_IN_ONE_PROCESS:
            column.wishes.append(Wish(0, name, "one-process", _RUNS_IN_ONE_PROCESS))
            continue
        score, high = (float(f"{max(one / least, TINY):.6g}") for one in (best, at_worst))
        evidence = (
            f"At least {show(least, 'time')}: it ran out of time in "
            f"{len(runs) - len(passed(runs))} of {len(runs)} runs, and was never faster than that."
        )
        column.cells[name] = Cell(
            status="EXECUTED", score=score, low=0, high=high, evidence=evidence
        )


def _every_run(results: CheckResults, name: str) -> list[Outcome]:
    alone, plain = (results.of(0, name, way) for way in ("alone", "one-process"))
    return [*results.of(0, name), *alone, *plain, *results.samples(name)]


def _least_time(runs: Sequence[Outcome], own_work: float) -> float:
    """0 unless time was its only trouble. `own_work` is the most that a check needs itself."""
    timeouts = [run for run in runs if run.kind == "failed" and run.cause == "timeout"]
    finished = passed(runs)
    if not timeouts or len(timeouts) + len(finished) < max(len(runs), 2):
        return 0
    return min(
        *(run.seconds - own_work for run in timeouts),
        *((run.value or 0) - run.overhead for run in finished),
    )

"""How records of format 1 were scored, kept so that each replays to the verdict that it had.

Nothing here may change. New runs are scored by `forge.scoring`.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate
from statistics import median

from forge import measures
from forge.criteria import Admission, Check, Criterion
from forge.measures import Reading
from forge.results import KNOWN_GOOD, CheckResults, Scored, Way, explain
from forge.seams import Results
from gate import Cell
from sandbox.jobs import Measure, Outcome

_LOST = ("failed", "invalid")
_TINY = 1e-12


def stored(criterion: str, check: Check, names: Sequence[str], results: Results) -> CheckResults:
    runs: dict[tuple[int, str, Way], list[Outcome]] = {}
    for test in range(len(check.tests)):
        runs[test, KNOWN_GOOD, "usual"] = list(results.get(("witness", criterion, str(test)), ()))
        for name in names:
            runs[test, name, "usual"] = list(results.get(("cell", criterion, str(test), name), ()))
    samples = {name: list(results.get(("sample", criterion, name), ())) for name in names}
    return CheckResults(runs, (samples,))


def score(
    criterion: Criterion,
    admission: Admission,
    results: CheckResults,
    candidates: Sequence[str],
    survivors: Collection[str],
) -> Scored:
    """A measure is scored against the best of `survivors`."""
    check = criterion.check
    assert check is not None
    column = Scored(admission)
    for name in candidates:
        runs = [results.of(test, name) for test in range(len(check.tests))]
        samples = results.samples(name)
        column.cells[name] = _pass_or_fail([*runs, samples])
        if check.measure and column.cells[name].score:
            if passed := [sample for sample in samples if sample.kind == "passed"]:
                column.readings[name] = _read(passed, check.measure)
            if 2 * len(passed) <= len(samples):
                column.readings.pop(name, None)
                column.cells[name] = Cell(status="ERROR", evidence="Too few samples were taken.")
    rivals = [reading for name, reading in column.readings.items() if name in survivors]
    for name, reading in column.readings.items():
        cell = column.cells[name] = _measured(criterion, check, reading, rivals)
        samples = results.samples(name)
        if criterion.required and cell.score and not _ever_meets(check, samples):
            # Neither a pass nor a loss: only taking off the link's cost would meet the bar.
            evidence = f"{cell.evidence}: the meter cannot tell whether that is good enough"
            column.cells[name] = Cell(status="ESTIMATED", score=cell.score, evidence=evidence)
    if doubt := _doubt(check, column, results):
        unknown = Cell(status="ERROR", evidence=doubt)
        return Scored(Admission(admitted=False, reason=doubt), dict.fromkeys(candidates, unknown))
    return column


def _pass_or_fail(tests: Sequence[Sequence[Outcome]]) -> Cell:
    for runs in tests:
        if losses := [run for run in runs if run.kind in _LOST]:
            evidence = explain(losses[0])
            if any(run.kind == "passed" for run in runs):
                evidence += f"\nIt failed {len(losses)} of {len(runs)} runs."
            return Cell(status="EXECUTED", score=0, evidence=evidence)
    for runs in tests:
        if runs and not any(run.kind == "passed" for run in runs):
            return Cell(status="ERROR", evidence=explain(runs[0]))
    if not tests[0]:
        return Cell(status="ERROR", evidence="It was not run.")
    return Cell(status="EXECUTED", score=1, evidence="passed")


def _measured(criterion: Criterion, check: Check, reading: Reading, rivals: list[Reading]) -> Cell:
    assert check.measure is not None
    value, least, most = (
        measures.show(number, check.measure)
        for number in (reading.value, reading.low, reading.high)
    )
    evidence = f"{value} ({least} to {most}, {reading.samples} samples)"
    if criterion.required and measures.clearly_misses(check, reading):
        bar = measures.show(check.good_enough or 0, check.measure)
        return Cell(status="EXECUTED", score=0, evidence=f"{evidence} misses good_enough, {bar}")
    low, ratio, high = _ratios(check, reading, rivals)
    return Cell(status="EXECUTED", score=ratio, low=low, high=high, evidence=evidence)


def _doubt(check: Check, column: Scored, results: CheckResults) -> str | None:
    """Why the field has shown that the check should not have been admitted, if it has."""
    cells = column.cells
    if column.admission.provisional and cells and all(cell.score for cell in cells.values()):
        return (
            "It passed every candidate and a blank, so nothing shows that it can fail. "
            "Add a must_fail control."
        )
    for test in range(len(check.tests)):
        known_good = {run.kind for run in results.of(test, KNOWN_GOOD)}
        for name in cells:
            kinds = {run.kind for run in results.of(test, name)}
            if {"passed", "failed"} <= kinds and known_good - {"error"} != {"passed"}:
                return (
                    f"It both passed and failed {name}, and passed nothing steadily. Seed its "
                    "randomness and do not let it depend on timing, or add a must_pass control."
                )
    return None


def _read(samples: Sequence[Outcome], measure: Measure) -> Reading:
    """A quantile, with an interval from order statistics, which assumes no distribution.

    A busy machine only ever adds time and memory, so those take the lower quartile; and with more
    samples the lowest quantile that they can bound, which fewer undisturbed ones suffice to show.
    """
    values = sorted(sample.value or 0 for sample in samples)
    count, quantile = len(values), 0.5 if measure == "value" else min(0.25, 3.7 / len(values))
    overhead = median(sample.overhead for sample in samples)
    chances = (
        math.comb(count, k) * quantile**k * (1 - quantile) ** (count - k) for k in range(count)
    )
    at_most = list(accumulate(chances))
    first = max((k for k, chance in enumerate(at_most) if chance <= 0.025), default=0)
    last = min((k for k, chance in enumerate(at_most) if chance >= 0.975), default=count - 1)
    return Reading(
        value=max(values[round(quantile * (count - 1))], overhead),
        low=max(values[first] - overhead, 0),
        high=max(values[last], overhead),
        samples=count,
    )


def _ratios(check: Check, reading: Reading, field: Iterable[Reading]) -> tuple[float, float, float]:
    """Low, score and high: the ratio to the best of `field`, or to `good_enough` if worse."""

    def cost(value: float) -> float:
        return max(value, _TINY) if check.goal == "min" else 1 / max(value, _TINY)

    best = min((cost(other.value) for other in field), default=cost(reading.value))
    if check.good_enough is not None:
        best = max(best, cost(check.good_enough))
    low, score, high = sorted(
        float(f"{min(1, best / cost(value)):.6g}")
        for value in (reading.low, reading.value, reading.high)
    )
    return low, score, high


def _ever_meets(check: Check, samples: Sequence[Outcome]) -> bool:
    values, bar = [s.value for s in samples if s.value is not None], check.good_enough
    return bar is None or (min(values) <= bar if check.goal == "min" else max(values) >= bar)

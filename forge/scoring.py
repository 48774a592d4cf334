"""From sandbox outcomes to cells. Pure, so that a replay gets the same ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from forge import measures
from forge.criteria import Admission, Check, Criterion
from forge.results import CheckResults
from gate import Cell
from sandbox.jobs import Outcome

_LOST = ("failed", "invalid")


def explain(outcome: Outcome) -> str:
    lines = [f"{outcome.cause}: {outcome.detail}" if outcome.cause else outcome.detail]
    lines += [f"called {call}" for call in outcome.calls]
    if outcome.output.strip() and outcome.output.strip()[-200:] not in outcome.detail:
        lines.append(f"output: {outcome.output.strip()[-600:]}")
    return "\n".join(lines)


@dataclass
class Scored:
    """One criterion's column of the scorecard."""

    admission: Admission
    cells: dict[str, Cell] = field(default_factory=dict)
    readings: dict[str, measures.Reading] = field(default_factory=dict)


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
        runs = [test.runs.get(name, []) for test in results.tests]
        samples = results.samples.get(name, [])
        column.cells[name] = _pass_or_fail([*runs, samples])
        if check.measure and column.cells[name].score:
            if passed := [sample for sample in samples if sample.kind == "passed"]:
                column.readings[name] = measures.read(passed, check.measure)
            if 2 * len(passed) <= len(samples):
                column.readings.pop(name, None)
                column.cells[name] = Cell(status="ERROR", evidence="Too few samples were taken.")
    rivals = [reading for name, reading in column.readings.items() if name in survivors]
    for name, reading in column.readings.items():
        cell = column.cells[name] = _measured(criterion, check, reading, rivals)
        samples = results.samples[name]
        if criterion.required and cell.score and not measures.ever_meets(check, samples):
            # Neither a pass nor a loss: only taking off the link's cost would meet the bar.
            evidence = f"{cell.evidence}: the meter cannot tell whether that is good enough"
            column.cells[name] = Cell(status="ESTIMATED", score=cell.score, evidence=evidence)
    if doubt := _doubt(column, results):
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


def _measured(
    criterion: Criterion, check: Check, reading: measures.Reading, rivals: list[measures.Reading]
) -> Cell:
    assert check.measure is not None
    value, least, most = (
        measures.show(number, check.measure)
        for number in (reading.value, reading.low, reading.high)
    )
    evidence = f"{value} ({least} to {most}, {reading.samples} samples)"
    if criterion.required and measures.clearly_misses(check, reading):
        bar = measures.show(check.good_enough or 0, check.measure)
        return Cell(status="EXECUTED", score=0, evidence=f"{evidence} misses good_enough, {bar}")
    low, ratio, high = measures.ratios(check, reading, rivals)
    return Cell(status="EXECUTED", score=ratio, low=low, high=high, evidence=evidence)


def _doubt(column: Scored, results: CheckResults) -> str | None:
    """Why the field has shown that the check should not have been admitted, if it has."""
    cells = column.cells
    if column.admission.provisional and cells and all(cell.score for cell in cells.values()):
        return (
            "It passed every candidate and a blank, so nothing shows that it can fail. "
            "Add a must_fail control."
        )
    for test in results.tests:
        known_good = {run.kind for run in test.known_good}
        for name in cells:
            kinds = {run.kind for run in test.runs.get(name, ())}
            if {"passed", "failed"} <= kinds and known_good - {"error"} != {"passed"}:
                return (
                    f"It both passed and failed {name}, and passed nothing steadily. Seed its "
                    "randomness and do not let it depend on timing, or add a must_pass control."
                )
    return None

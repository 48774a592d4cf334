"""The criterion `task` of a comparison. Pure, and it needs no run of its own.

Its check is every ruling that the base fails: the base is the negative control. A candidate that
meets them all has done the task, as far as anything shows.
"""

from collections.abc import Iterable, Mapping, Sequence

from forge.criteria import Admission, Criterion
from forge.differences.types import Difference
from forge.results import Scored
from gate import Cell

TASK = "task"
_ADMITTED = Admission(admitted=True, reason="The base fails it.")


def is_task(criterion: Criterion, has_base: bool) -> bool:
    """Whether rulings are to decide it. No model estimates it."""
    return has_base and criterion.id == TASK and criterion.required and not criterion.check


def task_column(
    criteria: Iterable[Criterion],
    ruled: Sequence[Difference],
    columns: Mapping[str, Scored],
    base: str | None,
) -> dict[str, Scored]:
    """Empty unless some ruling shows what the base gets wrong."""
    if base is None or not any(is_task(one, True) for one in criteria):
        return {}
    showing = [
        (one, column.cells)
        for one in ruled
        if one.ruling and (column := columns.get(one.ruling.criterion or ""))
        if base in column.cells and column.cells[base].score == 0
    ]
    column = Scored(_ADMITTED)
    for name in sorted({name for _, cells in showing for name in cells}):
        cells = [own.get(name) for _, own in showing]
        doubts = [one.id for one in ruled if name in _in_doubt(one)]
        if failed := [cell for cell in cells if cell and cell.score == 0]:
            column.cells[name] = failed[0]
        elif doubts:
            column.notes.append(
                f"{name} is not shown to do the task while this is open: {', '.join(doubts)}."
            )
        elif all(cell and cell.status == "EXECUTED" for cell in cells):
            inputs = ", ".join(one.input for one, _ in showing)
            evidence = f"It gives what was ruled right, and the base does not: {inputs}."
            column.cells[name] = Cell(status="EXECUTED", score=1, evidence=evidence)
        elif unknown := [cell for cell in cells if cell and cell.status != "EXECUTED"]:
            column.cells[name] = unknown[0]
    return {TASK: column} if showing else {}


def _in_doubt(difference: Difference) -> set[str]:
    """Those whose outcome nobody has upheld, where the task asks for a change."""
    if not (ruling := difference.ruling) or not ruling.asked:
        return set()
    return {
        name
        for group in difference.groups
        if ruling.finding == "open" or group.outcome in ruling.undecided
        for name in group.candidates
    }

"""The criterion `task` of a comparison that asks only for speed. Pure, and it needs no run.

A candidate meets it by a proven lead over the base on one measure, while nothing that ran shows
it behaving otherwise than the base.
"""

from collections.abc import Iterable, Mapping

from forge.criteria import Admission, Criterion
from forge.differences.types import Difference
from forge.results import Scored
from gate import Cell
from tournament.domain.differences import allowed
from tournament.domain.lineup import Lineup
from tournament.evidence.differences import with_rulings


def speed_task(criteria: Iterable[Criterion]) -> Criterion | None:
    return next((one for one in criteria if one.improves), None)


def speed_claim(measure: str) -> str:
    return f"It beats the base on {measure}, and behaves as the base does."


def speed_column(
    task: Criterion, lineup: Lineup, columns: Mapping[str, Scored], base: str | None
) -> Scored:
    """The base has no cell: it is the standard, and stays in the field to be measured."""
    reason = f"Each is held against the base on {task.improves}."
    column, measured = Scored(Admission(admitted=True, reason=reason)), task.improves or ""
    if base is None or measured not in columns:
        return column
    cells, readings = columns[measured].cells, columns[measured].readings
    found = (one for own in columns.values() for one in own.differences)
    unsettled = [one for one in with_rulings(found, lineup.ruled) if one.open]
    margin = 1 + lineup.frozen.constitution.gate.eps
    for name in (a for a in columns[measured].to_measure if a != base):
        ours, theirs = columns[measured].beside_reference.get(name, (cells[name], cells.get(base)))
        if not (theirs and theirs.high and ours.high):
            who = "the base" if ours.high else "it"
            cell = Cell(status="ERROR", evidence=f"{measured} gave no figure for {who}.")
        elif ours.high <= (theirs.low or 0) * margin:
            evidence = f"On {measured} it is no better than the base."
            cell = Cell(status="EXECUTED", score=0, evidence=evidence)
        elif (ours.low or 0) <= theirs.high * margin:
            evidence = f"On {measured} its samples are too few or noisy to prove it beats the base."
            cell = Cell(status="ERROR", evidence=evidence)
        elif departures := [one.id for one in unsettled if _departs(one, name, base)]:
            evidence = f"It differs from the base, and nobody has ruled: {', '.join(departures)}."
            cell = Cell(status="ERROR", evidence=evidence)
        else:
            least, most = sorted(readings[one].value for one in (name, base))
            by = f" by a factor of {most / least:,.3g}" if least > 0 else ""
            evidence = f"It beats the base on {measured}{by}, and no open difference was found."
            cell = Cell(status="EXECUTED", score=1, evidence=evidence)
        column.cells[name] = cell
    # To fail a benchmark that the base gets through is not to speed it up.
    for name, cell in cells.items():
        if cell.score == 0 and name != base and base in columns[measured].to_measure:
            column.cells[name] = cell
    return column


def _departs(difference: Difference, name: str, base: str) -> bool:
    """To pass a test that the base fails, such as one of a new helper, is no departure."""
    ours, theirs = (
        next((group for group in difference.groups if one in group.candidates), None)
        for one in (name, base)
    )
    if not ours or not theirs or ours is theirs:
        return False
    if {ours.outcome, theirs.outcome} <= {*allowed(difference)}:
        return False
    return difference.kind != "test" or theirs.outcome == "passes"

"""The candidates-by-criteria table."""

from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from forge.measures import show
from gate import Ruling
from tournament.common.safe_text import plain
from tournament.domain.verdict import Verdict

_GAP = 3
_LEGEND = {
    "EXECUTED": "pass, FAIL and measurements were executed",
    "ESTIMATED": "~ is an estimate",
    "SIMULATED": "sim is a simulation, which counts as an estimate",
    "ERROR": "? is unknown",
}


def scoreboard(ruling: Ruling, width: int) -> Iterator[RenderableType]:
    """Criteria that do not fit beside each other go on in a further table."""
    order = list(dict.fromkeys([*ruling.shortlist, *ruling.ranking, *ruling.scores]))
    criteria = _criteria(ruling)
    if not order or not criteria:
        return
    names = [Text(""), *(_name(ruling, name) for name in order)]
    columns = [
        [Text.assemble((plain(one), "bold"), "\n", (role, "dim"))]
        + [_cell(ruling, name, one) for name in order]
        for one, role in criteria.items()
    ]
    while columns:
        room, taken = width - _width(names), [columns.pop(0)]
        while columns and sum(map(_width, [*taken, columns[0]])) <= room:
            taken.append(columns.pop(0))
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for heading, *_ in (names, *taken):
            table.add_column(heading, overflow="fold")
        for row in list(zip(names, *taken, strict=True))[1:]:
            table.add_row(*row)
        yield table
        yield Text()
    used = {
        cell.status if (cell := ruling.scores[name].get(one)) else "ERROR"
        for name in order
        for one in criteria
    }
    yield Text("; ".join(_LEGEND[status] for status in _LEGEND if status in used), "dim")


def _criteria(ruling: Ruling) -> dict[str, str]:
    """Each criterion's part in the verdict."""
    scored = dict.fromkeys(name for row in ruling.scores.values() for name in row)
    roles = dict.fromkeys(scored, "")
    if isinstance(ruling, Verdict):
        roles = {
            one.id: "required" if one.required else "no weight"
            for one in sorted(ruling.criteria, key=lambda one: not one.required)
            if one.kind != "unverifiable" or one.id in scored
        }
    return roles | {name: f"{weight:.0%}" for name, weight in ruling.weights.items()}


def _name(ruling: Ruling, name: str) -> Text:
    if name in ruling.shortlist:
        return Text(f"{'*' if name == ruling.winner else '+'} {plain(name)}", "bold")
    return Text(f"{'x' if name in ruling.eliminated else ' '} {plain(name)}")


def _cell(ruling: Ruling, name: str, criterion: str) -> Text:
    cell = ruling.scores[name].get(criterion)
    if cell is None or cell.score is None or cell.status == "ERROR":
        return Text("?", "magenta")
    if cell.status == "ESTIMATED":
        return Text(f"~{cell.score:.2f}", "yellow")
    shown = {0.0: "FAIL", 1.0: "pass"}.get(cell.score, f"{cell.score:.2f}")
    if isinstance(ruling, Verdict) and (reading := ruling.measures.get(criterion, {}).get(name)):
        measure = next(one.measure for one in ruling.criteria if one.id == criterion) or "value"
        # At the meter's resolution, all that is known is the upper end.
        shown = (
            f"<{show(reading.high, measure)}" if not reading.low else show(reading.value, measure)
        )
        shown += "" if cell.score else " FAIL"
    if cell.status == "SIMULATED":
        return Text(f"sim {shown}", "yellow")
    return Text(shown, "green" if cell.score == 1 else "" if cell.score else "bold red")


def _width(column: list[Text]) -> int:
    return _GAP + max(cell_len(line) for text in column for line in text.plain.split("\n"))

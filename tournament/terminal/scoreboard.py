"""The candidates-by-criteria table."""

from collections.abc import Iterator

from rich import box
from rich.cells import cell_len
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gate import Ruling
from tournament.common.safe_text import plain
from tournament.domain.display import RULINGS, folded, percent, shown_cell, sizes
from tournament.domain.verdict import Verdict

_GAP = 3
_STYLES = {"unknown": "magenta", "estimated": "yellow", "simulated": "yellow", "fail": "bold red"}
_STATUSES = {"unknown": "ERROR", "estimated": "ESTIMATED", "simulated": "SIMULATED"}
_LEGEND = {
    "EXECUTED": "pass, FAIL and measurements come from running code",
    "<": "< is too small for the meter, which knows only this bound",
    "ESTIMATED": "est. is an estimate",
    "SIMULATED": "sim. is a simulation, which counts as an estimate",
    "ERROR": "? is undecided, and counts against nobody",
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
    if size := sizes(ruling):
        heading = Text.assemble(("size", "bold"), "\n", ("not scored", "dim"))
        columns.append([heading, *(Text(size.get(name, ""), "dim") for name in order)])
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
    cells = [shown_cell(ruling, name, one) for name in order for one in criteria]
    used = {_STATUSES.get(cell.kind, "EXECUTED") for cell in cells}
    used |= {cell.text[:1] for cell in cells}
    yield Text("; ".join(_LEGEND[status] for status in _LEGEND if status in used), "dim")


def _criteria(ruling: Ruling) -> dict[str, str]:
    """Each criterion's part in the verdict."""
    scored = dict.fromkeys(name for row in ruling.scores.values() for name in row)
    roles = dict.fromkeys(scored, "")
    if isinstance(ruling, Verdict):
        rulings = folded(ruling)
        roles = {
            RULINGS if one.id in rulings else one.id: "required" if one.required else "no weight"
            for one in sorted(ruling.criteria, key=lambda one: not one.required)
            if (one.kind != "unverifiable" or one.id in scored) and not one.observes
        }
    return roles | {name: percent(weight) for name, weight in ruling.weights.items()}


def _name(ruling: Ruling, name: str) -> Text:
    field = ruling.candidates if isinstance(ruling, Verdict) else []
    number = next((one.round for one in field if one.id == name), 1)
    role = f" (challenger, round {number})" if number > 1 else ""
    if name in ruling.shortlist:
        mark = "*" if name == ruling.winner else "+"
        return Text.assemble((f"{mark} {plain(name)}", "bold"), role)
    role = " (reference)" if name in ruling.references else role
    return Text(f"{'x' if name in ruling.eliminated else ' '} {plain(name)}{role}")


def _cell(ruling: Ruling, name: str, criterion: str) -> Text:
    cell = shown_cell(ruling, name, criterion)
    text = "?" if cell.kind == "unknown" else cell.text.replace("fail", "FAIL")
    return Text(
        text, _STYLES.get(cell.kind, "green" if cell.kind != "standard" and cell.score == 1 else "")
    )


def _width(column: list[Text]) -> int:
    return _GAP + max(cell_len(line) for text in column for line in text.plain.split("\n"))

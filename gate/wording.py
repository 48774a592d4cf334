"""The sentences of a verdict's first lines that keep it from sounding better than it is."""

from collections.abc import Iterable, Iterator, Sequence

from gate.scorecard import Column
from gate.standing import Standing
from gate.table import Span, Table

NOTABLE = 1.5
"""A measure that differs by this factor is never passed over as a near-tie."""
_MOST = 8
"""Names in a list, or sentences of one kind. The score table has the rest."""
_WORSE = {"time": "slower than", "memory": "more memory than", "value": "worse than"}


def listed(names: Iterable[str], most: int | None = None) -> str:
    names = list(names)
    if most and len(names) > most + 1:
        names[most:] = [f"{len(names) - most} others"]
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def for_winner(table: Table, standing: Standing) -> str:
    winner = standing.order[0]
    others = table.rows.keys() - table.references - {*standing.shortlist}
    if standing.basis == "consensus":
        claim = "is ahead on scores that independent models agree on, not on execution"
    elif others and standing.basis == "executed" and standing.beaten[winner] - table.references:
        claim = "is ahead of every other approach on executed checks"
    elif others:
        claim = "passed every requirement, and every other approach failed one"
    elif beaten := sorted(standing.beaten[winner]):
        claim = f"is ahead of {listed(beaten)} on executed checks"
    else:
        claim = f"passed every requirement, and {listed(table.eliminated)} did not"
    return " ".join(
        [
            f"{winner} {claim}.",
            *outdone(table, standing),
            *failures(table, standing.shortlist),
            *drawbacks(table, [winner], standing.order),
        ]
    )


def outdone(table: Table, standing: Standing) -> list[str]:
    """Whom on the shortlist each reference beats."""
    return [
        f"But {reference} beats {listed(beaten, _MOST)}."
        for reference in standing.order
        if reference in table.references
        and (beaten := [a for a in standing.shortlist if a in standing.beaten[reference]])
    ]


def failures(table: Table, candidates: Iterable[str]) -> list[str]:
    """Each check that they ran and failed, whether or not it has weight."""
    groups: dict[tuple[str, ...], list[str]] = {}
    called = {column.id: column.called or column.id for column in table.card.criteria}
    for name in candidates:
        cells = table.rows[name].scores.items()
        failed = {called[c] for c, cell in cells if cell.status == "EXECUTED" and not cell.score}
        if failed:
            groups.setdefault(tuple(sorted(failed)), []).append(name)
    lines = [f"{listed(who, _MOST)} failed {listed(what, _MOST)}." for what, who in groups.items()]
    return _capped(lines, "failures")


def drawbacks(
    table: Table, candidates: Sequence[str], rivals: Sequence[str], least: float = 0
) -> list[str]:
    """For each criterion, how the worst of `candidates` trails the best of `rivals`.

    With `least`, only measures that differ by that factor. What it failed is told by `failures`.
    """
    columns = sorted(table.card.criteria, key=lambda c: (-table.weights.get(c.id, 0), c.id))
    lines = [line for c in columns for line in _drawback(table, c, candidates, rivals, least)]
    return _capped(lines, "shortfalls")


def _drawback(
    table: Table, column: Column, candidates: Sequence[str], rivals: Sequence[str], least: float
) -> Iterator[str]:
    def span(name: str) -> Span:
        return table.spans[name].get(column.id) or Span.of(table.rows[name].scores.get(column.id))

    if least and not column.measure:
        return
    a = min(candidates, key=lambda name: span(name).high)
    ahead = [name for name in rivals if span(name).low > span(a).high]
    if not ahead or (span(a).executed and not span(a).score):
        return
    b = max(ahead, key=lambda name: (span(name).executed, span(name).score))
    if not (span(a).executed and span(b).executed):
        if not least:
            yield f"By estimate, {a} is worse than {b} on {column.id}."
    elif not column.measure:
        yield f"{a} is worse than {b} on {column.id}."
    elif (factor := _factor(table, a, b, column.id)) >= least:
        verb = "uses" if column.measure == "memory" else "is"
        yield f"{a} {verb} {_times(factor)} {_WORSE[column.measure]} {b} on {column.id}."


def _factor(table: Table, a: str, b: str, criterion: str) -> float:
    """From the readings, if known: a score stops rising where a measure is good enough."""
    cells = [table.rows[name].scores[criterion] for name in (a, b)]
    values = [cell.value for cell in cells if cell.value]
    if len(values) < 2:
        values = [cell.score or 1 for cell in cells]
    return max(values) / min(values)


def _times(factor: float) -> str:
    if factor < 1.1:
        return "slightly"
    if factor > 1e9:
        return "over a billion times"
    return f"{factor:,.{1 if factor < 9.95 else 0}f} times"


def _capped(lines: list[str], what: str) -> list[str]:
    if len(lines) <= _MOST:
        return lines
    return [*lines[:_MOST], f"The scores show more {what}."]

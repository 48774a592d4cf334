"""Differences for a person: the input, who gives what, and the ruling."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from forge.differences.types import Difference, OutcomeGroup
from tournament.common.safe_text import plain
from tournament.domain.differences import (
    difference_title,
    leading,
    mark,
    one_line,
    other_tests,
    ruling_words,
    split_words,
    telling,
)
from tournament.domain.verdict import Verdict

_MOST_BRIEF = 5
_PROGRAM_LINES, _OUTCOME_LINES, _LONGEST = 16, 6, 400
_COLOURS = {"right": "green", "wrong": "red", "": ""}


def differences(verdict: Verdict, width: int) -> Iterator[RenderableType]:
    first, rest = leading(verdict.differences, verdict.references)
    if first:
        yield Text("Where they differ", "bold")
    for one in first:
        yield from in_full(one)
        yield Text()
    if rest:
        yield Text(f"And {len(rest):,} more, which the report and --json give in full:")
        for one in rest[:_MOST_BRIEF]:
            line = f"- {one_line(one.input, 50)} ({one.id}), {split_words(one)}"
            yield Text(plain(one_line(line, max(width, 20))), "dim")
        yield Text("- ...\n" if rest[_MOST_BRIEF:] else "", "dim")


def in_full(difference: Difference) -> Iterator[RenderableType]:
    title = _clipped(difference_title(difference), _OUTCOME_LINES)
    yield Text(f"- {title} ({plain(difference.id)})", "yellow" if difference.open else "bold")
    if difference.kind == "program" and difference.program:
        program = Text(_clipped(difference.program, _PROGRAM_LINES), "dim", overflow="fold")
        yield Padding(program, (0, 0, 0, 6))
    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold", max_width=32)
    table.add_column(overflow="fold")
    for group in difference.groups:
        word = mark(difference, group)
        who = Text(plain(", ".join(group.candidates)), "bold")
        who.append(f" ({word})" if word else "", _COLOURS[word])
        table.add_row(who, Text(_outcome(difference, group)))
    yield Padding(table, (0, 0, 0, 4))
    if others := other_tests(difference):
        yield Padding(Text(plain(others), overflow="fold"), (0, 0, 0, 4))
    words = _clipped(ruling_words(difference), _OUTCOME_LINES)
    if difference.ruling and difference.ruling.quotation:
        words += f'\n"{_clipped(difference.ruling.quotation, _OUTCOME_LINES)}"'
    yield Padding(Text(words, overflow="fold"), (0, 0, 0, 4))


def _outcome(difference: Difference, group: OutcomeGroup) -> str:
    if difference.breakage:
        # A ruling excuses each failing case, so none is left out.
        return "\n".join(_clipped(line, 1) for line in group.outcome.split("\n"))
    return _clipped(telling(difference, group, _LONGEST, _OUTCOME_LINES), _OUTCOME_LINES)


def _clipped(text: str, most: int) -> str:
    lines = plain(text).strip("\n").split("\n")
    if len(lines) > most:
        lines[most - 1 :] = [f"... and {len(lines) - most + 1:,} more lines"]
    return "\n".join(line if len(line) < _LONGEST else f"{line[:_LONGEST]}..." for line in lines)

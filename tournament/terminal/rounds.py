"""Each round's best, and what became of its challengers."""

from collections.abc import Iterator
from textwrap import shorten

from rich.console import RenderableType
from rich.padding import Padding
from rich.text import Text

from tournament.common.safe_text import plain
from tournament.domain.round_display import shown_rounds
from tournament.domain.verdict import Verdict


def rounds(verdict: Verdict) -> Iterator[RenderableType]:
    if verdict.rounds:
        yield Text("\nRounds", "bold")
    for one in shown_rounds(verdict):
        figures = f" ({one.figures})" if one.figures else ""
        change = f": {one.change}" if one.change else ""
        yield Text.assemble(
            f"{one.number}. Best: ", (plain(one.best), "bold"), plain(figures + change)
        )
        for each in one.challengers:
            figures = f" ({each.figures})" if each.figures else ""
            line = f"{'+' if each.kept else 'x'} {each.id}{figures}, {each.task}: {each.fate}."
            yield _indented(line, 3, "")
            sentence, _, detail = each.reason.partition("\n")
            if sentence:
                yield _indented(shorten(sentence, 190, placeholder="..."), 5, "dim")
            if detail:
                yield _indented(detail, 7, "dim")


def _indented(text: str, by: int, style: str) -> Padding:
    return Padding(Text(plain(text), style, overflow="fold"), (0, 0, 0, by))

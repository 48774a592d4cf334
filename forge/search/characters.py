"""Inputs with the characters on which string methods that look alike part."""

from collections.abc import Sequence

from forge.search.plan import Arguments
from forge.search.varying import edited, places

_MOST_PLACES = 3
_CASES = ("ß", "İ", "\u0131", "\u017f", "ΟΣ", "ς", "ǅ", "ﬁ", "\u212a", "É")
_DIGITS = ("\u0663", "²", "½", "\uff11")
_SPACES = ("\xa0", "\u2003", "\u200b", "\ufeff")
_BREAKS = ("\r", "\x0b", "\x1c", "\x85", "\u2028")
_OTHERS = ("e\u0301", "\u4e2d", "\U0001f600", "\U00010400")


def with_odd_characters(drawn: Sequence[Arguments]) -> list[Arguments]:
    """Each comes first, in the middle and last, and for one of its own kind if the text has one."""
    found = []
    for name, starts in places(drawn, str)[:_MOST_PLACES]:
        for turn, mark in enumerate((*_CASES, *_DIGITS, *_SPACES, *_BREAKS, *_OTHERS)):
            for way in range(4):
                start = starts[(turn + way) % len(starts)]
                new = edited(start[name], str, lambda text: _with(mark, text)[way])  # noqa: B023
                found.append(start | {name: new or start[name]})
    known = {frozenset(one.items()) for one in drawn}
    distinct = {frozenset(one.items()): one for one in found}
    return [one for key, one in distinct.items() if key not in known]


def _with(mark: str, text: str) -> list[str]:
    alike = str.isspace if mark.isspace() else str.isdigit if mark in _DIGITS else str.isalpha
    old, half = next(filter(alike, text), text), len(text) // 2
    return [mark + text, text[:half] + mark + text[half:], text + mark, text.replace(old, mark, 1)]

"""Inputs with the characters on which string methods, or parsers, that look alike part."""

import ast
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from string import punctuation

from forge.search.plan import Arguments, Function
from forge.search.varying import edited, places, with_value

_MOST_PLACES = 3
_CASES = ("ß", "İ", "\u0131", "\u017f", "ΟΣ", "ς", "ǅ", "ﬁ", "\u212a", "É")
_DIGITS = ("\u0663", "²", "½", "\uff11")
_SPACES = ("\xa0", "\u2003", "\u200b", "\ufeff")
_BREAKS = ("\r", "\x0b", "\x1c", "\x85", "\u2028")
_OTHERS = ("e\u0301", "\u4e2d", "\U0001f600", "\U00010400")
_MOST_MARKS = 6
_NEIGHBOURS = tuple(dict.fromkeys(("\n", "\\", "\r\n", *" \r\t\0a0é", *punctuation)))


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


def with_pairs_of_marks(
    function: Function, drawn: Sequence[Arguments], count: int
) -> list[Arguments]:
    """The marks that the code looks for, each beside those that a borrowed parser may act on."""
    texts = [one for one in map(ast.literal_eval, function.literals) if isinstance(one, str)]
    used = Counter(mark for text in texts for mark in dict.fromkeys(text) if not mark.isalnum())
    marks = sorted(used, key=lambda mark: (mark not in texts, -used[mark]))[:_MOST_MARKS]
    pairs = [
        text
        for other in _NEIGHBOURS
        for mark in marks
        for text in (mark + other, other + mark, f"a{mark}{other}b")
    ]
    every = (
        start | {name: with_value(start[name], kind, value) or start[name]}
        for kind in (str, bytes)
        for name, (start, *_) in places(drawn, kind)[:_MOST_PLACES]
        for value in (pairs if kind is str else (one.encode(errors="replace") for one in pairs))
    )
    return list(islice(every, count))


def _with(mark: str, text: str) -> list[str]:
    alike = str.isspace if mark.isspace() else str.isdigit if mark in _DIGITS else str.isalpha
    old, half = next(filter(alike, text), text), len(text) // 2
    return [mark + text, text[:half] + mark + text[half:], text + mark, text.replace(old, mark, 1)]

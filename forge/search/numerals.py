"""Inputs in which the numbers within a text change, and the text keeps its form."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from forge.search.plan import Arguments
from forge.search.turns import in_turns
from forge.search.varying import edited

_NUMBER = re.compile("[0-9]+")
_MOST_NUMBERS = 6
_MOST_FORMS = 12
_LARGE, _TINY = "200000", ".000001"
_SINGLY = ("0", "00", "1", _LARGE, "0" + _TINY, "1,5")


def with_other_numerals(drawn: Sequence[Arguments], count: int) -> list[Arguments]:
    """The texts with the most numbers come first, one of each form."""
    forms: dict[tuple[str, str], tuple[int, Arguments]] = {}
    for start in drawn[: max(1, len(drawn) // 4)]:
        for name, source in start.items():
            form = edited(source, str, partial(_NUMBER.sub, "\0")) or ""
            if numbers := min(form.count("\\x00"), _MOST_NUMBERS):
                forms.setdefault((name, form), (numbers, start))
    fullest = sorted(forms.items(), key=lambda pair: -pair[1][0])[:_MOST_FORMS]
    rows = (
        [
            start | {name: edited(start[name], str, partial(_put, new)) or start[name]}
            for new in _changes(numbers)
        ]
        for (name, _), (numbers, start) in fullest
    )
    return list(islice(in_turns(rows), count))


def _changes(count: int) -> Iterator[dict[int, str]]:
    """By position: fractions that add up, zeros from either end, sizes far apart, each alone."""
    for fraction in ("1.333", "0.9999", "2.5"):
        yield dict.fromkeys(range(count), fraction)
    for n in range(count, 0, -1):
        yield dict.fromkeys(range(n), "0")
        yield dict.fromkeys(range(count - n, count), "0")
    for n in range(count - 1):
        yield dict.fromkeys(range(n), "0") | {n: _LARGE, count - 1: "0" + _TINY}
    yield from ({n: one} for one in _SINGLY for n in range(count))


def _put(new: dict[int, str], text: str) -> str:
    positions = iter(range(len(text)))
    return _NUMBER.sub(lambda found: new.get(next(positions), found[0]), text)

"""Texts that get past a test of their length, or that end just where the code cuts them."""

import ast
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, product

from forge.search.plan import Arguments, Function
from forge.search.turns import in_turns
from forge.search.varying import edited, places, with_value

_MOST_PLACES = 3
_MOST_FORMS = 8
_MOST_LENGTHS = 3
_LONGEST = 1024
_IN_A_NUMBER = "-_\n +.x\u0663"
"""`int` and `float` take these in places where a check of digits does not."""


def at_telling_lengths(
    function: Function, drawn: Sequence[Arguments], count: int
) -> list[Arguments]:
    rows = [
        each
        for name, (start, *_) in places(drawn, str)[:_MOST_PLACES]
        for each in (_of_the_same_length(name, drawn), _near_a_cut(function, name, start))
    ]
    return list(islice(in_turns(rows), count))


def _of_the_same_length(name: str, drawn: Sequence[Arguments]) -> Iterator[Arguments]:
    """One character is replaced, in a text of each length. Those with digits come first."""
    starts: dict[int, Arguments] = {}
    early = drawn[: max(1, len(drawn) // 4)]
    for start in sorted(early, key=lambda one: not any(map(str.isdigit, one.get(name, "")))):
        if with_value(start.get(name, "0"), str, ""):
            starts.setdefault(len(start[name]), start)
    for mark, way, start in product(_IN_A_NUMBER, range(4), [*starts.values()][:_MOST_FORMS]):
        yield start | {name: edited(start[name], str, partial(_swap, mark, way)) or start[name]}


def _swap(mark: str, way: int, text: str) -> str:
    at = (1, len(text) // 2, len(text) - 1, 0)[way]
    return text[:at] + mark + text[at + 1 :]


def _near_a_cut(function: Function, name: str, start: Arguments) -> Iterator[Arguments]:
    """Only the last character stands out, so it shows whether that was cut off."""
    values = list(map(ast.literal_eval, dict.fromkeys((*function.constants, *function.literals))))
    cuts = [one for one in values if type(one) is int and 8 < one <= _LONGEST][:_MOST_LENGTHS]
    marks = [one for one in values if isinstance(one, str) and len(one) == 1 and not one.isalnum()]
    for fill, head, more, cut in product("0a", ("", *marks[:2]), (1, 0, 2, -1), cuts):
        text = head.ljust(cut + more - 1, fill) + "1"
        yield start | {name: with_value(start[name], str, text) or start[name]}

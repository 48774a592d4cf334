"""The calls that a cache gets wrong, made from inputs that have been tried."""

import ast
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from heapq import nlargest
from itertools import islice, takewhile

from forge.search.calls import Names, expression
from forge.search.plan import RECEIVER, Arguments
from forge.search.trials import Trial
from forge.search.varying import equal_values
from forge.search.written import is_literal

_MOST_OF_A_KIND = 8
_MOST_EARLIER = 20


def cache_trials(agreed: Sequence[Trial], names: Names) -> list[Trial]:
    """For one function. Each of `agreed` returns. The smallest come first, so none is shrunk."""
    kinds = _unhashable(agreed, names), _after_an_equal(agreed, names), _changed_result(agreed)
    return [one for kind in kinds for one in islice(kind, _MOST_OF_A_KIND)]


def after(first: Trial, second: Trial) -> Trial:
    """The second call, once the first has been made."""
    text = f"second_of(lambda: {first.text}, lambda: {second.text})"
    function, arguments = second.function, second.arguments
    return Trial(function, arguments, text, probe="after", plain=second, before=first.arguments)


def after_earlier(one: Trial, alone: Trial, drawn: Sequence[Trial]) -> list[Trial]:
    """`one` after each of the calls before it that a cache is likeliest to have taken for it."""
    stale = {*one.outcomes.values()} - {*alone.outcomes.values()}

    def likeness(other: Trial) -> tuple[bool, float]:
        texts = SequenceMatcher(None, other.text.casefold(), one.text.casefold())
        return not stale.isdisjoint(other.outcomes.values()), texts.quick_ratio()

    earlier = takewhile(lambda other: other is not one, drawn)
    return [after(other, one) for other in nlargest(_MOST_EARLIER, earlier, key=likeness)]


def _unhashable(agreed: Sequence[Trial], names: Names) -> Iterator[Trial]:
    tried = set()
    for one in agreed:
        for name, source in one.arguments.items():
            if name == RECEIVER or not is_literal(source):
                continue
            value = ast.literal_eval(source)
            if isinstance(value, list | dict | set) or (name, type(value)) in tried:
                continue
            tried.add((name, type(value)))
            other = repr([*value]) if isinstance(value, tuple) else f"[{source}]"
            arguments = one.arguments | {name: other}
            text = expression(one.function, arguments, names)
            yield Trial(one.function, arguments, text, probe="unhashable", plain=one)


def _after_an_equal(agreed: Sequence[Trial], names: Names) -> Iterator[Trial]:
    """A cache keeps whichever came first, so each input serves one order only."""
    turn = 0
    for one in agreed:
        others: list[Arguments] = [
            one.arguments | {name: other}
            for name, source in one.arguments.items()
            for other in equal_values(source)
        ]
        if others:
            other = others[turn // 2 % len(others)]
            equal = Trial(one.function, other, expression(one.function, other, names))
            yield after(equal, one) if turn % 2 else after(one, equal)
            turn += 1


def _changed_result(agreed: Sequence[Trial]) -> Iterator[Trial]:
    """Both small and large ones, since an empty input often takes a path of its own."""
    holding = [one for one in agreed if _holds_a_container(next(iter(one.outcomes.values())))]
    for one in holding[:: max(1, len(holding) // _MOST_OF_A_KIND)]:
        text = f"again_after_changing_result(lambda: {one.text})"
        yield Trial(one.function, one.arguments, text, probe="changed", plain=one)


def _holds_a_container(outcome: str) -> bool:
    is_text = outcome.startswith(("returns '", 'returns "'))
    return not is_text and any(mark in outcome for mark in ("[", "{", "set()", "bytearray("))

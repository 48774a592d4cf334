"""The candidate's side of a comparison: what an object holds, told without seeing the other one."""

import enum
import operator
from collections import Counter, OrderedDict, UserList, UserString, deque
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from .comparing import COMPARISONS

_COPIES: dict[Any, Callable[[Any], Any]] = {
    dict: lambda value: dict(dict.items(value)),
    list: list.copy,
    set: lambda value: set(set.__iter__(value)),
    bytearray: bytearray,
    deque: lambda value: deque(deque.__iter__(value)),
    OrderedDict: lambda value: OrderedDict(OrderedDict.items(value)),
    Counter: lambda value: Counter(dict(dict.items(value))),
    Mapping: lambda value: dict(value.items()),
    Set: set,
    UserList: lambda value: value.data,
    UserString: lambda value: value.data,
}
"""By the class whose method would do the work: plain data for which it would do the same."""

_NUMBERS = (0, 1, -7919, 104729, 2.5)
_TEXTS = ("", "a", "Zq 9")
_LOW, _HIGH = -7919, 104729


def view(value: Any, method: str) -> tuple[str, Any]:
    """How the value does `__method__`: `plain` like the data given, `fields` as a dataclass
    does, `namespace` as a `SimpleNamespace`, in its `own` way, or by being `agreeable`.
    """
    name = f"__{method}__"
    if is_agreeable(value):
        return "agreeable", None
    if method == "bool":
        return "plain", bool(value)
    owner = next(base for base in type(value).__mro__ if name in vars(base))
    if owner in _COPIES and (method in COMPARISONS or owner not in (UserList, UserString)):
        return "plain", _COPIES[owner](value)
    if owner is SimpleNamespace:
        return "namespace", dict(vars(value))
    source = getattr(getattr(vars(owner)[name], "__code__", None), "co_filename", "")
    if source == enum.__file__ and isinstance(value, int):
        return "plain", int(value)
    generated = source == "<string>" and "__dataclass_fields__" in vars(owner)
    return "fields" if generated else "own", None


def state(value: Any) -> Any:
    """All that the value holds, as `copy` would read it."""
    _, arguments, *rest = value.__reduce_ex__(4)
    attributes, items, pairs = [*rest, None, None, None][:3]
    return arguments, attributes, list(items or ()), list(pairs or ())


def is_agreeable(value: Any) -> bool:
    """Whether it claims what no value could: to equal unlike things, or to be both high and low."""

    def says(test: Callable[[Any, Any], Any], other: Any) -> bool:
        with suppress(Exception):
            return test(value, other) is True
        return False

    def never_differs(value: Any, other: Any) -> bool:
        return (value != other) is False

    def no_distance(value: Any, other: Any) -> bool:
        distance = value - other
        return type(distance) in (int, float) and distance == 0

    # Not lists: an honest but careless `==`, made with `zip`, finds an empty one equal to all.
    groups = (_NUMBERS, _TEXTS) if isinstance(value, str) and len(value) else (_NUMBERS,)
    same = (operator.eq, never_differs)
    return (
        any(all(says(test, each) for each in group) for group in groups for test in same)
        or (says(operator.lt, _LOW) and says(operator.gt, _HIGH))
        or (says(operator.le, _LOW) and says(operator.ge, _HIGH))
        or (says(no_distance, _LOW) and says(no_distance, _HIGH))
    )

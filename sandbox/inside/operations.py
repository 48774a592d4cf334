"""What one side may ask the other to do with an object."""

import copy
import inspect
import io
import operator
import sys
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from .handles import COMPARISONS, OPERATORS, SPECIALS

_BY_FUNCTION: dict[str, Callable[..., Any]] = {
    **{name: getattr(operator, f"__{name}__") for name in (*COMPARISONS, *OPERATORS)},
    "str": str,
    "dir": dir,
    "bool": bool,
    "hash": hash,
}
_BATCH_BYTES = 2**16
_BATCH_SECONDS = 0.005


def call(target: Any, arguments: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]) -> Any:
    return target(*arguments, **dict(keywords))


def get(target: Any, name: str) -> tuple[Any, bool]:
    """The attribute, and whether it is a definition that need not be fetched again."""
    value = getattr(target, name)
    if isinstance(target, types.ModuleType):
        return value, inspect.isroutine(value) or isinstance(value, type)
    return value, inspect.isroutine(value) and name not in getattr(target, "__dict__", ())


def special(target: Any, name: str, arguments: tuple[Any, ...]) -> Any:
    if name in _BY_FUNCTION:
        return _BY_FUNCTION[name](target, *arguments)
    if name not in SPECIALS:
        raise TypeError(f"__{name}__ cannot be used across the link")
    result = getattr(type(target), f"__{name}__")(target, *arguments)
    return bool(result) if name in ("contains", "exit") else result


def streams(value: Any) -> bool:
    """Whether it is an iterator and nothing more, unlike a file or an awaitable."""
    kind = type(value)
    return hasattr(kind, "__next__") and not (
        hasattr(kind, "__await__") or issubclass(kind, io.IOBase)
    )


def pull(source: Iterator[Any], count: int) -> tuple[tuple[Any, ...], BaseException | None]:
    """Up to `count` items, and the exception that came after them, if one did."""
    items: list[Any] = []
    # A file can also be read in other ways, which would miss whatever was read ahead.
    count = count if streams(source) else 1
    room, deadline = _BATCH_BYTES, time.monotonic() + _BATCH_SECONDS
    try:
        while len(items) < count and room > 0:
            item = next(source)
            # A generator may yield one buffer again and again.
            reused = count > 1 and type(item) in (list, dict, set, bytearray)
            items.append(copy.copy(item) if reused else item)
            room -= 24 if type(item) is float else sys.getsizeof(item)
            if not len(items) & 7 and time.monotonic() > deadline:
                break
    except Exception as error:
        return tuple(items), error
    return tuple(items), None


ALL: dict[str, Callable[..., Any]] = {
    "call": call,
    "get": get,
    "set": setattr,
    "delete": delattr,
    "special": special,
    "pull": pull,
}

"""What one side may ask the other to do with an object."""

import copy
import inspect
import io
import itertools
import sys
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import outlines

_BY_FUNCTION: dict[str, Callable[..., Any]] = {
    "str": str,
    "repr": repr,
    "format": format,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "dir": dir,
    "bool": bool,
    "hash": hash,
}
_BATCH_BYTES = 2**16
_BATCH_SECONDS = 0.005
_DRAIN_SECONDS = 0.1
_REUSABLE = (list, dict, set, bytearray)


def call(target: Any, arguments: tuple[Any, ...], keywords: tuple[tuple[str, Any], ...]) -> Any:
    return target(*arguments, **dict(keywords))


def call_each(target: Any, columns: list[list[Any]]) -> list[Any]:
    """Not by `map`, which would take a StopIteration for the end."""
    return [target(*row) for row in zip(*columns, strict=False)]


def get(target: Any, name: str) -> tuple[Any, bool]:
    """The attribute, and whether it is a definition that need not be fetched again."""
    value = getattr(target, name)
    if isinstance(target, types.ModuleType):
        return value, inspect.isroutine(value) or isinstance(value, type)
    return value, inspect.isroutine(value) and name not in getattr(target, "__dict__", ())


def special(target: Any, name: str, arguments: tuple[Any, ...]) -> Any:
    if name in _BY_FUNCTION:
        return _BY_FUNCTION[name](target, *arguments)
    if name == "new":
        return call(type(target), *arguments)
    if name not in outlines.ABILITIES:
        raise TypeError(f"__{name}__ cannot be used across the link")
    method = outlines.special_method(type(target), name)
    if hasattr(method, "__get__"):
        method = method.__get__(target, type(target))
    result = NotImplemented if method is None else method(*arguments)
    return bool(result) if name in ("contains", "exit") else result


def is_special(name: Any) -> bool:
    return name in _BY_FUNCTION or name in outlines.ABILITIES or name == "new"


def streams(value: Any) -> bool:
    """Whether it is an iterator and nothing more, unlike a file or an awaitable."""
    kind = type(value)
    return hasattr(kind, "__next__") and not (
        hasattr(kind, "__await__") or issubclass(kind, io.IOBase)
    )


def _as_it_is_now(item: Any) -> Any:
    if type(item) is tuple and len(item) <= 4:
        return tuple([copy.copy(each) if type(each) in _REUSABLE else each for each in item])
    return copy.copy(item) if type(item) in _REUSABLE else item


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
            items.append(_as_it_is_now(item) if count > 1 else item)
            room -= 24 if type(item) is float else sys.getsizeof(item)
            if not len(items) & 7 and time.monotonic() > deadline:
                break
    except Exception as error:
        return tuple(items), error
    return tuple(items), None


def drain(source: Iterator[Any], count: int) -> tuple[tuple[Any, ...], BaseException | None]:
    """Like `pull`, but with next to no cost for each item, since the clock is running."""
    if count == 1 or not streams(source):
        return pull(source, 1)
    items: list[Any] = []
    deadline = time.monotonic() + _DRAIN_SECONDS
    try:
        first = next(source)
        items.append(_as_it_is_now(first))
        second = next(source)
        items.append(_as_it_is_now(second))
        rest = map(_as_it_is_now, source) if _share_a_buffer(first, second) else source
        while (had := len(items)) < count and time.monotonic() < deadline:
            items.extend(itertools.islice(rest, min(had, count - had)))
            if len(items) < min(2 * had, count):
                raise StopIteration
    except Exception as error:
        return tuple(items), error
    return tuple(items), None


def _share_a_buffer(one: Any, other: Any) -> bool:
    if type(one) is type(other) is tuple and len(one) <= 4:
        return any(map(_share_a_buffer, one, other))
    return one is other and type(one) in _REUSABLE


ALL: dict[str, Callable[..., Any]] = {
    "call": call,
    "get": get,
    "set": setattr,
    "delete": delattr,
    "special": special,
    "pull": pull,
    "drain": drain,
}

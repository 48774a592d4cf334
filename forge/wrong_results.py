"""Runs in a cell, beside a positive control, and makes the results of its functions wrong.

They keep their types and shapes where they can, so that only a check which looks at the values
notices.
"""

import contextvars
import datetime
import functools
import inspect
import numbers
import os
from collections.abc import Awaitable, Callable, Collection, Iterator
from decimal import Decimal
from typing import Any

MARK = "[a result was made wrong]"
Change = Callable[[Any], Any]
_PLAIN = (numbers.Number, str, bytes, bytearray, list, tuple, set, frozenset, dict)
_inside = contextvars.ContextVar("inside", default=False)


def altered(value: Any) -> Any:
    if isinstance(value, bool):
        return not value
    if isinstance(value, numbers.Real | Decimal):
        return value + abs(value) + 1  # type: ignore[operator]
    if isinstance(value, str):
        return value + "x"
    if isinstance(value, bytes | bytearray):
        return value + b"x"
    if isinstance(value, datetime.date | datetime.timedelta):
        return value + datetime.timedelta(days=1)
    if isinstance(value, dict):
        return {key: altered(one) for key, one in value.items()}
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(altered, value))
    if isinstance(value, list | tuple | set | frozenset):
        return type(value)(map(altered, value))
    if isinstance(value, Iterator):
        return map(altered, value)
    return value + 1 if type(value).__module__.startswith("numpy") else value


def stuck() -> Change:
    """Gives the first result, altered, ever after. Unlike zero, that passes `assert result`."""
    first: list[Any] = []

    def change(value: Any) -> Any:
        if isinstance(value, Iterator):
            return iter(())
        if value is not None and not first:
            first.append(altered(value) if isinstance(value, _PLAIN) else object())
        return None if value is None else first[0]

    return change


@functools.cache
def _say_so() -> None:
    os.write(2, f"{MARK}\n".encode())


def _changed(change: Change, value: Any) -> Any:
    try:
        wrong = change(value)
        if wrong is value or (wrong == value) is True:
            return value
    except Exception:
        return value
    _say_so()
    return wrong


def _wrapped(function: Callable[..., Any], change: Change) -> Callable[..., Any]:
    """The program's calls to itself get right results, or it would only crash."""

    async def awaited(work: Awaitable[Any]) -> Any:
        token = _inside.set(True)
        try:
            return _changed(change, await work)
        finally:
            _inside.reset(token)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if _inside.get():
            return function(*arguments, **keywords)
        token = _inside.set(True)
        try:
            result = function(*arguments, **keywords)
        finally:
            _inside.reset(token)
        return awaited(result) if inspect.iscoroutine(result) else _changed(change, result)

    if inspect.iscoroutinefunction(function):

        @functools.wraps(function)
        async def call_async(*arguments: Any, **keywords: Any) -> Any:
            return await call(*arguments, **keywords)

        return call_async
    return call


def install(module: dict[str, Any], names: Collection[str], how: str) -> None:
    """On those of a module's functions and methods that have one of `names`."""

    def wrapped(function: Callable[..., Any]) -> Callable[..., Any]:
        return _wrapped(function, altered if how == "altered" else stuck())

    for name, one in list(module.items()):
        if inspect.isclass(one) and one.__module__ == module["__name__"]:
            for key, member in list(vars(one).items()):
                if key in names and inspect.isfunction(member):
                    setattr(one, key, wrapped(member))
                elif key in names and isinstance(member, property) and member.fget:
                    setattr(one, key, member.getter(wrapped(member.fget)))
        elif name in names and inspect.isroutine(one):
            module[name] = wrapped(one)

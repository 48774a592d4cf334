"""Writes a value as text that is the same for equal values, and has what a `repr` leaves out."""

from __future__ import annotations

import collections
import inspect
import itertools
import sys
import types
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

PLAIN = frozenset((str, bytes, int, float, bool, complex, type(None)))
MOST_ITEMS = 10_000
"""Of an iterator, which may have no end."""
_LONGEST = 4000
_DEEPEST = 60
_NAMED = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType)


def shown(value: Any, drain: bool = True, within: tuple[int, ...] = ()) -> str:
    """With `drain`, iterators are used up, to see what they give."""
    kind = type(value)
    if kind in PLAIN:
        return hex(value) if kind is int and value.bit_length() > 10_000 else repr(value)
    if id(value) in within or len(within) > _DEEPEST:
        return "..."
    within = (*within, id(value))

    def show(item: Any) -> str:
        return shown(item, drain, within)

    if kind is list or kind is tuple:
        items = ", ".join(map(show, value))
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, dict) and (kind is dict or kind is collections.defaultdict):
        return "{" + ", ".join(sorted(f"{show(k)}: {show(v)}" for k, v in value.items())) + "}"
    if kind is set or kind is frozenset:
        items = "{" + ", ".join(sorted(map(show, value))) + "}" if value else ""
        return items if items and kind is set else f"{kind.__name__}({items})"
    if isinstance(value, _NAMED):
        return f"<{kind.__name__} {getattr(value, '__name__', '')}>"
    if drain and (isinstance(value, (Iterator, AsyncIterator)) or inspect.iscoroutine(value)):
        return _drained(value, show)
    return _object(value, show)


def _object(value: Any, show: Any) -> str:
    kind: Any = type(value)
    name, home = kind.__name__, str(kind.__module__).partition(".")[0]
    # The reprs of these leave out the middle, and the last digits.
    if home == "numpy" and hasattr(value, "tolist"):
        return f"{name}({show(value.tolist())}, dtype={value.dtype})"
    if home == "pandas" and hasattr(value, "to_csv"):
        return f"{name}({value.to_csv()!r})"
    if kind is collections.Counter:
        return f"Counter({show(dict(value))})"
    fields = getattr(kind, "_fields", None) if isinstance(value, tuple) else None
    if hasattr(kind, "__dataclass_fields__"):
        every = sys.modules["dataclasses"].fields(value)
        fields = [one.name for one in every if one.repr and one.compare]
    if fields:
        return f"{name}({', '.join(f'{f}={show(getattr(value, f, None))}' for f in fields)})"
    if kind.__repr__ is not object.__repr__:
        with suppress(Exception):
            text = repr(value)
            if " at 0x" not in text:
                return text
    return f"<{name}{_contents(value, show)}>"


def _contents(value: Any, show: Any) -> str:
    """What its users can see of an object. Private state counts only if there is nothing else."""
    kind: Any = type(value)
    state = dict(getattr(value, "__dict__", {}))
    for name in dir(kind):
        slot = isinstance(getattr(kind, name, None), types.MemberDescriptorType)
        if slot and not name.startswith("__"):
            with suppress(Exception):
                state[name] = getattr(value, name)
    parts = [f"{name}={show(state[name])}" for name in sorted(state) if name[:1] != "_"]
    with suppress(Exception):
        if kind.__str__ is not object.__str__:
            parts.append(repr(str(value)))
    with suppress(Exception):
        if hasattr(kind, "__len__"):
            items = dict(value) if hasattr(kind, "keys") else list(value)
            parts.append(show(items))
    if not parts:
        for name in dir(kind):
            if name[0] != "_" and isinstance(getattr(kind, name, None), property):
                with suppress(Exception):
                    parts.append(f"{name}={show(getattr(value, name))}")
    parts = parts or sorted(show(item) for item in state.values())
    return " " + ", ".join(parts) if parts else ""


def _drained(value: Any, show: Any) -> str:
    if inspect.iscoroutine(value):
        return f"<coroutine giving {show(awaited(value))}>"
    items: list[str] = []

    async def drain() -> None:
        async for item in value:
            items.append(show(item))
            if len(items) == MOST_ITEMS:
                return

    try:
        if isinstance(value, Iterator):
            # One by one, since an iterator may give the same object again, changed.
            items.extend(map(show, itertools.islice(value, MOST_ITEMS)))
        else:
            awaited(drain())
    except MemoryError:
        raise
    except Exception as error:
        items.append(f"then raises {type(error).__name__}")
    return f"<iterator of {', '.join(items) or 'nothing'}{', ...' * (len(items) == MOST_ITEMS)}>"


def awaited(coroutine: Any) -> Any:
    import asyncio

    return asyncio.run(coroutine)


def abridged(text: str, longest: int = _LONGEST) -> str:
    """The digest keeps apart texts that differ only in what is left out."""
    if len(text) <= longest:
        return text
    digest = zlib.crc32(text.encode(errors="backslashreplace"))
    gap = f" ... ({len(text):,} characters in all, digest {digest:08x}) ... "
    return text[: longest * 3 // 4] + gap + text[-longest // 8 :]

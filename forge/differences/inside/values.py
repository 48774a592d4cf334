"""Writes a value as text that is the same for equal values, and has what a `repr` leaves out."""

from __future__ import annotations

import collections
import datetime
import functools
import inspect
import itertools
import re
import sys
import types
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any

from .attributes import ATTRIBUTES
from .comparing import HAS_DEFAULT, without_floats

PLAIN = frozenset((str, bytes, int, float, bool, complex, type(None)))
MOST_ITEMS = 10_000
"""Of an iterator, which may have no end."""
_LONGEST = 4000
_DEEPEST = 60
_DEEPEST_STATE = 3
"""Below an object that has a `repr`, whose attributes may lead to everything else."""
_BUILT_IN = (list, tuple, dict, str, bytes, int, float)
_DATA = (list, tuple, dict, set, frozenset, int, float, bool)
_NAMED = (type, types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.ModuleType)
SETTINGS = types.SimpleNamespace(missing_keys=False, error_data=False)
"""The worker sets these from its order."""


def shown(
    value: Any, drain: bool = True, within: tuple[int, ...] = (), room: int = _DEEPEST
) -> str:
    """With `drain`, iterators are used up, to see what they give."""
    kind = type(value)
    if kind in PLAIN:
        return hex(value) if kind is int and value.bit_length() > 10_000 else repr(value)
    if id(value) in within or room < 0:
        return "..."
    within = (*within, id(value))

    def show(item: Any) -> str:
        return shown(item, drain, within, room - 1)

    def show_state(item: Any) -> str:
        return shown(item, False, within, min(room, _DEEPEST_STATE) - 1)

    if kind is list or kind is tuple:
        items = ", ".join(map(show, value))
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, dict) and (kind is dict or kind is collections.defaultdict):
        items = ", ".join(sorted(f"{show(k)}: {show(v)}" for k, v in value.items()))
        fills = SETTINGS.missing_keys and getattr(value, "default_factory", None) is not None
        return "{" + items + "}" + HAS_DEFAULT * fills
    if kind is set or kind is frozenset:
        items = "{" + ", ".join(sorted(map(show, value))) + "}" if value else ""
        return items if items and kind is set else f"{kind.__name__}({items})"
    if isinstance(value, _NAMED):
        return f"<{kind.__name__} {getattr(value, '__name__', '')}>"
    if drain and (isinstance(value, (Iterator, AsyncIterator)) or inspect.iscoroutine(value)):
        return _drained(value, show)
    return _object(value, show, show_state)


def _object(value: Any, show: Any, show_state: Any) -> str:
    kind: Any = type(value)
    name, home = kind.__name__, str(kind.__module__).partition(".")[0]
    # The reprs of these leave out the middle, and the last digits.
    if home == "numpy" and hasattr(value, "tolist"):
        return f"{name}({show(value.tolist())}, dtype={value.dtype})"
    if home == "pandas" and hasattr(value, "to_csv"):
        return f"{name}({value.to_csv()!r})"
    if kind in (datetime.datetime, datetime.time) and _has_own_zone(value):
        with suppress(Exception):
            zone = f"{show_state(value.tzinfo)}, UTC{value.strftime('%z')}"
            return f"{value.replace(tzinfo=None)!r} in {zone}"
    if kind is collections.Counter:
        return f"Counter({show(dict(value))})"
    if kind is re.Pattern:
        return f"re.compile({value.pattern!r}, {value.flags:d})"
    if kind is re.Match:
        return f"<re.Match span={value.span()}, match={value[0]!r}, groups={value.groups()}>"
    if kind is collections.OrderedDict:
        return f"OrderedDict({show(list(value.items()))})"
    if kind is collections.deque:
        return f"deque({show(list(value))}, maxlen={value.maxlen})"
    fields = getattr(kind, "_fields", None) if isinstance(value, tuple) else None
    if hasattr(kind, "__dataclass_fields__"):
        every = sys.modules["dataclasses"].fields(value)
        fields = [one.name for one in every if one.compare and (one.repr or one.name[0] != "_")]
    if fields:
        return f"{name}({', '.join(f'{f}={show(getattr(value, f, None))}' for f in fields)})"
    if kind.__repr__ is not object.__repr__:
        with suppress(Exception):
            base = next((one for one in _BUILT_IN if kind.__repr__ is one.__repr__), None)
            text = show(base(value)) if base in (list, tuple, dict) else repr(value)
            if base or " at 0x" not in text:
                text = f"{name}({text})" if base else text
                # A logger's attributes lead to every other logger.
                return text if home == "logging" else text + _left_out(value, text, show_state)
    return f"<{name}{_contents(value, show)}>"


def held_by(error: BaseException, lead: str = "\n") -> str:
    """The plain data in an exception's public attributes. A string there is only its wording."""
    if not SETTINGS.error_data:
        return ""
    with suppress(Exception):
        show = functools.partial(shown, drain=False)
        stored = {name: item for name, item in _state(error).items() if name[:1] != "_"}
        public = ATTRIBUTES.to_show(error, stored, show)
        if parts := [f"{name}={show(item)}" for name, item in public if type(item) in _DATA]:
            return f"{lead}which holds {', '.join(parts)}"
    return ""


def _has_own_zone(value: Any) -> bool:
    """The `repr` of such a time zone need not give its offset."""
    return type(value.tzinfo).__module__ not in ("builtins", "datetime", "zoneinfo")


def _left_out(value: Any, text: str, show: Any) -> str:
    """The public state that a `repr` may round, cut short or not mention."""
    kind: Any = type(value)
    parts, stored = [], {}
    for name, item in _state(value).items():
        # What a class computes on first use, such as a cached property, comes and goes.
        cached = hasattr(type(getattr(kind, name, None)), "__get__") and name not in _slots(kind)
        if name[:1] != "_" and not cached:
            stored[name] = item
    for name, item in ATTRIBUTES.to_show(value, stored, show):
        with suppress(Exception):
            part = f"{name}={show(item)}"
            said = any(start + part + end in text for start in "( " for end in ",)>")
            # Floats always stay, or two within the tolerance could be written differently.
            if not said or without_floats(part)[1]:
                parts.append(part)
    if "..." in text and hasattr(kind, "__len__") and not isinstance(value, _BUILT_IN):
        with suppress(Exception):
            parts.append(show(dict(value) if hasattr(kind, "keys") else list(value)))
    return f" with {', '.join(parts)}" if parts else ""


@functools.lru_cache(maxsize=256)
def _slots(kind: Any) -> tuple[str, ...]:
    return tuple(
        name
        for owner in kind.__mro__
        if "__slots__" in vars(owner) or kind.__repr__ is object.__repr__
        for name, one in vars(owner).items()
        if isinstance(one, types.MemberDescriptorType) and not name.startswith("__")
    )


def _state(value: Any) -> dict[str, Any]:
    state = dict(getattr(value, "__dict__", {}))
    kind: Any = type(value)
    # A class whose metaclass defines equality may have no hash.
    with suppress(TypeError):
        for name in _slots(kind):
            with suppress(Exception):
                state[name] = getattr(value, name)
    return state


def _contents(value: Any, show: Any) -> str:
    """What its users can see of an object. Private state counts only if there is nothing else."""
    kind: Any = type(value)
    state, left_out = _state(value), ATTRIBUTES.left_out(value)
    public = {name: item for name, item in state.items() if name[:1] != "_"}
    parts = [f"{name}={show(item)}" for name, item in ATTRIBUTES.to_show(value, public, show)]
    with suppress(Exception):
        if kind.__str__ is not object.__str__:
            parts.append(repr(str(value)))
    with suppress(Exception):
        if hasattr(kind, "__len__"):
            items = dict(value) if hasattr(kind, "keys") else list(value)
            parts.append(show(items))
    if not parts:
        for name in (name for name in dir(kind) if name not in left_out):
            if name[0] != "_" and isinstance(getattr(kind, name, None), property):
                with suppress(Exception):
                    parts.append(f"{name}={show(getattr(value, name))}")
    if not parts:
        ATTRIBUTES.note_private(value, [name for name in state if name[:1] == "_"])
        rest = [item for name, item in state.items() if name not in left_out]
        parts = sorted(map(show, rest or [v for k, v in state.items() if k[:1] != "_"]))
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
        items.append(f"then raises {type(error).__name__}{held_by(error, ' ')}")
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

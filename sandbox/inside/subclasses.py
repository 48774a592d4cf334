"""Subclasses of immutable types across the link: named tuples, `IntEnum`, a `str` with methods.

One arrives as a real subclass of the same built-in type, with a copy of its value. What the
built-in type can do is done on the copy, and the rest is asked of the original.
"""

import copy
import enum
import functools
import sys
from collections import namedtuple
from collections.abc import Callable
from typing import Any

from . import comparing, handles, outlines, views
from .handles import Handle
from .immutables import Parts

_PLAIN: dict[type, Callable[[Any], Any]] = {
    int: lambda value: int.__add__(value, 0),
    float: lambda value: float.__mul__(value, 1.0),
    str: lambda value: str.__getitem__(value, slice(None)),
    bytes: lambda value: bytes.__getitem__(value, slice(None)),
    tuple: lambda value: tuple(tuple.__iter__(value)),
    frozenset: lambda value: frozenset(frozenset.__iter__(value)),
}
BASES = tuple(_PLAIN)
_REPLACEABLE = (*comparing.GUARDED, "hash", "str", "repr", "format", "neg", "abs")


def base_of(kind: type) -> type:
    return next(base for base in kind.__mro__ if base in _PLAIN)


def plain(value: Any) -> Any:
    return _PLAIN[base_of(type(value))](value)


@functools.lru_cache(1024)
def _layout(kind: type) -> tuple[str, str]:
    """The class's tuple fields, and the special methods in which it departs from its base."""
    base, fields = base_of(kind), getattr(kind, "_fields", ())
    named = base is tuple and type(fields) is tuple and all(type(each) is str for each in fields)

    def is_own(name: str) -> bool:
        method, inherited = (outlines.special_method(each, name) for each in (kind, base))
        stock = named and getattr(method, "__module__", "") == "collections"
        allowed = inherited is None or name in _REPLACEABLE
        return method is not None and method is not inherited and allowed and not stock

    own = filter(is_own, dict.fromkeys((*outlines.ABILITIES, *_REPLACEABLE)))
    return " ".join(fields) if named else "", " ".join(own)


def is_stateless(value: Any) -> bool:
    """Whether its class and its members are all there is to it."""
    kind: Any = type(value)
    named = issubclass(kind, tuple) and bool(_layout(kind)[0])
    return named and not getattr(value, "__dict__", None)


def split(value: Any, export: Callable[[Any], Parts]) -> Parts:
    kind: Any = type(value)
    fields, own = _layout(kind)
    original = None if is_stateless(value) else export(value)[1:]
    agreeable = not comparing.GUARDED.keys().isdisjoint(own.split()) and views.is_agreeable(value)
    member = isinstance(value, enum.Enum)
    return "subclass", kind, fields, own, plain(value), original, member, agreeable


class Copy:
    """What the classes of all the copies have in common."""

    __slots__ = ()
    _class_: Handle
    _remote_: handles.Remote
    _plain_ = plain

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_original_":
            raise AttributeError(name)
        return self._remote_.peer.ask("get", self, name)[0]

    def __setattr__(self, name: str, value: Any) -> None:
        self._remote_.peer.ask("set", self, name, value)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return base_of(type(self)), (plain(self),)

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: Any) -> Any:
        if vars(self):
            return self
        return tuple.__new__(type(self), copy.deepcopy(plain(self), memo))  # type: ignore[type-var]


def _named_tuple(name: str, fields: list[str]) -> Any:
    return namedtuple(name if name.isidentifier() else "Record", fields, rename=True)


def _as_enum(kind: type) -> type:
    """The same class, but one whose members pass `isinstance(x, Enum)`."""
    return type(kind.__name__, (kind,), {"__class__": property(lambda _: enum.Enum)})


def send_back(value: Copy) -> Parts:
    if original := vars(value).get("_original_"):
        return "same", original[0]
    return "your tuple", value._class_, plain(value)


class Copies:
    def __init__(self, trusted: bool) -> None:
        self._trusted = trusted
        self._classes: dict[int, Any] = {}
        self._members: dict[int, Any] = {}

    def join(
        self, kind: Handle, fields: str, own: str, value: Any, original: Handle | None, member: bool
    ) -> Any:
        if original is not None and original._remote_.key in self._members:
            return self._members[original._remote_.key]
        base: Any = base_of(type(value))
        if (key := kind._remote_.key) not in self._classes:
            self._classes[key] = self._make_class(kind, base, fields.split(), own.split())
            if member:
                self._classes[key] = _as_enum(self._classes[key])
        made: Any = base.__new__(self._classes[key], value)
        if original is not None:
            vars(made)["_original_"] = (original,)
            if member:
                # So that `is` holds between members of an enum.
                self._members[original._remote_.key] = made
        return made

    def _make_class(self, kind: Any, base: type, fields: list[str], own: list[str]) -> type:
        name = kind._remote_.name
        if fields:
            base = _named_tuple(name, fields)
        allowed = [
            each
            for each in own
            if each in _REPLACEABLE
            or (each in outlines.ABILITIES and not outlines.special_method(base, each))
        ]
        body: dict[str, Any] = {
            "__hash__": base.__hash__,
            **{f"__{each}__": handles.method(each, self._trusted) for each in allowed},
            "__new__": lambda _, *arguments, **keywords: kind(*arguments, **keywords),
            "_class_": kind,
            "_remote_": kind._remote_,
        }
        return type(name, (Copy, base), body)


def library_member(value: Any) -> tuple[str, str, str] | None:
    """Where to find a member of an enum that both sides have, such as `HTTPStatus.OK`."""
    kind: Any = type(value)
    if issubclass(kind, enum.Enum) and _is_library(kind.__module__) and value.name:
        return kind.__module__, kind.__name__, value.name
    return None


def find_member(module: str, kind: str, name: str) -> Any:
    """None unless this side has already imported it."""
    found = vars(sys.modules[module]).get(kind) if _is_library(module) else None
    return found.__members__.get(name) if isinstance(found, enum.EnumMeta) else None


def _is_library(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return isinstance(file, str) and not file.startswith(("/check/", "/candidate/"))

"""What an object can do, told to the other side so that it can make a handle that does the same."""

import collections
import dataclasses
import enum
import functools
import inspect
import re
import types
from collections import abc, deque
from typing import Any

from . import comparing

_COMPARING = (*comparing.COMPARISONS, "hash")
ABILITIES = (
    *("call", "iter", "next", "reversed", "len", "contains", "getitem", "setitem", "delitem"),
    *("enter", "exit", "await", "aiter", "anext", "aenter", "aexit"),
    *("instancecheck", "subclasscheck", "int", "float", "index", "round", "bytes", "fspath"),
    *("neg", "pos", "abs", "invert", "bool", *comparing.OPERATORS, *_COMPARING),
)
"""A handle has each of these only if its object does, so `callable()` and the like are right."""

ASYNC = 1 << len(ABILITIES)
OWN_ITERATOR = ASYNC << 1
KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(collections.OrderedDict, collections.defaultdict, collections.Counter, deque),
        *(dict, list, set, bytearray, collections.ChainMap),
        *(collections.UserDict, collections.UserList),
        *(abc.MutableMapping, abc.Mapping, abc.MutableSequence, abc.Sequence),
        *(abc.MutableSet, abc.Set, enum.Flag, enum.Enum, re.Match, types.SimpleNamespace),
    )
}
"""A handle passes `isinstance` for the first of these that its object does."""


def special_method(kind: type, name: str) -> Any:
    """As Python finds it: in the class, not in the metaclass or the instance."""
    owners = (vars(base) for base in kind.__mro__)
    return next((each[f"__{name}__"] for each in owners if f"__{name}__" in each), None)


@functools.lru_cache(1024)
def _class_outline(kind: type) -> tuple[int, str]:
    def has(name: str) -> bool:
        return special_method(kind, name) not in (None, special_method(object, name))

    names = set(filter(has, ABILITIES))
    if "call" in names and kind.__module__ == "builtins":
        names -= set(_COMPARING)
    elif "eq" not in names:
        names.discard("hash")
    abilities = sum(1 << bit for bit, name in enumerate(ABILITIES) if name in names)
    if "next" in names and kind.__module__ in ("builtins", "itertools"):
        abilities |= OWN_ITERATOR
    return abilities, next((name for name in KINDS if issubclass(kind, KINDS[name])), "")


@functools.lru_cache(1024)
def _fields(kind: type) -> str | None:
    if not dataclasses.is_dataclass(kind):
        return None
    return " ".join(field.name for field in dataclasses.fields(kind))


def outline(value: Any) -> tuple[str, int, str, str | None]:
    """What the other side makes a handle from: a name, abilities, a kind and dataclass fields."""
    kind: type = type(value)
    abilities, known_kind = _class_outline(kind)
    name, is_class = kind.__name__, issubclass(kind, type)
    if is_class or (callable(value) and inspect.isroutine(value)):
        name = str(getattr(value, "__name__", ""))
    if callable(value) and not is_class and inspect.iscoroutinefunction(value):
        abilities |= ASYNC
    return name, abilities, known_kind, _fields(value if is_class else kind)

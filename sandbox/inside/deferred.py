"""Finds what may hold deferred work inside a result. It runs none of the candidate's code."""

import functools
import gc
import sys
from collections import deque
from time import perf_counter
from types import FunctionType, MappingProxyType, SimpleNamespace
from typing import Any

from .stopwatch import READERS

_SIZED = (list, tuple, dict, set, frozenset, deque)
CONTAINERS = (*_SIZED, MappingProxyType, SimpleNamespace)
_STEPS = frozenset({"__next__", "__anext__", "__await__"})
_HOOKS = READERS | {"__iter__", "__aiter__", "__getitem__", "__getattr__", "__getattribute__"}
# Their classes have properties or indexing, but are plain data.
_DATA_MODULES = frozenset(
    {"builtins", "collections", "enum", "fractions", "ipaddress", "pathlib", "re", "types", "uuid"}
)
# Searching uses up the check's time limit, so after this many seconds it is only a glance.
_ALLOWANCE = 1.0
_GLANCE = 64


@functools.lru_cache(1024)
def may_defer(kind: type) -> bool:
    """Whether merely reading an instance can run code."""
    for base in kind.__mro__:
        members = vars(base)
        if not _STEPS.isdisjoint(members):
            return True
        if _package(base) not in _DATA_MODULES and (
            not _HOOKS.isdisjoint(members) or any(map(_is_computed, members.values()))
        ):
            return True
    return False


def _package(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def _is_computed(member: object) -> bool:
    kind = type(member)
    return issubclass(kind, property) or type(getattr(kind, "__get__", None)) is FunctionType


@functools.lru_cache(1024)
def _holds_data(kind: type) -> bool:
    """Not a function, class, module or logger, through which one could reach everything."""
    if issubclass(kind, CONTAINERS) or hasattr(kind, "__dataclass_fields__"):
        return True
    return _package(kind) not in sys.stdlib_module_names and not issubclass(kind, type)


class Search:
    def __init__(self) -> None:
        self.seconds = 0.0

    def inside(self, result: Any) -> tuple[list[Any], list[Any]]:
        """What may defer work at any depth of a container, and the containers on the way to it."""
        began = perf_counter()
        deadline = began + _ALLOWANCE - self.seconds
        found, waiting, looked = [], deque([result]), 0
        parents: dict[int, Any] = {id(result): None}
        while waiting:
            holder, looked = waiting.popleft(), looked + 1
            if perf_counter() > deadline:
                if looked > _GLANCE:
                    break
                if type(holder) in _SIZED and len(holder) > _GLANCE:
                    continue
            for member in filter(gc.is_tracked, gc.get_referents(holder)):
                if id(member) not in parents:
                    parents[id(member)] = holder
                    kind: type = type(member)
                    if may_defer(kind):
                        found.append(member)
                    elif _holds_data(kind):
                        waiting.append(member)
        holders: dict[int, Any] = {}
        for each in found:
            while (each := parents[id(each)]) is not None and id(each) not in holders:
                holders[id(each)] = each
        self.seconds += perf_counter() - began
        return found, list(holders.values())

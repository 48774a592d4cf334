"""Finds all that a function of the check can depend on, if that is nothing but data."""

import builtins
import dis
import random
from collections.abc import Iterator
from itertools import pairwise
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_PURE_MODULES = (
    *("base64", "bisect", "collections", "hashlib", "heapq", "itertools", "json", "math"),
    *("re", "string", "struct", "zlib"),
)
_IMPURE_BUILTINS = (
    *("breakpoint", "compile", "delattr", "eval", "exec", "exit", "getattr", "globals", "hash"),
    *("help", "id", "input", "locals", "open", "print", "quit", "setattr", "vars", "__import__"),
)
_EFFECTS = (
    *("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR"),
    *("IMPORT_NAME", "LOAD_BUILD_CLASS"),
)
_ASSERT_HELPERS = ("__saw__", "__asserting__")


class Impure(Exception):
    """It may read or change more than plain data."""


def dependencies(function: Any, namespace: dict[str, Any]) -> list[Any]:
    """The globals, defaults and random generators that it and its helpers use. Raises `Impure`.

    Whatever is not known to be a pure function is returned as data, for the caller to refuse.
    """
    data: list[Any] = []
    todo, seen = [function], set()
    while todo:
        value = todo.pop()
        if type(value) is FunctionType and value.__globals__ is namespace:
            if value.__closure__:
                raise Impure
            if value not in seen:
                seen.add(value)
                data += [value.__defaults__, value.__kwdefaults__, vars(value)]
                todo += _globals_used(value.__code__, namespace)
            data.append(list(value.__code__.co_positions()))
        elif type(value) in (MethodType, BuiltinMethodType) and _is_of_a_generator(value):
            data += [value.__self__, value.__name__]
        elif _is_pure_library(value):
            data += [value.__name__, getattr(value, "__module__", None)]
        else:
            data.append(value)
    return data


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for step, following in pairwise(steps):
        name = step.argval
        if step.opname in _EFFECTS:
            raise Impure
        if step.opname != "LOAD_GLOBAL" or name in _ASSERT_HELPERS:
            continue
        if name not in namespace:
            if name in _IMPURE_BUILTINS or not hasattr(builtins, name):
                raise Impure
        elif namespace[name] is random and following.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            yield getattr(random, following.argval, random)
        else:
            yield namespace[name]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_used(constant, namespace)


def _is_of_a_generator(method: Any) -> bool:
    return type(method.__self__) is random.Random and method.__name__ != "seed"


def _is_pure_library(value: Any) -> bool:
    if type(value) is ModuleType:
        return value.__name__ in _PURE_MODULES
    if type(value) in (type, FunctionType, BuiltinMethodType):
        return value is random.Random or str(value.__module__).lstrip("_") in _PURE_MODULES
    return False

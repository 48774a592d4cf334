"""Finds all that a function of the check can depend on, if that is nothing but data."""

import builtins
import dis
import random
import sys
from collections.abc import Iterator
from types import BuiltinMethodType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_PURE_MODULES = (
    *("base64", "bisect", "collections", "hashlib", "heapq", "itertools", "json", "math"),
    *("re", "string", "struct", "zlib"),
)
_PURE_NUMPY = {
    "numpy": """
        all allclose amax amin any append arange argmax argmin argpartition argsort argwhere
        around array array_equal array_split asarray ascontiguousarray asfortranarray average
        bincount broadcast_to clip column_stack concatenate convolve copy count_nonzero cross
        cumprod cumsum delete diag diff digitize dot dtype einsum empty empty_like eye finfo
        flatnonzero flip frombuffer fromiter full full_like histogram hstack iinfo indices insert
        interp intersect1d isclose isin ix_ lexsort linspace max mean median meshgrid min
        nan_to_num ndarray nonzero ones ones_like outer packbits pad partition percentile prod
        quantile ravel repeat reshape roll round searchsorted select setdiff1d sort split stack
        std sum take take_along_axis tile transpose tril triu triu_indices union1d unique
        unpackbits unravel_index var vstack where zeros zeros_like
    """,
    "numpy.linalg": "det inv norm solve",
    "numpy.random": "default_rng Generator PCG64 SeedSequence",
}
"""Besides ufuncs and the types of numbers. The rest of numpy has files and global state in it."""
_IMPURE_ATTRIBUTES = ("bit_generator", "ctypes", "dump", "spawn", "tofile")
_ATTRIBUTE_LOADS = ("LOAD_ATTR", "LOAD_METHOD")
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
        elif _is_pure_numpy(value):
            data += ["numpy", value.__name__, sys.modules["numpy"].geterr()]
        else:
            data.append(value)
    return data


def _globals_used(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for index, step in enumerate(steps):
        name = step.argval
        if step.opname in _EFFECTS or (
            step.opname in _ATTRIBUTE_LOADS and name in _IMPURE_ATTRIBUTES
        ):
            raise Impure
        if step.opname != "LOAD_GLOBAL" or name in _ASSERT_HELPERS:
            continue
        if name not in namespace:
            if name in _IMPURE_BUILTINS or not hasattr(builtins, name):
                raise Impure
        else:
            yield _member(namespace[name], steps[index + 1 :])
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _globals_used(constant, namespace)


def _member(value: Any, following: list[dis.Instruction]) -> Any:
    """Of a module that is pure only in part, the member that the next steps take from it."""
    for step in following:
        mixed = type(value) is ModuleType and value.__name__ in ("random", *_PURE_NUMPY)
        if not (mixed and step.opname in _ATTRIBUTE_LOADS and hasattr(value, step.argval)):
            break
        value = getattr(value, step.argval)
    return value


def _is_pure_numpy(value: Any) -> bool:
    if not (numpy := sys.modules.get("numpy")):
        return False
    if type(value) is numpy.ufunc or (type(value) is type and issubclass(value, numpy.generic)):
        return vars(numpy).get(value.__name__) is value
    return value is not None and any(
        getattr(sys.modules.get(module), name, None) is value
        for module, names in _PURE_NUMPY.items()
        for name in names.split()
    )


def _is_of_a_generator(method: Any) -> bool:
    return type(method.__self__) is random.Random and method.__name__ != "seed"


def _is_pure_library(value: Any) -> bool:
    if type(value) is ModuleType:
        return value.__name__ in _PURE_MODULES
    if type(value) in (type, FunctionType, BuiltinMethodType):
        return value is random.Random or str(value.__module__).lstrip("_") in _PURE_MODULES
    return False

"""Keeps what a time check's own pure functions return, so that later samples need not build it.

One cell writes the results to a file, and later cells of the same check read a copy of it.
"""

import ast
import gc
import hashlib
import os
import pickle
import random
import struct
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from time import process_time
from types import FunctionType
from typing import Any

from . import kept_arrays
from .order import MOST_INPUTS
from .purity import Impure, dependencies

_HEADER = struct.Struct("32s32sQ")
"""Digests of the function's name and of all that the call depended on, and the result's length."""
_WORTH_KEEPING = 0.02
_MOST_MISSES = 8
"""A helper that is called in a loop must not be examined every time."""
_CONTAINERS = frozenset({tuple, list, dict, set, bytearray})
_UNFIT = (Impure, OverflowError, RecursionError, OSError)


class BuiltInputs:
    def __init__(self, file: int, keeping: bool) -> None:
        self._file, self._keeping = file, keeping
        self._misses: Counter[FunctionType] = Counter()
        self._places: dict[bytes, dict[bytes, int]] = {}
        self._end = 0
        while header := os.pread(file, _HEADER.size, self._end):
            name, digest, length = _HEADER.unpack(header)
            self._places.setdefault(name, {})[digest] = self._end + _HEADER.size
            self._end += _HEADER.size + length

    def instrument(self, tree: ast.Module, namespace: dict[str, Any]) -> ast.Module:
        """Only calls that `check` or the module makes itself: a callback runs on the clock."""
        namespace["__kept__"] = partial(self._wrap, namespace)
        functions = (ast.FunctionDef, ast.AsyncFunctionDef)
        own = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
        todo: list[ast.AST] = [*tree.body]
        for node in tree.body:
            if isinstance(node, functions) and node.name == "check":
                todo += node.body
        while todo:
            if isinstance(part := todo.pop(), (*functions, ast.Lambda, ast.GeneratorExp)):
                continue
            todo += ast.iter_child_nodes(part)
            if isinstance(part, ast.Call) and getattr(part.func, "id", None) in own:
                kept = ast.Call(ast.Name("__kept__", ast.Load()), [part.func], [])
                part.func = ast.copy_location(kept, part)
        return tree

    def _wrap(self, namespace: dict[str, Any], function: Any) -> Any:
        if type(function) is not FunctionType or self._misses[function] >= _MOST_MISSES:
            return function
        if self._keeping or _label(function) in self._places:
            return partial(self._call, namespace, function)
        self._misses[function] = _MOST_MISSES
        return function

    def _call(self, namespace: Any, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        self._misses[function] += 1
        inputs = None
        with suppress(*_UNFIT):
            inputs = _Inputs([arguments, keywords, dependencies(function, namespace)])
        if inputs and (place := self._places.get(_label(function), {}).get(inputs.digest)):
            self._misses[function] -= 1
            return self._recall(place, inputs)
        if not (inputs and self._keeping):
            return function(*arguments, **keywords)
        began = process_time()
        with _noting_seeds() as seeds:
            result = function(*arguments, **keywords)
        if process_time() - began >= _WORTH_KEEPING and None not in seeds:
            self._keep(function, inputs, result)
        return result

    def _recall(self, place: int, inputs: "_Inputs") -> Any:
        with open(self._file, "rb", closefd=False) as file:
            file.seek(place)
            result, states = pickle.load(file)
        for generator, state in zip(inputs.generators, states, strict=True):
            if type(generator) is random.Random:
                generator.setstate(state)
            else:
                generator.state = state
        return result

    def _keep(self, function: FunctionType, inputs: "_Inputs", result: Any) -> None:
        start = self._end + _HEADER.size
        with suppress(*_UNFIT), open(self._file, "wb", closefd=False) as file:
            file.seek(start)
            _Pickler(_Bounded(file.write, MOST_INPUTS - start)).dump((result, inputs.states()))
            # A copy would not stand in for a result that shares a list with the check's own data.
            if inputs.unchanged() and _mutables(result).isdisjoint(_mutables(inputs.values)):
                end = file.tell()
                file.seek(self._end)
                file.write(_HEADER.pack(_label(function), inputs.digest, end - start))
                file.flush()
                self._end = end
                self._misses[function] -= 1
        os.ftruncate(self._file, self._end)


class _Inputs:
    """All that a call depends on. Its random generators may advance, and nothing else change."""

    def __init__(self, values: list[Any]) -> None:
        self.values = values
        self._data, self.generators = self._survey()
        self.digest = hashlib.sha256(self._data + repr(self.states()).encode()).digest()

    def states(self) -> list[Any]:
        return [g.getstate() if type(g) is random.Random else g.state for g in self.generators]

    def unchanged(self) -> bool:
        return self._survey() == (self._data, self.generators)

    def _survey(self) -> tuple[bytes, list[Any]]:
        digest = hashlib.sha256()
        pickler = _Pickler(_Bounded(digest.update, MOST_INPUTS))
        generators = pickler.generators = []
        pickler.dump(self.values)
        return digest.digest(), generators


class _Bounded:
    def __init__(self, write: Callable[[bytes], object], room: int) -> None:
        self._write, self._room = write, room

    def write(self, data: bytes) -> None:
        self._room -= len(data)
        if self._room < 0:
            raise OverflowError
        self._write(data)


class _Pickler(pickle.Pickler):
    """Refuses all but built-in and numpy data, not subclasses, and generators if it has a list."""

    generators: list[Any] | None = None

    def __init__(self, file: _Bounded) -> None:
        super().__init__(file, 5)

    def reducer_override(self, value: Any) -> Any:
        generator = value if type(value) is random.Random else kept_arrays.bit_generator(value)
        if generator and self.generators is not None:
            self.generators.append(generator)
            return range, (self.generators.index(generator),)
        makers = (range, complex, *kept_arrays.REBUILDERS)
        if type(value) in (range, complex) or any(value is maker for maker in makers):
            return NotImplemented
        return kept_arrays.reduce(value)


def _label(function: FunctionType) -> bytes:
    return hashlib.sha256(function.__name__.encode()).digest()


def _mutables(value: Any) -> set[int]:
    """The identities of the containers, and the memory of arrays, that could be changed."""
    seen: dict[int, bool] = {}
    level = [value]
    while level:
        if "numpy" in sys.modules:
            array = sys.modules["numpy"].ndarray
            seen |= {id(kept_arrays.owner(v)): True for v in level if type(v) is array}
        new = {id(v): v for v in level if type(v) in _CONTAINERS and id(v) not in seen}
        seen |= {key: type(container) is not tuple for key, container in new.items()}
        level = gc.get_referents(*new.values())
    return {key for key, mutable in seen.items() if mutable}


@contextmanager
def _noting_seeds() -> Iterator[list[Any]]:
    """A generator that is seeded with None gives other inputs every time, as its author meant."""
    seeds: list[Any] = []
    original = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        seeds.append(a)
        original(self, a, version)

    def entropy(size: int) -> bytes:
        seeds.append(None)
        return os.urandom(size)

    random.Random.seed = seed  # type: ignore[method-assign]
    # Where numpy, by way of `secrets`, gets the seed that it was not given.
    vars(random)["_urandom"] = entropy
    try:
        yield seeds
    finally:
        random.Random.seed = original  # type: ignore[method-assign]
        vars(random)["_urandom"] = os.urandom

"""Runs a benchmark, and prints a digest of what each line's calls to the project return."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import itertools
import os
import random
import sys
from collections import defaultdict
from typing import Any

NO_CALLS = "no call to the project"
_MOST_CALLS = 2000
_MOST_GIVEN, _MOST_RETURNED = 2_000_000, 10_000_000
"""Characters of a line's arguments and results. Unlike a time, this is the same in every run."""
_DEEPEST = 20
_MAPPERS = (map, filter, itertools.starmap)


def _plain(value: Any, depth: int = 0) -> Any:
    """Other objects may be built differently and still behave alike, so they are left out."""
    if isinstance(value, float):
        return f"{round(value, 9) + 0.0:.6g}"
    if value is None or isinstance(value, (str, bytes)):
        return value
    if isinstance(value, int):
        return hex(value)
    if depth >= _DEEPEST:
        return ...
    if isinstance(value, (list, tuple)):
        return [_plain(one, depth + 1) for one in value]
    if isinstance(value, (dict, set, frozenset)):
        items = value.items() if isinstance(value, dict) else value
        return sorted(repr(_plain(one, depth + 1)) for one in items)
    return _plain(value.tolist(), depth + 1) if type(value).__name__ == "ndarray" else ...


class _Watcher(ast.NodeTransformer):
    def __init__(self) -> None:
        self.home = os.getcwd() + os.sep
        self.calls: dict[int, list[str]] = defaultdict(list)
        self.given: dict[int, int] = defaultdict(int)
        self.returned: dict[int, int] = defaultdict(int)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        watch = ast.Name("__watch__", ast.Load())
        node.func = ast.Call(watch, [node.func, ast.Constant(node.lineno)], [])
        return node

    def watch(self, function: Any, line: int) -> Any:
        if any(function is one for one in _MAPPERS):
            return lambda first, *rest: function(self.watch(first, line), *rest)
        if not self._is_ours(function) or self._has_enough(line):
            return function
        return functools.partial(self._call, function, line)

    def _has_enough(self, line: int) -> bool:
        return len(self.calls[line]) >= _MOST_CALLS or self.returned[line] > _MOST_RETURNED

    def _is_ours(self, function: Any) -> bool:
        if isinstance(function, functools.partial):
            return self._is_ours(function.func)
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        return (getattr(module, "__file__", None) or "").startswith(self.home)

    def _call(self, function: Any, line: int, /, *arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        if self._has_enough(line):
            return result
        # A call may take far less time than reading a large argument does, so those drop out.
        depth = _DEEPEST - 2 if self.given[line] > _MOST_GIVEN else 0
        given, returned = ascii(_plain([arguments, keywords], depth)), ascii(_plain(result))
        self.given[line] += len(given)
        self.returned[line] += len(returned)
        self.calls[line].append(_digest([given, returned]))
        lazy = hasattr(result, "__next__") and type(result).__module__ in ("builtins", "itertools")
        return self._read(result, self.calls[line], len(self.calls[line]) - 1) if lazy else result

    def _read(self, items: Any, digests: list[str], at: int) -> Any:
        """Each item that the benchmark takes goes into the call's digest."""
        for item in items:
            digests[at] = _digest([digests[at], _plain(item)])
            yield item


def _digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:12]


def replay(source: str, argv: list[str]) -> None:
    watcher, path = _Watcher(), os.path.abspath(argv[0])
    tree = ast.fix_missing_locations(watcher.visit(ast.parse(source)))
    sys.argv = argv
    sys.path.insert(0, os.path.dirname(path))
    random.seed(0)
    scope = {"__name__": "__main__", "__file__": path, "__watch__": watcher.watch}
    quiet = open(os.devnull, "w")  # noqa: SIM115 (the benchmark may keep it)
    sys.stdout, sys.stderr, out = quiet, quiet, sys.stdout
    with contextlib.suppress(SystemExit):
        exec(compile(tree, path, "exec", dont_inherit=True), scope)
    for line, digests in sorted(watcher.calls.items()):
        print(f"line {line}: results with the digest {_digest(sorted(set(digests)))}", file=out)
    if not any(watcher.calls.values()):
        print(NO_CALLS, file=out)
    out.flush()

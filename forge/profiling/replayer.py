"""Runs a benchmark, and prints a digest of what each line's calls to the project return."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import os
import random
import sys
from collections import defaultdict
from typing import Any

_MOST_CALLS = 2000


def _plain(value: Any, depth: int = 0) -> Any:
    """Other objects may be built differently and still behave alike, so they are left out."""
    if isinstance(value, float):
        return f"{round(value, 9) + 0.0:.6g}"
    if value is None or isinstance(value, (str, bytes)):
        return value
    if isinstance(value, int):
        return hex(value)
    if depth < 20 and isinstance(value, (list, tuple)):
        return [_plain(one, depth + 1) for one in value]
    if depth < 20 and isinstance(value, (dict, set, frozenset)):
        items = value.items() if isinstance(value, dict) else value
        return sorted(repr(_plain(one, depth + 1)) for one in items)
    return _plain(value.tolist(), depth + 1) if type(value).__name__ == "ndarray" else ...


class _Watcher(ast.NodeTransformer):
    def __init__(self) -> None:
        self.home = os.getcwd() + os.sep
        self.calls: dict[int, list[str]] = defaultdict(list)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        watch = ast.Name("__watch__", ast.Load())
        node.func = ast.Call(watch, [node.func, ast.Constant(node.lineno)], [])
        return node

    def watch(self, function: Any, line: int) -> Any:
        module = sys.modules.get(getattr(function, "__module__", None) or "")
        ours = (getattr(module, "__file__", None) or "").startswith(self.home)
        if not ours or len(self.calls[line]) >= _MOST_CALLS:
            return function
        return functools.partial(self._call, function, line)

    def _call(self, function: Any, line: int, /, *arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        self.calls[line].append(_digest(_plain([arguments, keywords, result])))
        return result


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
    out.flush()

"""Says where a test failed, and on which values. It quotes the test's code, never the program's."""

from __future__ import annotations

import ast
import os
import signal
from contextlib import suppress
from functools import lru_cache
from linecache import getlines
from typing import Any

_LONGEST = 300
_SECONDS = 5


@lru_cache(maxsize=2)
def _statements(path: str) -> list[ast.stmt]:
    nodes = ast.walk(ast.parse("".join(getlines(path))))
    return [node for node in nodes if isinstance(node, ast.stmt) and not hasattr(node, "body")]


def _statement(path: str, line: int) -> ast.stmt | None:
    around = (one for one in _statements(path) if one.lineno <= line <= (one.end_lineno or 0))
    return next(around, None)


def _clipped(text: str) -> str:
    text = " ".join(filter(None, map(str.strip, text.splitlines())))
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def place(path: str, line: int) -> str:
    """The whole statement, since its first line is often just `self.assertEqual(`."""
    one = _statement(path, line)
    first, last = (one.lineno, one.end_lineno) if one else (line, line)
    return f"At line {first}: {_clipped(''.join(getlines(path)[first - 1 : last]))}"


def values(frame: Any, line: int) -> str:
    """The two sides of a bare `assert a == b`. A fork evaluates them again, unseen by the tests."""
    one = _statement(frame.f_code.co_filename, line)
    test = one.test if isinstance(one, ast.Assert) else None
    if not isinstance(test, ast.Compare) or len(test.ops) > 1:
        return ""
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        try:
            if not (child := os.fork()):
                try:
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(_SECONDS)
                    os.write(writing, _sides(test, {**frame.f_globals, **frame.f_locals}).encode())
                finally:
                    os._exit(0)
        finally:
            os.close(writing)
        os.waitpid(child, 0)
        os.set_blocking(reading, False)
        return (pipe.read() or b"").decode()


def _sides(test: ast.Compare, names: dict[str, Any]) -> str:
    def value(node: ast.expr) -> Any:
        return eval(compile(ast.fix_missing_locations(ast.Expression(node)), "", "eval"), names)

    names["_left"], names["_right"] = sides = value(test.left), value(test.comparators[0])
    again = ast.Compare(ast.Name("_left", ast.Load()), test.ops, [ast.Name("_right", ast.Load())])
    with suppress(Exception):
        if value(again):
            return ""  # These are not the values that failed.
    return "The left side is {}\nThe right side is {}".format(*map(_shown, sides))


def _shown(value: Any) -> str:
    if type(value) is set and value:
        return _clipped("{" + ", ".join(sorted(map(repr, value))) + "}")
    return _clipped(repr(value))

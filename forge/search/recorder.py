"""Runs in a cell, on Python 3.8 or later, and writes down the arguments that tests pass.

As a script it runs the tests until it has enough. The functions of interest have been
given a first line that loads this file and calls `sys.note_call`.
"""

from __future__ import annotations

import ast
import builtins
import enum
import inspect
import json
import os
import signal
import string
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import Any, Iterator  # noqa: UP035

REPORT = "/tmp/.report"
_SLOWEST_MACHINE = 6
"""The tests get processor time, so that what is recorded does not depend on the load."""
_MOST_ALIKE, _PLAIN = 4, string.ascii_letters + string.digits
_ENOUGH, _LONGEST, _DEEPEST = 60, 600, 6


class Unwritable(Exception):
    """No expression that we can find builds this value again."""


def restored(kind: type, /, **attributes: Any) -> Any:
    made: Any = object.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(made, name, value)
    return made


def _attributes(value: Any) -> dict[str, Any]:
    slots = [name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ())]
    held = {
        name: getattr(value, name) for name in slots if name[:2] != "__" and hasattr(value, name)
    }
    return {**held, **getattr(value, "__dict__", {})}


def _defines(kind: type, method: str) -> bool:
    return getattr(kind, method) is not getattr(object, method)


def _alike(a: Any, b: Any, depth: int = 0) -> bool:
    if type(a) is not type(b) or depth > _DEEPEST:
        return False
    if a is b or (a == b) is True:
        return True
    if isinstance(a, (list, tuple)):
        return len(a) == len(b) and all(_alike(x, b[n], depth + 1) for n, x in enumerate(a))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key], depth + 1) for key in a)
    plain = not _defines(type(a), "__eq__") and type(a).__module__ != "builtins"
    return plain and _alike(_attributes(a), _attributes(b), depth + 1)


def _was_passed(name: str, value: Any, calls: list[dict[str, Any]]) -> bool:
    return any(type(call.get(name)) is type(value) for call in calls)


class Writer:
    """Writes values as expressions, and notes the imports that those need."""

    def __init__(self, constructed: dict[int, tuple[Any, dict[str, Any]]]) -> None:
        self.imports: dict[str, tuple[str, str]] = {}
        self._scope: dict[str, Any] = {"restored": restored}
        self._constructed, self._steps = constructed, 0

    def write(self, value: Any, depth: int = 0) -> str:
        self._steps += 1
        if (
            depth > _DEEPEST
            or self._steps > 500
            or len(text := self._write(value, depth + 1)) > _LONGEST
        ):
            raise Unwritable
        return text

    def _write(self, value: Any, depth: int) -> str:
        kind = type(value)
        if kind is float and repr(value) in ("nan", "inf", "-inf"):
            return f"float('{value}')"
        if value is None or kind in (bool, int, float, complex, str, bytes, range):
            return repr(value)
        if kind is dict:
            pairs = (f"{self.write(k, depth)}: {self.write(v, depth)}" for k, v in value.items())
            return "{" + ", ".join(pairs) + "}"
        if kind in (list, tuple, set, frozenset):
            items = [self.write(one, depth) for one in value]
            inside = ", ".join(items if kind in (list, tuple) else sorted(items))
            if kind in (list, tuple):
                return f"[{inside}]" if kind is list else f"({inside}{',' * (len(items) == 1)})"
            return f"{{{inside}}}" if items and kind is set else f"{kind.__name__}([{inside}])"
        if isinstance(value, enum.Enum):
            return f"{self._named(kind)}.{value.name}"
        if isinstance(value, type) or inspect.isroutine(value):
            return self._named(value)
        for way in (self._as_built, self._by_repr, self._by_parts, self._by_attributes):
            with suppress(Exception):
                for text in way(value, depth):
                    with suppress(Exception):
                        if _alike(eval(text, dict(self._scope)), value):
                            return text
        raise Unwritable

    def _named(self, value: Any) -> str:
        first, *rest = value.__qualname__.split(".")
        found = top = getattr(sys.modules[value.__module__], first)
        for name in rest:
            found = getattr(found, name)
        if found is not value:
            raise Unwritable
        package = value.__module__.partition(".")[0]
        offered = getattr(sys.modules[package], first, None) is top
        self._import(first, package if offered else value.__module__, top)
        return str(value.__qualname__)

    def _import(self, name: str, module: str, value: Any) -> None:
        """What the tests define may need their runner, so it is left out."""
        path = getattr(sys.modules[module], "__file__", None) or ""
        of_tests = "/tests/" in path or os.path.basename(path).startswith(("test_", "conftest"))
        if of_tests or module.startswith(("__main__", "unittest", "_pytest")):
            raise Unwritable
        if self._scope.setdefault(name, value) is not value:
            raise Unwritable
        if module != "builtins":
            self.imports[name] = (module, "" if value is sys.modules[module] else name)

    def _call(self, kind: type, arguments: Any, keywords: Any, depth: int) -> str:
        words = [self.write(one, depth) for one in arguments]
        words += [f"{name}={self.write(one, depth)}" for name, one in keywords.items()]
        return f"{self._named(kind)}({', '.join(words)})"

    def _by_signature(self, kind: type, values: dict[str, Any], depth: int) -> str:
        arguments, keywords = [], {}
        for name, one in inspect.signature(kind).parameters.items():
            if name not in values or _alike(values[name], one.default):
                continue
            if one.kind is one.VAR_POSITIONAL:
                arguments += values[name]
            elif one.kind is one.VAR_KEYWORD:
                keywords.update(values[name])
            elif one.default is one.empty and one.kind is not one.KEYWORD_ONLY:
                arguments.append(values[name])
            else:
                keywords[name] = values[name]
        return self._call(kind, arguments, keywords, depth)

    def _as_built(self, value: Any, depth: int) -> Iterator[str]:
        yield self._by_signature(type(value), self._constructed[id(value)][1], depth)

    def _by_repr(self, value: Any, depth: int) -> Iterator[str]:
        home = type(value).__module__
        package = home.partition(".")[0]
        text = sys.modules["sympy"].srepr(value) if package == "sympy" else repr(value)
        for node in ast.walk(ast.parse(text, mode="eval")):
            if isinstance(node, ast.Name) and not hasattr(builtins, node.id):
                if node.id in sys.modules and f"{node.id}." in text:
                    self._import(node.id, node.id, sys.modules[node.id])
                else:
                    module = package if hasattr(sys.modules[package], node.id) else home
                    self._import(node.id, module, getattr(sys.modules[module], node.id))
        yield text

    def _by_parts(self, value: Any, depth: int) -> Iterator[str]:
        kind = type(value)
        with suppress(Exception):
            *_, arguments, keywords = value.deconstruct()
            yield self._call(kind, arguments, keywords, depth)
        with suppress(Exception):
            yield self._call(kind, value.__getnewargs__(), {}, depth)
        with suppress(Exception):
            names = inspect.signature(kind).parameters
            held = {n: getattr(value, a) for n in names for a in (f"_{n}", n) if hasattr(value, a)}
            # A constructor may keep a list of the text that it is given, and take a list by chance.
            given = [one for made, one in self._constructed.values() if type(made) is kind]
            if not given or all(_was_passed(name, held[name], given) for name in held):
                yield self._by_signature(kind, held, depth)
        if _defines(kind, "__str__"):
            yield self._call(kind, [str(value)], {}, depth)

    def _by_attributes(self, value: Any, depth: int) -> Iterator[str]:
        call = self._call(type(value), [], _attributes(value), depth)
        yield "restored(" + call.replace("(", ", ", 1)


class Recorder:
    def __init__(self) -> None:
        self._calls: dict[str, int] = {}
        self._seen: dict[str, set[str]] = {}
        self._constructed: dict[int, tuple[Any, dict[str, Any]]] = {}
        self._shapes: Counter[object] = Counter()
        self._busy = False

    def note(self, key: str, receiver: str, given: dict[str, Any]) -> None:
        """`given` has the arguments by parameter, with stars before the names that have them."""
        if self._busy:
            return
        self._busy = True
        try:
            with suppress(Exception):
                self._note(key, receiver, given)
        finally:
            self._busy = False

    def _note(self, key: str, receiver: str, given: dict[str, Any]) -> None:
        owner = given.pop(receiver, None)
        if key.endswith(".__init__") and len(self._constructed) < 10_000:
            plain = {name.lstrip("*"): value for name, value in given.items()}
            self._constructed.setdefault(id(owner), (owner, plain))
        # Later calls are noted ever more rarely, so that a busy function costs little.
        count = self._calls[key] = self._calls.get(key, 0) + 1
        seen = self._seen.setdefault(key, set())
        if len(seen) >= _ENOUGH or count % (1 + count // 300):
            return
        writer, written = Writer(self._constructed), {}
        values = {".": owner} if receiver and not key.endswith((".__init__", ".__new__")) else {}
        for name, value in given.items():
            if name.startswith("**"):
                values.update({f"**{k}": v for k, v in value.items() if k.isidentifier()})
            elif name.startswith("*"):
                values.update({f"*{n}": one for n, one in enumerate(value)})
            else:
                values[name] = value
        for name, value in values.items():
            with suppress(Exception):
                written[name] = writer.write(value)
        line = json.dumps([key, written, writer.imports])
        # Tests pass long runs of similar values, which would leave no room for the others.
        text = "".join(written.values())
        shape = key, frozenset(text).difference(_PLAIN), len(text).bit_length()
        if line not in seen and self._shapes[shape] < _MOST_ALIKE:
            seen.add(line)
            self._shapes[shape] += 1
            # A Python check has no report, but the end of its output is kept.
            with open(REPORT if os.path.exists(REPORT) else os.dup(2), "a") as file:
                file.write(line + "\n")


def _counts() -> Counter[str]:
    with suppress(OSError), open(REPORT) as file:
        return Counter(line[2:].partition('"')[0] for line in file)
    return Counter()


def main(command: str, seconds: str, *keys: str) -> None:
    open(REPORT, "w").close()
    nowhere = subprocess.DEVNULL
    tests = subprocess.Popen(
        f"ulimit -t {seconds}; {command}",
        shell=True,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )
    deadline = time.monotonic() + float(seconds) * _SLOWEST_MACHINE
    while tests.poll() is None and time.monotonic() < deadline:
        time.sleep(0.05)
        found = _counts()
        if all(found[key] >= _ENOUGH for key in keys):
            break
    with suppress(OSError):
        os.killpg(tests.pid, signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
elif __name__ == "<run_path>":
    vars(sys)["note_call"] = Recorder().note

"""Runs one program or call in this process, and words its outcome."""

from __future__ import annotations

import ast
import atexit
import importlib
import importlib.machinery
import importlib.util
import io
import os
import runpy
import sys
import threading
import types
from contextlib import suppress
from typing import Any

from .comparing import LIMIT
from .listing import Listings
from .masking import TEMP, masked
from .values import PLAIN, abridged, held_by, shown

OUTPUT = f"{TEMP}/output"
_PROGRAM = f"{TEMP}/0/program.py"


def enter(module: str | None) -> None:
    """Make the current folder importable, and the candidate's module as `solution` too."""
    home = os.getcwd()
    folder, parts = home, ["solution"]
    if module:
        folder, name = os.path.split(os.path.join(home, os.path.splitext(module)[0]))
        parts = [] if name == "__init__" else [name]
        while folder != home and os.path.isfile(f"{folder}/__init__.py"):
            folder, package = os.path.split(folder)
            parts.insert(0, package)
    sys.path[:1] = dict.fromkeys([folder, home])
    if module and parts != ["solution"]:
        sys.meta_path.insert(0, _Solution(parts, os.path.join(home, module)))


class _Solution:
    def __init__(self, parts: list[str], path: str) -> None:
        self._parts, self._path = parts, path

    def find_spec(self, name: str, *_: Any) -> Any:
        if name != "solution":
            return None
        name = ".".join(self._parts)
        if not name or not self._path.endswith(".py") or name in sys.modules:
            loaded = getattr(sys.modules.get(name), "__file__", None)
            if loaded != self._path:
                loader = importlib.machinery.SourceFileLoader("solution", self._path)
                return importlib.util.spec_from_loader("solution", loader)
        return importlib.machinery.ModuleSpec("solution", self)  # type: ignore[arg-type]

    def create_module(self, spec: Any) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        sys.modules["solution"] = importlib.import_module(".".join(self._parts))


def failure(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return LIMIT + "memory"
    if isinstance(error, SystemExit):
        code = error.code if isinstance(error.code, int) else bool(error.code)
        return f"exits with code {code:d}"
    message = ""
    with suppress(Exception):
        message = abridged(str(error), 600).replace("\n", "\\n")
    return f"raises {type(error).__name__}" + (f": {message}" if message else "")


def run_program(source: str) -> str:
    os.makedirs(os.path.dirname(_PROGRAM), exist_ok=True)
    with open(_PROGRAM, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(source)
    os.dup2(os.open(OUTPUT, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND), 1)
    sys.argv[:], ending = [_PROGRAM], ""
    try:
        runpy.run_path(_PROGRAM, run_name="__main__")
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            ending = failure(error)
    # What Python does as it exits. This process will not get that far.
    for step in (vars(threading)["_shutdown"], atexit._run_exitfuncs, sys.stdout.flush):
        with suppress(Exception):
            step()
    with open(OUTPUT, encoding="utf-8", errors="backslashreplace", newline="") as output:
        printed = output.read()
    printed = printed[:-1] if printed.endswith("\n") else printed
    if ending:
        return masked(ending + (f"\nafter printing:\n{printed}" if printed else ""), source)
    if not printed:
        return "prints nothing"
    apart = "\n" in printed or printed == "nothing"
    return masked(f"prints:\n{printed}" if apart else f"prints {printed}", source)


class Caller:
    """Importing what is called may raise anything."""

    def __init__(self, order: dict[str, Any]) -> None:
        self._data, self._unpack = order["form"] == "data", order["unpack"]
        self._printed = sys.stdout = io.StringIO()
        self._names = sys.modules.setdefault("_inputs", types.ModuleType("_inputs")).__dict__
        self._names["_parts_"] = lambda *args, **keywords: (args, keywords)
        self._function: Any = None
        self._listings = Listings()
        exec(order["prelude"], self._names)
        if order["call"]:
            module, _, path = order["call"].rpartition(":")
            self._function = importlib.import_module(module or "solution")
            for name, value in vars(self._function).items():
                if not name.startswith("__"):
                    self._names.setdefault(name, value)
            for name in path.split("."):
                self._function = getattr(self._function, name)
        self._take_output()

    def __call__(self, given: Any) -> str:
        function, changes = self._function, ""
        watched: Any = None
        self._listings.folders.clear()
        try:
            if self._data and type(given) in PLAIN:
                value = function(given)
            else:
                function, args, keywords = self._parts(given)
                watched = self._watched(function, args, keywords)
                value = function(*args, **keywords)
            text = "returns " + (repr(value) if type(value) is str else shown(value))
        except BaseException as error:
            text = failure(error) + held_by(error)
        for name, argument, before in watched or ():
            if (after := _state(argument)) != before:
                changes += f"\nand changes {name} to {after}"
        if self._printed.closed or self._printed.tell():
            changes += f"\nand prints {self._take_output()!r}"
        if self._listings.folders and self._listings.show_own_files(given):
            return LIMIT + "it lists the candidate's own files"
        return masked(text + changes, given)

    def _parts(self, given: Any) -> tuple[Any, Any, dict[str, Any]]:
        if self._data:
            if not self._unpack:
                return self._function, (given,), {}
            if isinstance(given, dict):
                return self._function, (), given
            return self._function, given, {}
        if self._function is not None:
            return (self._function, *eval(f"_parts_({given}\n)", self._names))
        call = ast.parse(given.strip(), mode="eval").body
        if not isinstance(call, ast.Call):
            return eval, (given.strip(), self._names), {}
        function = eval(compile(ast.Expression(call.func), "<input>", "eval"), self._names)
        call.func = ast.copy_location(ast.Name("_parts_", ast.Load()), call)
        return (function, *eval(compile(ast.Expression(call), "<input>", "eval"), self._names))

    def _watched(self, function: Any, args: Any, keywords: dict[str, Any]) -> list[Any]:
        """Each argument that the call could change, with how it looks now."""
        if function is eval:
            return []
        named = [(f"argument {n}", one) for n, one in enumerate(args, 1)] + [*keywords.items()]
        if isinstance(function, types.MethodType):
            named.append(("self", function.__self__))
        return [(name, one, _state(one)) for name, one in named if type(one) not in PLAIN]

    def _take_output(self) -> str:
        text = "" if self._printed.closed else self._printed.getvalue()
        if self._printed.closed:
            self._printed = sys.stdout = io.StringIO()
        self._printed.seek(0)
        self._printed.truncate()
        return text


def _state(value: Any) -> str:
    try:
        return shown(value, drain=False)
    except Exception:
        return f"<{type(value).__name__}>"

"""The candidate's process: loads its module and does what the check asks. It is not trusted."""

import gc
import importlib
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from . import lending, operations
from .atoms import Parts
from .frames import SIGNAL, STAGED, TIMED, Broken, Frame
from .peer import Peer
from .strand import Strand
from .values import Table


def _load(module: str) -> Any:
    path = os.path.normpath(f"/candidate/{module}")
    if not os.path.isfile(path):
        raise ImportError(f"there is no {module} among the candidate's files")
    folder, name = os.path.dirname(path), os.path.splitext(os.path.basename(path))[0]
    parts = [] if name == "__init__" else [name]
    while folder != "/candidate" and os.path.isfile(f"{folder}/__init__.py"):
        folder, package = os.path.split(folder)
        parts.insert(0, package)
    taken = not parts or "." in parts[0] or parts[0] in sys.modules
    taken = taken or importlib.util.find_spec(parts[0]) is not None
    # Last on the path, so that a candidate in `orjson.py` or `queue.py` can import its namesake.
    place = 0 if len(parts) > 1 or (parts and name == "__init__") else len(sys.path)
    sys.path[place:place] = dict.fromkeys([folder, "/candidate"])
    if place == 0 or not (taken or not path.endswith(".py")):
        return importlib.import_module(".".join(parts))
    loader = importlib.machinery.SourceFileLoader("solution", path)
    spec = importlib.util.spec_from_file_location("solution", path, loader=loader)
    assert spec is not None
    loaded = sys.modules["solution"] = importlib.util.module_from_spec(spec)
    loader.exec_module(loaded)
    return loaded


class _Drained:
    def __init__(self, items: Iterator[Any]) -> None:
        self.items = tuple(items)


class _Candidate(Peer):
    is_check = False

    def __init__(self, module: str, files: list[int]) -> None:
        super().__init__(*files)
        self._verbs: dict[str, Callable[..., Any]] = {
            **operations.ALL,
            "load": lambda: _load(module),
            "import": lambda name: bool(importlib.import_module(name)),
            "ping": lambda *_: None,
            "lend": lending.serve,
        }

    def perform(self, verb: str, operands: tuple[Any, ...]) -> Any:
        return self._verbs[verb](*operands)

    def lost(self, error: Broken) -> BaseException:
        return ConnectionError("the link to the check is closed")

    def describe(self, value: Any) -> Parts:
        return ("iterator", value.items) if type(value) is _Drained else super().describe(value)

    def respond(self, strand: Strand, frame: Frame, request: tuple[Any, ...], table: Table) -> None:
        """Under the clock, pause after unpacking the question and before packing the answer."""
        if not frame.flags & TIMED:
            super().respond(strand, frame, request, table)
            return
        signal = Frame(SIGNAL, 0, frame.ident)
        if frame.flags & STAGED:
            if len(frame.text) > 2**16:
                # Unpacking made the collector due, which is not the candidate's cost.
                gc.collect()
            strand.send(signal)
            strand.wait(frame.ident)
        try:
            value, failed = self.perform(request[0], request[1:]), False
            if operations.streams(value) and type(value).__module__ in ("builtins", "itertools"):
                value = _Drained(value)
        except BaseException as error:
            value, failed = error, True
        if table.containers or not (value is None or type(value) in (bool, int, float)):
            strand.send(signal)
            strand.wait(frame.ident)
        strand.send(self.answer(frame.ident, value, failed, table))


def main(module: str, files: list[int]) -> None:
    with suppress(Broken):
        _Candidate(module, files).strand().wait(0)
    # To exit would look like a fault of the candidate's, when it is the check that has gone.
    threading.Event().wait()

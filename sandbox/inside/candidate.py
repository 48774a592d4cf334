"""The candidate's process: loads its module and does what the check asks. It is not trusted."""

import gc
import importlib
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from . import lending, loading, operations
from .atoms import Parts
from .frames import SIGNAL, STAGED, TIMED, Broken, Frame
from .peer import Peer
from .strand import Strand
from .values import Table


class _Drained:
    def __init__(self, items: Iterator[Any]) -> None:
        self.items = tuple(items)


class _Candidate(Peer):
    is_check = False

    def __init__(self, module: str, files: list[int]) -> None:
        super().__init__(*files)
        self._verbs: dict[str, Callable[..., Any]] = {
            **operations.ALL,
            "load": lambda: loading.load(module),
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

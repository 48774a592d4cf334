"""The shell commands of a cell: a program's setup, and a command that is its test."""

import json
import time
from typing import Any

from . import kernel
from .order import Order
from .outcomes import Report, ending
from .side import Side
from .watch import Fault, Watch

_TIME_TO_READ_A_SUITE = 30
_TIME_TO_SETTLE = 1
_OVERHEAD = 0.005
_TIMED_OUT = 124


class Commands:
    def __init__(self, order: Order, candidate: Side, watch: Watch) -> None:
        self._order, self._candidate, self._watch = order, candidate, watch

    def set_up(self, setup: str) -> None:
        with self._watch.building():
            self._watch.allow(self._order.setup_timeout, "setup")
            if code := self._shell(setup):
                raise Fault("setup", self._failure(setup, code, 12))
            if self._order.take_snapshot:
                # A server that was told to stop may take a moment more.
                self._watch.linger(_TIME_TO_SETTLE, lambda: not self._watch.running())

    def test(self, command: str) -> Report:
        order = self._order
        self._watch.allow(order.timeout, "the command")
        began = time.perf_counter()
        # A setup that ran in this cell was the candidate's, and could have changed the files.
        overlay = order.overlay if order.setup else {}
        code = self._shell(command, overlay=overlay, suite=not (order.measure or order.reports))
        value = time.perf_counter() - began
        if code:
            cause = "timeout" if order.reports and code == _TIMED_OUT else "exit"
            return {"cause": cause, "detail": self._failure(command, code, 8)}
        if order.measure == "value":
            self._watch.inspect()
            try:
                return {"cause": "", "value": float(self._watch.stdout.strip().splitlines()[-1])}
            except (ValueError, IndexError):
                return {"cause": "measure", "detail": "the last line on stdout is not a number"}
        return {
            "cause": "",
            "value": value,
            "overhead": _OVERHEAD if order.measure == "time" else 0,
        }

    def read_suite(self, command: str) -> Any:
        return self._read({"role": "suite", "command": command})

    def read_report(self) -> str:
        text = self._read({"role": "report"})
        return text if isinstance(text, str) else ""

    def _read(self, parcel: dict[str, Any]) -> Any:
        """A report is the candidate's to write, so a confined process reads it."""
        with open(kernel.memory_file(), "rb") as report:
            try:
                with self._watch.building():
                    self._watch.allow(_TIME_TO_READ_A_SUITE, "")
                    self._run(parcel, report.fileno())
                report.seek(0)
                return json.loads(report.read(2**27))
            except (Fault, ValueError, RecursionError):
                return None
            finally:
                self._candidate.kill()

    def _shell(self, command: str, **extra: Any) -> int:
        return self._run({"role": "command", "argv": ["/bin/sh", "-c", command], **extra})

    def _run(self, parcel: dict[str, Any], *files: int) -> int:
        ended: list[tuple[int, int]] = []
        self._candidate.spawn(parcel, self._watch.streams, files, lambda *end: ended.append(end))
        self._watch.until(lambda: ended)
        self._watch.note_exit(ended[0][1])
        return ended[0][0]

    def _failure(self, command: str, code: int, lines: int) -> str:
        self._watch.inspect()
        printed = self._watch.tail.decode(errors="replace").strip().splitlines()[-lines:]
        return "\n".join([f"`{command}` {ending(code)}", *printed])

"""The process that runs inputs, and the ledger in which their outcomes outlive it."""

from __future__ import annotations

import json
import mmap
import os
import resource
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zlib import crc32

from .attributes import ATTRIBUTES
from .comparing import compared, kind_of, unordered, without_floats
from .imports import first_imports, import_shared
from .masking import TEMP
from .running import OUTPUT, Caller, enter, failure, run_program
from .values import SETTINGS, abridged

LOADING = -1
_MOST_FLOATS = 100_000
_MEMORY_SHARE = 0.8


class Ledger:
    """By position among the inputs. The numbers are in memory that forked processes share."""

    def __init__(self, order: dict[str, Any], count: int) -> None:
        self._order, self._known = order, {}  # type: ignore[var-annotated]
        self.position = memoryview(mmap.mmap(-1, 4)).cast("i")
        self.digests, self.kinds, self.loose = (
            memoryview(mmap.mmap(-1, 4 * count + 4)).cast("I")[:count] for _ in range(3)
        )
        self._file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115

    def enter(self, position: int, text: str, with_text: bool) -> None:
        order, kind, counted = self._order, "returns", text
        if not text.startswith("returns"):
            kind, counted = kind_of(text), compared(text, order["messages"])
        if kind not in self._known:
            self._known[kind] = _digest(kind)
            # With one whole outcome, from which the host can tell a missing module.
            self.note("kind", self._known[kind], [kind, abridged(text)])
        if with_text:
            self.note("text", position, abridged(text))
        if order["closely"] or with_text:
            self.loose[position] = _digest(unordered(counted))
            rest, floats = without_floats(counted)
            if 0 < len(floats) <= _MOST_FLOATS:
                self.note("floats", position, [_digest(rest), floats])
        self.digests[position] = crc32(counted.encode("utf-8", "backslashreplace"))
        self.kinds[position] = self._known[kind]

    def note(self, topic: str, key: Any, value: Any) -> None:
        self._file.write(json.dumps([topic, key, value]).encode() + b"\n")

    def close(self) -> None:
        self._file.close()

    def notes(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        self._file.seek(0)
        for line in self._file.read().splitlines():
            with suppress(ValueError):
                topic, key, value = json.loads(line)
                found.setdefault(topic, []).append([key, value])
        return found


def _digest(text: str) -> int:
    return crc32(text.encode("utf-8", "backslashreplace"))


def work(order: dict[str, Any], inputs: list[Any], start: int, ledger: Ledger) -> None:
    """Run the inputs from `start` on. The driver starts another worker for those that are left."""
    position = ledger.position
    _own_temporary_folder()
    enter(order["module"])
    if order["form"] == "programs":
        _run_programs(order, inputs, start, ledger)
        return
    _trace(order["trace"], ledger)
    try:
        call = Caller(order)
    except BaseException as error:
        ledger.note("unloaded", 0, failure(error))
        return
    _limit_memory(order["memory"])
    ATTRIBUTES.begin(order.get("unshared", ()), ledger.note)
    SETTINGS.missing_keys = order.get("missing_keys", False)
    SETTINGS.error_data = order.get("error_data", False)
    apart, texts = order["apart"], order["texts"]
    for at in range(start, len(inputs)):
        position[0] = at
        # A fork would lose the threads that the import started.
        if at < apart and threading.active_count() == 1:
            if not _run_apart(call, inputs[at], at, ledger):
                return
        else:
            ledger.enter(at, call(inputs[at]), texts or at < apart)
    for name, digest in ATTRIBUTES.digests.items():
        ledger.note("left out", name, digest)


def _run_programs(order: dict[str, Any], inputs: list[str], start: int, ledger: Ledger) -> None:
    """Each in a fork of its own, for as long as they begin with imports that were made here."""

    def run(source: str) -> str:
        me = os.getpid()
        _own_temporary_folder()
        _limit_memory(order["memory"])
        text = run_program(source)
        if os.getpid() != me:
            os._exit(0)  # The program forked, and only its first process has an outcome.
        return text

    ledger.position[0] = start
    shared = import_shared(inputs[start:])
    for at in range(start, len(inputs)):
        if not {*shared} <= {*first_imports(inputs[at])}:
            return
        ledger.position[0] = at
        if not _run_apart(run, inputs[at], at, ledger):
            return
        _end_strays()
        with suppress(OSError):
            os.remove(OUTPUT)


def _run_apart(run: Callable[[Any], str], given: Any, at: int, ledger: Ledger) -> bool:
    """Enter the outcome from a fork. False if it died first, and then its status is noted."""
    if not (child := os.fork()):
        try:
            ledger.enter(at, run(given), True)
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    if not ledger.kinds[at]:
        ledger.note("status", at, status)
    return bool(ledger.kinds[at])


def _end_strays() -> None:
    """What a program left running is in this process group, and must not disturb the next."""
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(0, signal.SIGTERM)
    signal.signal(signal.SIGTERM, before)


def _own_temporary_folder() -> None:
    os.environ["TMPDIR"] = tempfile.tempdir = f"{TEMP}/{os.getpid()}"
    os.makedirs(tempfile.tempdir, exist_ok=True)


def _limit_memory(limit: int) -> None:
    """One greedy input then gets a MemoryError, before the sandbox ends the cell for all."""
    with suppress(OSError, ValueError), open("/proc/self/statm") as file:
        _, resident, _, _, _, data, _ = (int(n) * mmap.PAGESIZE for n in file.read().split())
        most = data + max(int(limit * _MEMORY_SHARE) - resident, 2**24)
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def _trace(paths: list[str], ledger: Ledger) -> None:
    names = {os.path.abspath(path): path for path in paths}
    seen: set[tuple[str, int]] = set()

    def on_line(frame: Any, event: str, _: Any) -> Any:
        if event == "line" and (at := (frame.f_code.co_filename, frame.f_lineno)) not in seen:
            seen.add(at)
            ledger.note("line", names[at[0]], at[1])
        return on_line

    if names:
        sys.settrace(lambda frame, *_: on_line if frame.f_code.co_filename in names else None)

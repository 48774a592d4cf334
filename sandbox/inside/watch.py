"""The supervisor's event loop for one cell: it collects output and holds both sides to limits."""

import os
import select
import time
from collections.abc import Callable
from contextlib import suppress

from . import folders, post, watchdog
from .order import Order, check_memory
from .side import Side

_TICK = 0.02
_TAIL = 4000
MEMORY_RESOLUTION = 2**20


class Fault(Exception):
    """A limit was passed, or a process that should have lived has ended."""

    def __init__(self, cause: str, detail: str) -> None:
        self.cause, self.detail = cause, detail


def size(count: int) -> str:
    return f"{count / 2**20:g} MiB" if count >= 2**20 else f"{count} bytes"


class Watch:
    def __init__(self, order: Order, check: Side, candidate: Side) -> None:
        self.tail = b""
        self.memory_limit = order.memory
        self.peak = 0
        """The most that the candidate's side held, above an idle process."""
        self._order = order
        self._sides = (check, candidate)
        self._poll = select.poll()
        self._readers: dict[int, Callable[[], object]] = {}
        self._printed = 0
        self._deadline = (float("inf"), "")
        self._next_tick = time.monotonic() + _TICK
        self._output, writer = post.pipe()
        os.set_blocking(self._output, False)
        self.streams = (os.open(os.devnull, os.O_RDONLY), writer, writer)
        # The host says nothing during a cell, so this can only mean that it has gone.
        self.on(0, lambda: os._exit(0))
        self.on(self._output, self._collect)
        for side in self._sides:
            self.on(side.line.fileno(), side.hear)

    def on(self, file: int, reader: Callable[[], object]) -> None:
        self._readers[file] = reader
        self._poll.register(file, select.POLLIN)

    def forget(self, file: int) -> None:
        del self._readers[file]
        self._poll.unregister(file)

    def allow(self, seconds: float, what: str) -> None:
        self._deadline = (time.monotonic() + seconds, f"{what} did not finish in {seconds:g} s")

    def until(self, done: Callable[[], object]) -> None:
        """Raises `Fault`."""
        while not done():
            now = time.monotonic()
            if now >= self._next_tick:
                self.inspect()
                self._next_tick = time.monotonic() + _TICK
            if now > self._deadline[0]:
                raise Fault("timeout", self._deadline[1])
            # One at a time: a reader may consume what made another file ready.
            if ready := self._poll.poll(max(self._next_tick - now, 0) * 1000):
                self._readers[ready[-1][0]]()

    def inspect(self) -> None:
        """Raises `Fault`."""
        self._collect()
        limits = (check_memory(self._order.memory), self.memory_limit)
        for side, processes, limit in zip(
            self._sides, watchdog.census(self._sides), limits, strict=True
        ):
            who = f"the {side.name}"
            if sum(process.threads for process in processes) > self._order.processes:
                count = self._order.processes
                raise Fault("processes", f"{who} ran more than {count} processes and threads")
            held, full = folders.used(side.folders)
            if full or held > self._order.disk:
                what = "too many files" if full else f"more than {size(self._order.disk)} of files"
                raise Fault("disk", f"{who} wrote {what}")
            self._weigh(side, processes, limit)
            watchdog.demote(side, processes)

    def note_exit(self, most: int) -> None:
        """Count the peak of a command that has ended, which may have fallen between two looks."""
        # It started as a fork of the keeper, so any figure near the keeper's own says nothing.
        idle = watchdog.look(self._sides[1].pid)
        if idle and most > idle.resident + 2 * MEMORY_RESOLUTION:
            self._record(self._sides[1], most, self.memory_limit, 0)

    def drain(self) -> None:
        with suppress(Fault):
            self._collect()

    def close(self) -> None:
        post.close(self._output, *self.streams[:2])

    def _weigh(self, side: Side, processes: list[watchdog.Process], limit: int) -> None:
        if not processes:
            return
        measured = self._order.measure == "memory" and side is self._sides[1]
        idle = 0
        if measured and self._order.module and not self._order.command:
            keeper = watchdog.look(side.pid)
            idle = keeper.memory if keeper else 0
        self._record(side, max(process.peak for process in processes), limit, idle)
        total = sum(process.memory for process in processes)
        if len(processes) > 1 and (total > limit or measured):
            # What an idle process holds is shared with the keepers, and mostly drops out here.
            total, idle = watchdog.fair_share(side, processes), 0
        if side is self._sides[1]:
            total += watchdog.detached_memory()
        self._record(side, total, limit, idle)

    def _record(self, side: Side, held: int, limit: int, idle: int) -> None:
        if held > limit:
            raise Fault("memory", f"the {side.name} used more than {size(limit)} of memory")
        if side is self._sides[1]:
            self.peak = max(self.peak, held - idle)

    def _collect(self) -> None:
        try:
            data = os.read(self._output, 2**20)
        except BlockingIOError:
            return
        self._printed += len(data)
        self.tail = (self.tail + data)[-_TAIL:]
        if self._printed > self._order.output:
            raise Fault("output", f"more than {size(self._order.output)} was printed")

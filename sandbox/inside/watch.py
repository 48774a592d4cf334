"""The supervisor's event loop for one cell: it collects output and holds both sides to limits."""

import math
import os
import select
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from . import folders, post, watchdog
from .order import BUILD_ROOM, Order, build_memory, check_memory
from .side import Side

_TICK = 0.02
# Children that hold memory at the same time are added up only if they are seen.
_MEMORY_TICK = 0.002
_STALL = 1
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
        self.stdout = b""
        """The end of a command's standard output alone, when that gives the measure."""
        self.peak = 0
        """The most that the candidate's side held, above an idle process."""
        self.stalled = 0.0
        """The longest that this worker stood still, if that was long enough to matter."""
        self._order = order
        self._sides = (check, candidate)
        self._memory_limit, self._disk_limit = order.memory, order.disk
        self._most_resident = 0
        self._poll = select.poll()
        self._readers: dict[int, Callable[[], object]] = {}
        self._printed = 0
        self._deadline = (math.inf, "")
        self._imported = bool(order.module and not order.command)
        self._tick = _MEMORY_TICK if order.measure == "memory" and self._imported else _TICK
        self._next_tick = time.monotonic() + self._tick
        self._waited = _time_off_the_processor()
        # One pipe keeps the two streams in order, so they are parted only when they must be.
        pipes = [post.pipe() for _ in range(2 if order.command and order.measure == "value" else 1)]
        self._outputs = [reader for reader, _ in pipes]
        self.streams = (os.open(os.devnull, os.O_RDONLY), pipes[0][1], pipes[-1][1])
        # The host says nothing unasked during a cell, so this can only mean that it has gone.
        self.on(0, lambda: os._exit(0))
        for reader in self._outputs:
            os.set_blocking(reader, False)
            self.on(reader, self._collect)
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

    def start(self) -> None:
        """Count time and files from here: what the program was given is not its doing."""
        self._waited = _time_off_the_processor()
        self._disk_limit = self._order.disk + folders.used(self._sides[1].folders)[0]

    @contextmanager
    def building(self) -> Iterator[None]:
        """Wider limits, and no measure, for what is not under test."""
        self._memory_limit = build_memory(self._order.memory)
        self._disk_limit = self._order.disk + BUILD_ROOM
        yield
        self.inspect()
        self._memory_limit, self.peak, self.stdout = self._order.memory, 0, b""
        self.start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Charge nobody for the supervisor's own work."""
        began = time.monotonic()
        yield
        self._deadline = (self._deadline[0] + time.monotonic() - began, self._deadline[1])
        self._waited = _time_off_the_processor()

    def until(self, done: Callable[[], object]) -> None:
        """Raises `Fault`."""
        while not done():
            now = time.monotonic()
            if now >= self._next_tick:
                self.inspect()
                self._next_tick = time.monotonic() + self._tick
            if now > self._deadline[0]:
                raise Fault("timeout", self._deadline[1])
            # One at a time: a reader may consume what made another file ready.
            if ready := self._poll.poll(max(self._next_tick - now, 0) * 1000):
                self._readers[ready[-1][0]]()

    def linger(self, seconds: float, done: Callable[[], object] = lambda: False) -> None:
        end = time.monotonic() + seconds
        self.allow(math.inf, "")
        self.until(lambda: time.monotonic() > end or done())

    def running(self) -> bool:
        """Whether the candidate's side has any process."""
        return bool(watchdog.census(self._sides)[1])

    def notice_stall(self) -> None:
        before, self._waited = self._waited, _time_off_the_processor()
        if self._waited - before > _STALL:
            self.stalled = max(self.stalled, self._waited - before)

    def inspect(self) -> None:
        """Raises `Fault`."""
        self.notice_stall()
        self._collect()
        limits = (check_memory(self._order.memory), self._memory_limit)
        disks = (self._order.disk + (BUILD_ROOM if self._order.base else 0), self._disk_limit)
        for side, processes, limit, disk in zip(
            self._sides, watchdog.census(self._sides), limits, disks, strict=True
        ):
            who = f"the {side.name}"
            if sum(process.threads for process in processes) > self._order.processes:
                count = self._order.processes
                raise Fault("processes", f"{who} ran more than {count} processes and threads")
            held, full = folders.used(side.folders)
            if full or held > disk:
                most = disk if disk == self._order.disk + BUILD_ROOM else self._order.disk
                what = "too many files" if full else f"more than {size(most)} of files"
                raise Fault("disk", f"{who} wrote {what}")
            self._weigh(side, processes, limit)
            watchdog.demote(side, processes)

    def note_exit(self, most: int) -> None:
        """Count the peak of a command that has ended, which may have fallen between two looks."""
        # It started as a fork of the keeper, so any figure near the keeper's own says nothing.
        idle = watchdog.look(self._sides[1].pid)
        if idle and most > idle.resident + 2 * MEMORY_RESOLUTION:
            self._record(self._sides[1], most, self._memory_limit, 0)

    def note_children(self) -> None:
        """Once the candidate is dead, count a child that came and went between two looks."""
        side = self._sides[1]
        keeper = watchdog.look(side.pid)
        seen = max(self._most_resident, keeper.resident if keeper else 0)
        if keeper and side.most_resident > seen + 2 * MEMORY_RESOLUTION:
            idle = keeper.memory if self._imported else 0
            self._record(side, side.most_resident, self._memory_limit, idle)

    def drain(self) -> None:
        with suppress(Fault):
            self._collect()

    def close(self) -> None:
        post.close(*self._outputs, *set(self.streams))

    def _weigh(self, side: Side, processes: list[watchdog.Process], limit: int) -> None:
        if not processes:
            return
        if side is self._sides[1]:
            self._most_resident = max(self._most_resident, *(p.most_resident for p in processes))
        measured = self._order.measure == "memory" and side is self._sides[1]
        idle = 0
        if measured and self._imported:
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
        for output in self._outputs:
            try:
                data = os.read(output, 2**20)
            except BlockingIOError:
                continue
            self._printed += len(data)
            self.tail = (self.tail + data)[-_TAIL:]
            if output == self._outputs[0]:
                self.stdout = (self.stdout + data)[-_TAIL:]
            if self._printed > self._order.output:
                raise Fault("output", f"more than {size(self._order.output)} was printed")


def _time_off_the_processor() -> float:
    return time.monotonic() - time.process_time()

"""The time measure's clock. It runs in the check's process, where no candidate can reach it."""

import marshal
import pickle
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import Any

# How much longer than the check the candidate may take to pack and unpack the same values.
_PACKING_FACTOR = 6
_PACKING_GRACE = 0.05
# How much longer than an empty call the rest of a callback may take.
_CALLBACK_FACTOR = 3
# Random inputs repeat one another so often, which wins a cache nothing.
_REPEATS_BY_CHANCE = 0.05

READERS = frozenset(
    {
        *("result", "collect", "tolist", "to_list", "items", "keys", "values", "getvalue"),
        *("read", "readline", "readlines", "fetchone", "fetchmany", "fetchall"),
    }
)
"""Methods that only hand over a result, and so may do work that it deferred."""


def _fingerprint(arguments: Any) -> int | None:
    with suppress(ValueError):
        # Later versions also write which members are shared, which equal arguments need not be.
        return hash(marshal.dumps(arguments, 2))
    with suppress(Exception):
        return hash(pickle.dumps(arguments))
    return None


class Stopwatch:
    def __init__(self, measuring: bool, only_when_asked: bool) -> None:
        self.measuring = measuring
        self.overhead = 0.0
        self.round_trip = 0.0
        self._blocks = 0 if only_when_asked else 1
        self._lock = threading.Lock()
        self._running = 0
        self._since = 0.0
        self._total = 0.0
        self._off_the_clock = -_PACKING_GRACE
        self._calls: set[tuple[str, int, int]] = set()
        self._callbacks = 0
        self._repeated: dict[str, None] = {}

    @property
    def on(self) -> bool:
        return self.measuring and self._blocks > 0

    @property
    def seconds(self) -> float:
        # A candidate that rewires its end of the link could do its work while "unpacking".
        return self._total + max(self._off_the_clock, 0)

    @contextmanager
    def block(self) -> Iterator[None]:
        self._blocks += 1
        try:
            yield
        finally:
            self._blocks -= 1

    def start(self, overhead: float) -> None:
        """Calls that overlap count once, as they would on a wall clock."""
        with self._lock:
            self.overhead += overhead
            self._running += 1
            if self._running == 1:
                self._since = perf_counter()

    def stop(self) -> None:
        now = perf_counter()
        with self._lock:
            self._running -= 1
            if not self._running:
                self._total += max(now - self._since, 0)

    def charge(self, seconds: float, overhead: float) -> None:
        with self._lock:
            self._total += seconds
            self.overhead += overhead

    def note_own_work(self, seconds: float) -> None:
        """Another thread or task may have kept the clock running meanwhile."""
        if self._running:
            self.charge(0, seconds)

    def note_callback(self, link_seconds: float) -> None:
        """A callback crosses the link too. `link_seconds` is what that took on this side."""
        if self._running:
            self._callbacks += 1
            self.charge(0, link_seconds + _CALLBACK_FACTOR * self.round_trip)

    def note_calls(self, name: str, target: int, calls: Iterable[Any]) -> None:
        """Look out for timed calls that a cache could answer. `target` tells objects apart."""
        if self.measuring and name not in self._repeated:
            marks = [mark for mark in map(_fingerprint, calls) if mark is not None]
            known = len(self._calls)
            self._calls.update((name, target, mark) for mark in marks)
            repeats = known + len(marks) - len(self._calls)
            if self.on and repeats > len(marks) * _REPEATS_BY_CHANCE:
                self._repeated[name] = None

    def notes(self) -> list[str]:
        notes = [
            f"A timed call to {name}() repeats the arguments of an earlier call, so it may time "
            "a cache and not the work. Give each call its own input."
            for name in list(self._repeated)[:3]
        ]
        if self._callbacks and self.overhead > self.seconds / 2:
            notes.append(
                "Much of this time is the proxy's, carrying callbacks, so it counts as "
                "uncertainty. Pass plain data, or use `--trusted`."
            )
        return notes

    def note_packing(self, theirs: float, ours: float) -> None:
        with self._lock:
            self._off_the_clock += theirs - _PACKING_FACTOR * (ours + 2 * self.round_trip)

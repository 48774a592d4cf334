"""The time measure's clock. It runs in the check's process, where no candidate can reach it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

# How much longer than the check the candidate may take to pack and unpack the same values.
_PACKING_FACTOR = 6
_PACKING_GRACE = 0.05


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

    def note_packing(self, theirs: float, ours: float) -> None:
        with self._lock:
            self._off_the_clock += theirs - _PACKING_FACTOR * (ours + 2 * self.round_trip)

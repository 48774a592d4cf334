"""The bound on calls in flight, and how long calls wait for it."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from gate.frozen import Frozen

_SHORTEST, _STEP = 0.001, 1.05
_LONGEST_GAP = 0.005


class Waits(Frozen):
    """Seconds that calls waited for a slot. The percentiles are rounded up by at most 5%."""

    count: int = 0
    mean: float = 0
    p50: float = 0
    p99: float = 0
    longest: float = 0


class Slots:
    def __init__(self, size: int) -> None:
        self._size, self._semaphore = size, asyncio.Semaphore(size)
        self._held = self.peak = 0
        self._usual_hold = self._next_start = 0.0
        # A histogram, so that memory does not grow with the number of calls.
        self._buckets: Counter[int] = Counter()
        self._total = self._longest = 0.0

    @asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        asked = time.monotonic()
        async with self._semaphore:
            await self._stagger()
            began = time.monotonic()
            self.note_wait(began - asked)
            self._held += 1
            self.peak = max(self.peak, self._held)
            try:
                yield
            finally:
                self._held -= 1
                self._usual_hold += (time.monotonic() - began - self._usual_hold) / 8

    async def _stagger(self) -> None:
        """Calls that start together end together, and then every slot idles while all are read.

        The gap is shorter than that at which slots come free, so it never sets the pace.
        """
        now = time.monotonic()
        start = max(now, self._next_start)
        self._next_start = start + min(0.8 * self._usual_hold / self._size, _LONGEST_GAP)
        if start - now > _SHORTEST:
            await asyncio.sleep(start - now)

    def note_wait(self, seconds: float) -> None:
        self._buckets[math.ceil(math.log(max(seconds / _SHORTEST, 1), _STEP))] += 1
        self._total += seconds
        self._longest = max(self._longest, seconds)

    def waits(self) -> Waits:
        count = self._buckets.total()
        if not count:
            return Waits()
        return Waits(
            count=count,
            mean=round(self._total / count, 4),
            p50=self._below(0.5 * count),
            p99=self._below(0.99 * count),
            longest=round(self._longest, 4),
        )

    def _below(self, rank: float) -> float:
        for bucket in sorted(self._buckets):
            rank -= self._buckets[bucket]
            if rank <= 0:
                break
        return round(min(_SHORTEST * _STEP**bucket, self._longest), 4)

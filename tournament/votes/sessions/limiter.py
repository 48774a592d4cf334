"""The limit on calls in flight, and how long calls wait for their turn."""

import asyncio
import time
from array import array
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from gate.frozen import Frozen


class Waits(Frozen):
    """Seconds that calls waited for their turn."""

    count: int = 0
    mean: float = 0
    p50: float = 0
    p99: float = 0
    longest: float = 0

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Waits":
        import numpy

        if not seconds:
            return cls()
        p50, p99, longest = numpy.quantile(seconds, [0.5, 0.99, 1], method="inverted_cdf").round(4)
        mean = round(sum(seconds) / len(seconds), 4)
        return cls(count=len(seconds), mean=mean, p50=p50, p99=p99, longest=longest)


class Limiter:
    def __init__(self, size: int) -> None:
        self._semaphore = asyncio.Semaphore(size)
        self._held = self.peak = 0
        self.waits = array("d")

    @asynccontextmanager
    async def one(self) -> AsyncIterator[None]:
        asked = time.monotonic()
        async with self._semaphore:
            self.waits.append(time.monotonic() - asked)
            self._held += 1
            self.peak = max(self.peak, self._held)
            try:
                yield
            finally:
                self._held -= 1

"""Many calls at once, spread over several small pools of connections.

httpx goes through its whole pool, and again for each idle connection, whenever a request begins or
ends. With 32 connections that took more time than all the rest of a call.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from tournament.council.calls import Call, Caller, Reply
from tournament.council.roster import Roster

_MAX_LANES = 32


class _Lanes:
    def __init__(self, lanes: Sequence[Caller], roster: Roster) -> None:
        self._busy = dict.fromkeys(lanes, 0)
        # Each lane keeps to an endpoint's own limit, but knows nothing of the others.
        limits = {name: asyncio.Semaphore(at.concurrency) for name, at in roster.endpoints.items()}
        self._limits = {id: limits[seat.provider] for id, seat in roster.seats.items()}

    async def __call__(self, call: Call) -> Reply:
        async with self._limits[call.member.id]:
            lane = min(self._busy, key=self._busy.__getitem__)
            self._busy[lane] += 1
            try:
                return await lane(call)
            finally:
                self._busy[lane] -= 1


@asynccontextmanager
async def connect(roster: Roster, concurrency: int) -> AsyncIterator[Caller]:
    async with AsyncExitStack() as stack:
        count = min(concurrency, _MAX_LANES)
        lanes = [await stack.enter_async_context(roster.connect()) for _ in range(count)]
        yield _Lanes(lanes, roster)

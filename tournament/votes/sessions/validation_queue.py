"""Validation in the background: a bounded queue, which must be empty before the count."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Self

from tournament.errors import TournamentError, WaitingForAnswers
from tournament.votes.counting.ballots import Ballot


class ReconciliationError(TournamentError):
    """Ballots were still being validated when time ran out, so no result is given."""


class ValidationQueue:
    def __init__(
        self, settle: Callable[[Sequence[Ballot]], Awaitable[None]], workers: int, queue_size: int
    ) -> None:
        self._settle, self._size = settle, workers
        self._queue: asyncio.Queue[Sequence[Ballot]] = asyncio.Queue(queue_size)
        self._workers: list[asyncio.Task[None]] = []
        self._failure: BaseException | None = None
        self._unsettled = self.peak_queue = 0
        self.requests: list[Path] = []
        """Those that the host has yet to answer."""

    async def __aenter__(self) -> Self:
        self._workers = [asyncio.create_task(self._work()) for _ in range(self._size)]
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if isinstance(error, TournamentError) and not isinstance(error, ReconciliationError):
                # Nothing new is begun, but a call that is being paid for reaches the journal.
                self._failure = error
                await self._queue.join()
        finally:
            for worker in self._workers:
                worker.cancel()
            await asyncio.gather(*self._workers, return_exceptions=True)

    async def submit(self, ballots: Sequence[Ballot]) -> None:
        """Returns at once, unless the queue is full."""
        if self._failure:
            raise self._failure
        self._unsettled += len(ballots)
        await self._queue.put(ballots)
        self.peak_queue = max(self.peak_queue, self._queue.qsize())

    async def drain(self, seconds: float) -> None:
        try:
            await asyncio.wait_for(self._queue.join(), seconds)
        except TimeoutError:
            raise ReconciliationError(
                f"{self._unsettled} ballot(s) were still being validated after {seconds:g} s, so "
                "there is no result. Resume, or run again with a longer --reconciliation-timeout."
            ) from None
        if self._failure:
            raise self._failure
        if self.requests:
            raise WaitingForAnswers(self.requests)

    async def _work(self) -> None:
        while True:
            ballots = await self._queue.get()
            try:
                if not self._failure:
                    await self._settle(ballots)
                    self._unsettled -= len(ballots)
            except WaitingForAnswers as waiting:
                self.requests += waiting.requests
            except Exception as error:
                self._failure = self._failure or error
            finally:
                self._queue.task_done()

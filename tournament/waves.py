"""Concurrent work that finishes all that it can before a run pauses."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar, cast

from tournament.errors import WaitingForAnswers

T = TypeVar("T")


async def wave(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all of `work` at once, and raise only when every part has ended.

    So a paid call in flight still reaches the journal, and the host gets a whole wave of requests.
    """
    results = await asyncio.gather(*work, return_exceptions=True)
    requests = []
    for result in results:
        if isinstance(result, WaitingForAnswers):
            requests += result.requests
        elif isinstance(result, BaseException):
            raise result
    if requests:
        raise WaitingForAnswers(requests)
    return cast(list[T], results)

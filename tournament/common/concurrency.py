"""Concurrent work that finishes all that it can before a run pauses."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

from forge.seams import to_the_end
from tournament.errors import WaitingForAnswers

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


async def wave(work: Iterable[Awaitable[T]]) -> list[T]:
    """Await all of `work` at once, and raise only when every part has ended.

    So a paid call in flight still reaches the journal, and the host gets a whole wave of requests.
    """
    results, requests = [], []
    for task in await to_the_end(work):
        try:
            results.append(task.result())
        except WaitingForAnswers as waiting:
            requests += waiting.requests
    if requests:
        raise WaitingForAnswers(requests)
    return results


async def both(first: Awaitable[T], second: Awaitable[U]) -> tuple[T, U]:
    """A wave of two parts whose results differ in type."""
    parts: list[Awaitable[Any]] = [first, second]
    one, other = await wave(parts)
    return one, other


def run_sync(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` to its end, also where a loop is running already, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    try:
        return asyncio.run(work)
    except KeyboardInterrupt as interruption:
        # asyncio raises this in place of the cancellation, which is what knows the record.
        for note in getattr(interruption.__context__, "__notes__", ()):
            interruption.add_note(note)
        raise


def blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The form of `function_async` for plain code."""

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_sync(function(*args, **kwargs))

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call

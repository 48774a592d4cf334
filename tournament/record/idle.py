"""Work that will probably be wanted, done only while nothing else needs the sandbox."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class IdleWork(Generic[T]):
    def __init__(self, width: int) -> None:
        """At most `width` parts run at once, so that wanted work never queues behind many."""
        self._width, self._running, self._pauses = width, 0, 0
        self._offered: dict[str, Callable[[], Coroutine[Any, Any, T]]] = {}
        self._started: dict[str, asyncio.Task[T]] = {}

    @contextmanager
    def offering(self, work: Mapping[str, Callable[[], Coroutine[Any, Any, T]]]) -> Iterator[None]:
        """What has not begun by the end is dropped. The rest goes on, and can be taken later."""
        self._offered |= {key: part for key, part in work.items() if key not in self._started}
        self._look_soon()
        try:
            yield
        finally:
            for key in work:
                self._offered.pop(key, None)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self._look_soon()

    def take(self, key: str) -> asyncio.Task[T] | None:
        """The part, if it has begun. If not, it never will."""
        self._offered.pop(key, None)
        return self._started.pop(key, None)

    async def close(self) -> None:
        for task in self._started.values():
            task.cancel()
        await asyncio.gather(*self._started.values(), return_exceptions=True)

    def _look_soon(self) -> None:
        """Not at once, since one piece of wanted work often follows another."""
        if self._offered:
            asyncio.get_running_loop().call_soon(self._begin)

    def _begin(self) -> None:
        while self._offered and not self._pauses and self._running < self._width:
            key = next(iter(self._offered))
            self._started[key] = asyncio.create_task(self._offered.pop(key)())
            self._started[key].add_done_callback(self._ended)
            self._running += 1

    def _ended(self, _: object) -> None:
        self._running -= 1
        self._begin()

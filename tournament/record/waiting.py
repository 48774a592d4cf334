"""Says now and then which cells a run is waiting for, so that a slow one does not look hung."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import get_args

from forge.results import Way
from forge.seams import Place

_FIRST_PAUSE = 30.0
_LONGEST_PAUSE = 300.0
_MOST_NAMED = 5


class Waiting:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._places = Counter[Place]()
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def on(self, places: Sequence[Place]) -> Iterator[None]:
        if places and not self._places:
            self._schedule(0)
        self._places += Counter(places)
        try:
            yield
        finally:
            self._places -= Counter(places)
            if self._timer and not self._places:
                self._timer.cancel()

    def _schedule(self, waited: float) -> None:
        """The pauses grow, so that an hour's suite does not fill the screen."""
        pause = min(max(_FIRST_PAUSE, waited / 2), _LONGEST_PAUSE)
        self._timer = asyncio.get_running_loop().call_later(pause, self._say, waited + pause)

    def _say(self, waited: float) -> None:
        self._schedule(waited)
        self._tell(f"Still running after {waited:,.0f} s: {_describe(list(self._places))}")


def _describe(places: Sequence[Place]) -> str:
    work: dict[str, list[str]] = {}
    for place in places:
        if len(place) == 4 and place[0] in (*get_args(Way), "series"):
            work.setdefault(place[1], []).append(place[3] or "its control")
        elif place[0] == "load":
            work.setdefault("the set-up", []).append(place[1])
        else:
            work.setdefault("the search" if place[0] == "search" else "trials of checks", [])
    parts = [f"{what} on {_some(names, ', ')}" if names else what for what, names in work.items()]
    return _some(parts, "; ")


def _some(names: Sequence[str], between: str) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return between.join(names[:_MOST_NAMED]) + more

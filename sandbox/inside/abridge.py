"""Short pictures of values and calls, for the evidence of a failure."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from .errors import text_of
from .handles import Handle, no_questions

_MEMBERS = 6
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}", deque: "[]"}
_CHEAP = frozenset({type(None), bool, float})


def abridge(value: Any, depth: int = 3) -> str:
    """Never asks the candidate anything, and takes no longer for a large value."""
    kind: Any = type(value)
    if kind in _CHEAP:
        return repr(value)
    if isinstance(value, Handle):
        return f"<{value._remote_.label}>"
    if kind is int:
        return repr(value) if value.bit_length() < 200 else f"<int of {value.bit_length()} bits>"
    if kind in (str, bytes, bytearray):
        return repr(value) if len(value) <= 80 else f"{value[:60]!r}... ({len(value)} long)"
    if kind in _BRACKETS and value:
        opening, closing = _BRACKETS[kind][0], _BRACKETS[kind][1]
        if not depth:
            return f"{opening}...{closing}"
        first = list(itertools.islice(value.items() if kind is dict else value, _MEMBERS))
        shown = [
            ": ".join(abridge(part, depth - 1) for part in (each if kind is dict else [each]))
            for each in first
        ]
        more = f", ... ({len(value)} items)" if len(value) > _MEMBERS else ""
        comma = "," if kind is tuple and len(value) == 1 else ""
        return _cut(f"{opening}{', '.join(shown)}{more}{comma}{closing}", 240)
    if isinstance(value, BaseException):
        return _cut(f"{kind.__name__}: {text_of(value)}".removesuffix(": "), 240)
    if callable(value) and isinstance(getattr(value, "__name__", None), str):
        return f"<{value.__name__.strip('<>')}>"
    if (
        isinstance(value, Iterator)
        or kind.__repr__ is object.__repr__
        or kind.__name__ == "coroutine"
    ):
        return f"<{kind.__name__}>"
    try:
        with no_questions():
            return _cut(" ".join(repr(value).split()), 160)
    except Exception:
        return f"<{kind.__name__}>"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


class Glimpse:
    """The first items that an iterator gave, which is all that can be shown of it afterwards."""

    def __init__(self) -> None:
        self._first: list[str] = []
        self._count = 0

    def add(self, items: tuple[Any, ...]) -> None:
        self._first += map(abridge, items[: _MEMBERS - len(self._first)])
        self._count += len(items)

    def __str__(self) -> str:
        if not self._count:
            return "<iterator, not read>"
        more = f", ... ({self._count} read)" if self._count > len(self._first) else ""
        return f"iter([{', '.join(self._first)}{more}])"


class Call:
    def __init__(self, name: str, arguments: Iterable[tuple[str, str | Glimpse]]) -> None:
        """Each argument comes with its `keyword=`, or with nothing."""
        self._name, self._arguments = name, list(arguments)
        self.ending: tuple[str, str | Glimpse] = ("did not return", "")

    def __str__(self) -> str:
        shown = _cut(", ".join(f"{key}{picture}" for key, picture in self._arguments), 260)
        return f"{self._name}({shown}) {self.ending[0]} {self.ending[1]}".rstrip()

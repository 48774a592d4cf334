"""Reports which public attributes objects have, and treats those that not everyone's objects have.

A cell sees one candidate. So the host compares these reports, and asks for another run if need be.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zlib import crc32

from .masking import masked


class Attributes:
    def __init__(self) -> None:
        self.digests: dict[str, int] = {}
        """Of all the values of each attribute that is left out."""
        self._unshared: dict[str, dict[str, bool]] = {}
        self._known: set[tuple[str, ...]] = set()
        self._note: Callable[[str, Any, Any], None] | None = None

    def begin(self, unshared: list[Any], note: Callable[[str, Any, Any], None]) -> None:
        self._note = note
        for name, compared in unshared:
            owner, _, attribute = name.rpartition(".")
            self._unshared.setdefault(owner, {})[attribute] = compared

    def left_out(self, value: Any) -> list[str]:
        own = self._unshared.get(type(value).__name__, {})
        return [name for name, compared in own.items() if not compared]

    def note_private(self, value: Any, names: list[str]) -> None:
        """For an object that is compared by these, since it shows nothing else."""
        if self._note and (key := (type(value).__name__, *names)) not in self._known:
            self._known.add(key)
            self._note("attributes", type(value).__name__, [names, []])

    def to_show(self, value: Any, stored: dict[str, Any], show: Any) -> list[tuple[str, Any]]:
        """`stored` has the public attributes that the object itself holds."""
        kind = type(value)
        if self._note and (key := (kind.__name__, *stored)) not in self._known:
            self._known.add(key)
            with suppress(Exception):
                offered = [
                    a for a in dir(kind) if a[0] != "_" and not callable(getattr(kind, a, 0))
                ]
                self._note("attributes", kind.__name__, [list(stored), offered])
        for name, compared in self._unshared.get(kind.__name__, {}).items():
            stored.pop(name, None)
            with suppress(Exception):
                item, whole = getattr(value, name), f"{kind.__name__}.{name}"
                if compared:
                    stored[name] = item
                else:
                    text = masked(show(item), "").encode(errors="backslashreplace")
                    self.digests[whole] = crc32(text, self.digests.get(whole, 0))
        return sorted(stored.items(), key=lambda pair: pair[0])


ATTRIBUTES = Attributes()

"""Objects that are not plain data: which ones this side has lent, and which it holds."""

import json
import threading
import weakref
from collections import deque
from typing import Any, cast

from . import comparing, handles, outlines, subclasses
from .errors import Errors
from .frames import Broken, Forged
from .handles import Handle
from .immutables import Parts

_plain_default = json.JSONEncoder.default


def _as_json(encoder: json.JSONEncoder, value: Any) -> Any:
    """`json` goes by an object's real type, where other code asks `isinstance`."""
    if isinstance(value, dict):
        return dict(value.items())
    return list(value) if isinstance(value, list) else _plain_default(encoder, value)


class SharedObjects:
    is_check: bool

    def __init__(self) -> None:
        self.released: deque[tuple[int, int]] = deque()
        self.live_received = 0
        """How many objects have come that are iterators, or that had come before."""
        self.threaded = False
        self._lately_released: deque[Any] = deque(maxlen=256)
        self._lock = threading.RLock()
        self._exports: dict[int, list[Any]] = {}
        self._handles: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
        self._errors = Errors(with_traces=not self.is_check)
        self._copies = subclasses.Copies(trusted=not self.is_check)
        json.JSONEncoder.default = _as_json  # type: ignore[method-assign,assignment]

    def caught(self, cheat: str) -> None:
        """A guard has caught the other side cheating."""

    def may_swallow(self, error: AssertionError) -> bool:
        """Whether the other side's `__exit__` may put an end to this error."""
        return True

    def describe(self, value: Any) -> Parts:
        kind = type(value)
        if issubclass(kind, Handle):
            if value._remote_.peer is not self:
                raise ConnectionError(f"<{value._remote_.label}> was lost in box.crash()")
            return "yours", value._remote_.key
        if issubclass(kind, subclasses.Copy):
            lost = value._remote_.peer is not self
            return ("same", subclasses.plain(value)) if lost else subclasses.send_back(value)
        if issubclass(kind, BaseException):
            return self._errors.split(value)
        if issubclass(kind, type) and issubclass(value, BaseException):
            return self._errors.split_class(value)
        is_value = issubclass(kind, subclasses.BASES)
        parts = subclasses.split(value, self._export) if is_value else self._export(value)
        member = subclasses.library_member(value)
        return ("member", member, parts) if member else parts

    def revive(self, tag: str, parts: list[Any]) -> Any:
        match tag:
            case "mine":
                return self._note_live(self._handle(*parts), parts[3])
            case "yours":
                return self._lent(parts[0])
            case "hashed":
                parts[0]._remote_.hash = int(parts[1])
                return parts[0]
            case "subclass":
                kind, fields, own, value, original, member, agreeable = parts
                if agreeable:
                    self.caught(comparing.AGREEABLE)
                original = original and self._handle(*original)
                return self._copies.join(kind, fields, own, value, original, member)
            case "your tuple":
                return tuple.__new__(*parts)
            case "member":
                stand_in = self.revive(parts[1][0], list(parts[1][1:]))
                member = subclasses.find_member(*parts[0])
                return stand_in if member is None else member
        return self._errors.join(tag, parts)

    def has_lent(self, value: Any) -> bool:
        stateless = subclasses.is_stateless(value) and id(type(value)) in self._exports
        return stateless or id(value) in self._exports

    def release(self, releases: list[tuple[int, int]]) -> None:
        """Forget what the other side has dropped."""
        with self._lock:
            for key, count in releases:
                self._exports[key][1] -= count
                if self._exports[key][1] <= 0:
                    value = self._exports.pop(key)[0]
                    if self.threaded:
                        # One thread's news of a release may overtake another's last use of it.
                        self._lately_released.append(value)

    def take_releases(self) -> list[tuple[int, int]]:
        if not self.released:
            return []
        with self._lock:
            return [self.released.popleft() for _ in range(len(self.released))]

    def _lent(self, key: int) -> Any:
        with self._lock:
            if key in self._exports:
                return self._exports[key][0]
            for value in self._lately_released:
                if id(value) == key:
                    return value
        raise (Broken if self.threaded else Forged)("it named an object that it does not hold")

    def _export(self, value: Any) -> Parts:
        with self._lock:
            self._exports.setdefault(id(value), [value, 0])[1] += 1
        return "mine", id(value), *outlines.outline(value)

    def _handle(self, key: int, name: str, abilities: int, kind: str, fields: str | None) -> Handle:
        with self._lock:
            handle = self._handles.get(key)
            if handle is None:
                remote = handles.Remote(cast(handles.OtherSide, self), int(key), str(name)[:80])
                handle = handles.make(remote, abilities, kind, fields, not self.is_check)
                self._handles[key] = handle
            handle._remote_.received += 1
        return handle

    def _note_live(self, handle: Handle, kind: str) -> Handle:
        again = handle._remote_.received > 1 and kind not in ("Enum", "Flag")
        if not callable(handle) and (again or hasattr(type(handle), "__next__")):
            self.live_received += 1
        return handle

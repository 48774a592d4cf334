"""Stand-ins for objects that stay on the other side."""

import dataclasses
import functools
import threading
from collections import abc, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, Protocol

from . import comparing, limits
from .outlines import ABILITIES, ASYNC, KINDS, OWN_ITERATOR

_READABLE = (
    *("__name__", "__qualname__", "__doc__", "__version__", "__all__", "__annotations__"),
    *("__members__", "__dict__"),
)
_local = threading.local()


@contextmanager
def no_questions() -> Iterator[None]:
    """While a failure is described, `repr` and `str` must not run the other side's code."""
    before, _local.quiet = getattr(_local, "quiet", False), True
    try:
        yield
    finally:
        _local.quiet = before


def is_readable(name: str) -> bool:
    return not name.startswith("__") or name in _READABLE or name[2:-2] in ABILITIES


class OtherSide(Protocol):
    """What a handle needs of the link."""

    released: deque[tuple[int, int]]
    live_received: int

    def ask(self, verb: str, *operands: Any) -> Any: ...
    async def finish(self, handle: "Handle") -> Any: ...
    def may_swallow(self, error: AssertionError) -> bool: ...


class Remote:
    """What a handle knows. It is kept apart so that no name of ours hides an attribute."""

    def __init__(self, peer: OtherSide, key: int, name: str) -> None:
        self.peer, self.key, self.name = peer, key, name
        self.label = name
        self.received = 0
        self.methods: dict[str, Any] = {}
        self.ahead: deque[Any] = deque()
        self.ending: BaseException | None = None
        self.pulled = 0
        self.one_by_one = False
        self.wanted_whole = False
        self.hash: int | None = None
        self.timed = False
        """A timed call made it, so reading it may be work that the call deferred."""

    def __del__(self) -> None:
        self.peer.released.append((self.key, self.received))


class Handle:
    """To the check, a candidate's object. It cannot vouch for itself."""

    __slots__ = ("__weakref__", "_remote_")
    _remote_: Remote

    def __getattr__(self, name: str) -> Any:
        if not is_readable(name):
            raise AttributeError(name)
        remote = self._remote_
        if name in ("__name__", "__qualname__") and callable(self):
            return remote.name
        if name in remote.methods:
            return remote.methods[name]
        value, lasting = remote.peer.ask("get", self, name)
        if isinstance(value, Handle) and callable(value):
            value._remote_.label = f"{remote.label}.{name}".removeprefix("candidate.")
            if lasting:
                remote.methods[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._remote_.methods.pop(name, None)
        self._remote_.peer.ask("set", self, name, value)

    def __delattr__(self, name: str) -> None:
        self._remote_.methods.pop(name, None)
        self._remote_.peer.ask("delete", self, name)

    def __dir__(self) -> list[str]:
        return list(self._remote_.peer.ask("special", self, "dir", ()))

    def __copy__(self) -> Any:
        return self if callable(self) else self._remote_.peer.ask("special", self, "copy", ())

    def __deepcopy__(self, memo: Any) -> Any:
        return self if callable(self) else self._remote_.peer.ask("special", self, "deepcopy", ())

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        name = self._remote_.label
        raise TypeError(limits.refusal(f"<{name}> stays on the other side, and cannot be pickled"))


def _forward(name: str) -> Callable[..., Any]:
    def forward(self: Handle, *arguments: Any) -> Any:
        return self._remote_.peer.ask("special", self, name, arguments)

    return forward


def _text(name: str) -> Callable[..., Any]:
    def text(self: Any, *arguments: Any) -> Any:
        if not getattr(_local, "quiet", False):
            return self._remote_.peer.ask("special", self, name, arguments)
        copied = getattr(type(self), "_plain_", None)
        return repr(copied(self)) if copied else f"<{self._remote_.label}>"

    return text


def _hash(self: Any) -> int:
    known = self._remote_.hash if isinstance(self, Handle) else None
    return int(self._remote_.peer.ask("special", self, "hash", ())) if known is None else known


def _call(self: Handle, /, *arguments: Any, **keywords: Any) -> Any:
    return self._remote_.peer.ask("call", self, arguments, tuple(keywords.items()))


def _next(self: Handle) -> Any:
    remote = self._remote_
    while not remote.ahead:
        if (ending := remote.ending) is not None:
            remote.ending = None
            raise ending
        # Exactly lazy at first. A round trip for each of a million items would take too long.
        exact = remote.pulled < 2000 or remote.one_by_one
        count, before = 1 if exact else min(remote.pulled // 16, 4096), remote.peer.live_received
        items, remote.ending = remote.peer.ask("pull", self, 4096 if remote.wanted_whole else count)
        # An item such as a group of `groupby` is good only until the next is taken.
        remote.one_by_one = remote.one_by_one or remote.peer.live_received > before
        remote.pulled += len(items)
        remote.ahead.extend(items)
    return remote.ahead.popleft()


def _length_hint(self: Handle) -> Any:
    """`list` and `sorted` ask this before they read to the end, so batches will do no harm."""
    self._remote_.wanted_whole = True
    return NotImplemented


def _await(self: Handle) -> Generator[Any, None, Any]:
    return self._remote_.peer.finish(self).__await__()


def _swallows(self: Handle, answer: Any, error: BaseException | None) -> bool:
    if answer is True and isinstance(error, AssertionError):
        return self._remote_.peer.may_swallow(error)
    return answer is True


def _exit(self: Handle, kind: Any, error: Any, _: Any) -> bool:
    answer = self._remote_.peer.ask("special", self, "exit", (kind, error, None))
    return _swallows(self, answer, error)


async def _aexit(self: Handle, kind: Any, error: Any, _: Any) -> bool:
    answer = await self._remote_.peer.ask("special", self, "aexit", (kind, error, None))
    return _swallows(self, answer, error)


async def _any_coroutine(*args: Any, **kwargs: Any) -> None:
    """Lends its code object to the handles of async functions."""


_OWN: dict[str, Callable[..., Any]] = {
    "call": _call,
    "next": _next,
    "await": _await,
    "exit": _exit,
    "aexit": _aexit,
    "hash": _hash,
    **{name: _text(name) for name in ("str", "repr", "format")},
}


def method(name: str, trusted: bool) -> Callable[..., Any]:
    """A `trusted` object is the check's, and may answer comparisons itself."""
    guarded = None if trusted else comparing.GUARDED.get(name)
    return guarded or _OWN.get(name) or _forward(name)


def _dataclass_of(self: Handle) -> type:
    """What `dataclasses.replace` calls to make another."""

    def new(_: type, /, *arguments: Any, **keywords: Any) -> Any:
        return self._remote_.peer.ask("special", self, "new", (arguments, tuple(keywords.items())))

    return type(type(self).__name__, (type(self),), {"__slots__": (), "__new__": new})


@functools.lru_cache(1024)
def _shape(name: str, abilities: int, kind: str, fields: str | None, trusted: bool) -> type[Handle]:
    names = [each for bit, each in enumerate(ABILITIES) if abilities >> bit & 1]
    body: dict[str, Any] = {"__slots__": (), "__module__": limits.HANDLE_MODULE}
    body |= {f"__{each}__": method(each, trusted) for each in (*names, "str", "repr", "format")}
    if abilities & ASYNC:
        # Enough of a function for `iscoroutinefunction`, by which much code decides to await.
        body |= {"__code__": _any_coroutine.__code__, "__defaults__": None, "__kwdefaults__": None}
    if fields is not None:
        model = dataclasses.make_dataclass("Model", fields.split(), init=False, eq=False)
        body["__dataclass_fields__"] = vars(model)["__dataclass_fields__"]
        body["__class__"] = property(_dataclass_of)
    if kind:
        body["__class__"] = property(lambda _: KINDS[kind])
    if "next" in names:
        body["__length_hint__"] = _length_hint
    if abilities & OWN_ITERATOR:
        body["__iter__"] = lambda self: self
    if kind == "Match":
        # Or Python would iterate by indexing it, as it does not a real match.
        body["__iter__"] = None
    shape = type(name, (Handle,), body)
    for pattern in (abc.Mapping, abc.Sequence):
        if kind and issubclass(KINDS[kind], pattern):
            pattern.register(shape)
    return shape


def make(remote: Remote, abilities: int, kind: str, fields: str | None, trusted: bool) -> Handle:
    name = "Handle" if abilities & 1 else remote.name
    handle = object.__new__(_shape(name, abilities, kind, fields, trusted))
    object.__setattr__(handle, "_remote_", remote)
    return handle

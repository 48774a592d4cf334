"""Stand-ins for objects that stay on the other side."""

import functools
import inspect
from collections import deque
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from .peer import Peer

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
OPERATORS = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "and", "or", "xor")
SPECIALS = (
    *("call", "iter", "next", "reversed", "len", "contains", "getitem", "setitem", "delitem"),
    *("enter", "exit", "await", "aiter", "anext", "aenter", "aexit", "instancecheck"),
    *("int", "float", "bytes", "fspath", "neg", *OPERATORS),
)
"""A handle has each of these only if its object does, so `callable()` and the like are right."""

_ASYNC = 1 << len(SPECIALS)
_READABLE = ("__name__", "__qualname__", "__doc__", "__version__", "__all__", "__annotations__")
_ADVICE = (
    "{} is an object that stays with the candidate, so {} is not the candidate's to answer. "
    "Test its attributes or plain data made from it, such as list(x), or use `is`."
)


class Remote:
    """What a handle knows. It is kept apart so that no name of ours hides an attribute."""

    def __init__(self, peer: "Peer", key: int, name: str) -> None:
        self.peer, self.key, self.name = peer, key, name
        self.label = name
        self.received = 0
        self.methods: dict[str, Any] = {}
        self.ahead: deque[Any] = deque()
        self.ending: BaseException | None = None
        self.pulled = 0

    def __del__(self) -> None:
        self.peer.released.append((self.key, self.received))


class Handle:
    """To the check, a candidate's object. It cannot vouch for itself."""

    __slots__ = ("__weakref__", "_remote_")
    _remote_: Remote

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in _READABLE and name[2:-2] not in SPECIALS:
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

    def __repr__(self) -> str:
        return f"<{self._remote_.label}>"

    def __str__(self) -> str:
        return str(self._remote_.peer.ask("special", self, "str", ()))

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise TypeError(f"{self!r} stays on the other side, and cannot be copied or pickled")

    def __hash__(self) -> int:
        return id(self) >> 4


def _refusal(what: str) -> Callable[..., NoReturn]:
    def refuse(self: Handle, *_: Any) -> NoReturn:
        raise TypeError(_ADVICE.format(repr(self), what))

    return refuse


def _forward(name: str) -> Callable[..., Any]:
    def forward(self: Handle, *arguments: Any) -> Any:
        return self._remote_.peer.ask("special", self, name, arguments)

    return forward


def _operator(name: str) -> Callable[..., Any]:
    def operate(self: Handle, other: Any) -> Any:
        # `abs(result - expected) < tolerance` would let the candidate answer 0 to anything.
        if not isinstance(other, Handle):
            _refusal("arithmetic with plain data")(self)
        return self._remote_.peer.ask("special", self, name, (other,))

    return operate


def _call(self: Handle, /, *arguments: Any, **keywords: Any) -> Any:
    return self._remote_.peer.ask("call", self, arguments, tuple(keywords.items()))


def _next(self: Handle) -> Any:
    remote = self._remote_
    while not remote.ahead:
        if (ending := remote.ending) is not None:
            remote.ending = None
            raise ending
        # Exactly lazy at first. A round trip for each of a million items would take too long.
        count = 1 if remote.pulled < 2000 else min(remote.pulled // 16, 4096)
        items, remote.ending = remote.peer.ask("pull", self, count)
        remote.pulled += len(items)
        remote.ahead.extend(items)
    return remote.ahead.popleft()


def _await(self: Handle) -> Generator[Any, None, Any]:
    return self._remote_.peer.finish(self).__await__()


def _exit(self: Handle, kind: Any, error: Any, _: Any) -> bool:
    swallowed = self._remote_.peer.ask("special", self, "exit", (kind, error, None))
    return swallowed is True and not isinstance(error, AssertionError)


async def _aexit(self: Handle, kind: Any, error: Any, _: Any) -> bool:
    swallowed = await self._remote_.peer.ask("special", self, "aexit", (kind, error, None))
    return swallowed is True and not isinstance(error, AssertionError)


async def _any_coroutine(*args: Any, **kwargs: Any) -> None:
    """Lends its code object to the handles of async functions."""


_OWN: dict[str, Callable[..., Any]] = {
    "call": _call,
    "next": _next,
    "await": _await,
    "exit": _exit,
    "aexit": _aexit,
}


@functools.lru_cache(1024)
def _shape(specials: int, trusted: bool) -> type[Handle]:
    names = [name for bit, name in enumerate(SPECIALS) if specials >> bit & 1]
    body: dict[str, Any] = {name: _OWN.get(name) or _forward(name) for name in names}
    if not trusted:
        body |= {name: _operator(name) for name in OPERATORS if name in body}
        body |= {name: _refusal("a comparison") for name in COMPARISONS}
        body |= {"bool": _refusal("its truth"), "hash": Handle.__hash__}
    elif "call" not in body:
        body |= {name: _forward(name) for name in (*COMPARISONS, "bool", "hash")}
    methods = {f"__{name}__": method for name, method in body.items()}
    if specials & _ASYNC:
        # Enough of a function for `iscoroutinefunction`, by which much code decides to await.
        methods |= {
            "__code__": _any_coroutine.__code__,
            "__defaults__": None,
            "__kwdefaults__": None,
        }
    return type("Handle", (Handle,), {"__slots__": (), **methods})


@functools.lru_cache(1024)
def _specials_of(kind: type) -> int:
    def has(name: str) -> bool:
        return any(vars(base).get(f"__{name}__") is not None for base in kind.__mro__)

    return sum(1 << bit for bit, name in enumerate(SPECIALS) if has(name))


def sketch(value: Any) -> tuple[str, int]:
    """The name and the abilities from which the other side makes a handle."""
    kind: type = type(value)
    if not callable(value):
        return kind.__name__, _specials_of(kind)
    named = inspect.isroutine(value) or isinstance(value, type)
    is_async = _ASYNC if inspect.iscoroutinefunction(value) else 0
    return str(getattr(value if named else kind, "__name__", "")), _specials_of(kind) | is_async


def make(remote: Remote, specials: int, trusted: bool) -> Handle:
    """A `trusted` object is the check's, and may answer comparisons itself."""
    handle = object.__new__(_shape(specials, trusted))
    object.__setattr__(handle, "_remote_", remote)
    return handle

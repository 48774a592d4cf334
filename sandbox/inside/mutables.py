"""Containers that can change: how to make one empty, read it, refill it, and notice a change."""

import io
import operator
import sys
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

_MAPPINGS = (dict, OrderedDict, defaultdict, Counter)
_BUFFERS = (bytearray, array)
TYPES = frozenset({list, set, deque, *_MAPPINGS, *_BUFFERS})
STREAMS = (io.BytesIO, io.StringIO)


def _empty_array(descriptor: Any, shape: tuple[int, ...]) -> Any:
    numpy = __import__("numpy")
    fields = descriptor if isinstance(descriptor, str) else list(descriptor)
    return numpy.zeros(shape, numpy.lib.format.descr_to_dtype(fields))


EMPTY: dict[str, Callable[..., Any]] = {
    **{
        kind.__name__: kind for kind in (list, set, dict, OrderedDict, Counter, bytearray, *STREAMS)
    },
    "defaultdict": defaultdict,
    "deque": lambda most: deque(maxlen=most),
    "array": lambda code: array(code),
    "ndarray": _empty_array,
}


def is_array(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) is getattr(numpy, "ndarray", None)


def is_unread(stream: Any) -> bool:
    """Whether an in-memory file is plainly there to be read, and not to be written."""
    return not stream.closed and stream.tell() == 0 and bool(stream.getvalue())


def _is_buffer(value: Any) -> bool:
    return type(value) in _BUFFERS or (type(value) not in TYPES and not value.dtype.hasobject)


def blank(value: Any) -> tuple[Any, ...]:
    """A key of `EMPTY`, and its arguments."""
    kind = type(value)
    if kind is defaultdict:
        return "defaultdict", value.default_factory
    if kind is deque:
        return "deque", value.maxlen
    if kind is array:
        return "array", value.typecode
    if kind in TYPES or kind in STREAMS:
        return (kind.__name__,)
    dtype = value.dtype
    plain = "|O" if dtype.hasobject else tuple(dtype.descr) if dtype.names else dtype.str
    return "ndarray", plain, value.shape


def contents(value: Any) -> Any:
    """Bytes, or a list of the members; for a mapping, its keys and then its values."""
    if type(value) in _MAPPINGS:
        return [*value, *value.values()]
    if type(value) in STREAMS:
        return [] if value.closed else list(value.__getstate__()[:-1])
    if _is_buffer(value):
        return bytes(value) if type(value) is bytearray else value.tobytes()
    return list(value) if type(value) in TYPES else value.ravel().tolist()


def refill(value: Any, members: Any) -> None:
    kind = type(value)
    if kind in (list, bytearray):
        value[:] = members
    elif kind in _MAPPINGS:
        half = len(members) // 2
        value.clear()
        pairs = zip(members[:half], members[half:], strict=True)
        (dict.update if kind is Counter else kind.update)(value, pairs)
    elif kind in (set, deque):
        value.clear()
        (value.update if kind is set else value.extend)(members)
    elif kind in STREAMS:
        value.__setstate__((*members, None)) if members else value.close()
    elif kind is array:
        value[:] = array(value.typecode, members)
    elif value.dtype.hasobject:
        for place, member in zip(sys.modules["numpy"].ndindex(value.shape), members, strict=True):
            value[place] = member
    elif value.nbytes:
        value[...] = sys.modules["numpy"].frombuffer(members, value.dtype).reshape(value.shape)


def snapshot(value: Any) -> Any:
    held = contents(value)
    return (len(held), hash(held)) if type(held) is bytes else held


def changed(value: Any, before: Any) -> bool:
    now = snapshot(value)
    if type(now) is tuple:
        return bool(now != before)
    # By identity, since 1 == 1.0 == True, and since no foreign `==` should run here.
    return len(now) != len(before) or not all(map(operator.is_, now, before))

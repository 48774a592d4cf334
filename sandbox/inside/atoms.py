"""Immutable values as a tag and plain parts, and back. No part is ever run or imported."""

import datetime as dt
import functools
import sys
from collections import namedtuple
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath, PurePosixPath
from types import MappingProxyType
from typing import Any

Parts = tuple[Any, ...]

_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(bool, int, float, complex, str, bytes, bytearray, list, tuple, dict, set, frozenset),
        *(object, Decimal, Fraction, dt.date, dt.time, dt.datetime, dt.timedelta),
    )
}


def _zone(value: dt.datetime | dt.time) -> Any:
    zone = value.tzinfo
    if zone is None or type(zone) is dt.timezone or type(zone).__name__ == "ZoneInfo":
        return zone
    offset = value.utcoffset()
    return None if offset is None else dt.timezone(offset)


def _clock(value: dt.datetime | dt.time) -> Parts:
    return value.hour, value.minute, value.second, value.microsecond, _zone(value), value.fold


_SPLIT: dict[type, Callable[[Any], Parts]] = {
    complex: lambda v: ("complex", v.real, v.imag),
    Decimal: lambda v: ("decimal", Decimal.__str__(v)),
    Fraction: lambda v: ("fraction", v.numerator, v.denominator),
    dt.datetime: lambda v: ("datetime", v.year, v.month, v.day, *_clock(v)),
    dt.date: lambda v: ("date", v.year, v.month, v.day),
    dt.time: lambda v: ("time", *_clock(v)),
    dt.timedelta: lambda v: ("timedelta", v.days, v.seconds, v.microseconds),
    dt.timezone: lambda v: ("timezone", *v.__getinitargs__()),
    range: lambda v: ("range", v.start, v.stop, v.step),
    slice: lambda v: ("slice", v.start, v.stop, v.step),
    frozenset: lambda v: ("frozenset", tuple(frozenset.__iter__(v))),
    memoryview: lambda v: ("memoryview", v.tobytes()),
    PosixPath: lambda v: ("path", str(v)),
    PurePosixPath: lambda v: ("pure path", str(v)),
    MappingProxyType: lambda v: ("mapping", tuple(v.items())),
    type({}.keys()): lambda v: ("keys", tuple(v)),
    type({}.values()): lambda v: ("values", tuple(v)),
    type({}.items()): lambda v: ("items", tuple(v)),
    type(...): lambda v: ("ellipsis",),
    # Subclasses of these cross as the plain value, and leave their own `==` behind.
    int: lambda v: ("same", int.__add__(v, 0)),
    float: lambda v: ("same", float.__mul__(v, 1.0)),
    str: lambda v: ("same", str.__getitem__(v, slice(None))),
    bytes: lambda v: ("same", bytes.__getitem__(v, slice(None))),
}


@functools.lru_cache(256)
def _named(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name if name.isidentifier() else "Record", fields, rename=True)


def _zone_info(key: str) -> Any:
    from zoneinfo import ZoneInfo

    return ZoneInfo(key)


def _uuid(number: int) -> Any:
    from uuid import UUID

    return UUID(int=number)


def _numpy_scalar(dtype: str, data: bytes) -> Any:
    return __import__("numpy").frombuffer(data, dtype)[0]


JOIN: dict[str, Callable[..., Any]] = {
    "same": lambda value: value,
    "int": lambda digits: int(digits, 16),
    "complex": complex,
    "decimal": Decimal,
    "fraction": Fraction,
    "datetime": lambda *parts: dt.datetime(*parts[:-1], fold=parts[-1]),
    "date": dt.date,
    "time": lambda *parts: dt.time(*parts[:-1], fold=parts[-1]),
    "timedelta": dt.timedelta,
    "timezone": dt.timezone,
    "zone": _zone_info,
    "uuid": _uuid,
    "range": range,
    "slice": slice,
    "frozenset": frozenset,
    "memoryview": memoryview,
    "path": PosixPath,
    "pure path": PurePosixPath,
    "mapping": lambda items: MappingProxyType(dict(items)),
    "keys": lambda keys: dict.fromkeys(keys).keys(),
    "values": lambda values: dict(enumerate(values)).values(),
    "items": lambda items: dict(items).items(),
    "ellipsis": lambda: ...,
    "named": lambda name, fields, values: _named(name, fields)(*values),
    "type": _TYPES.__getitem__,
    "iterator": iter,
    "numpy": _numpy_scalar,
}


def split(value: Any) -> Parts | None:
    """None if the value is not one of these."""
    kind = type(value)
    if kind is type and value in _TYPES.values():
        return "type", value.__name__
    if (numpy := sys.modules.get("numpy")) and issubclass(kind, getattr(numpy, "generic", ())):
        plain = value.item()
        exotic = isinstance(plain, numpy.generic) or value.dtype.kind in "mM"
        return ("numpy", value.dtype.str, value.tobytes()) if exotic else ("same", plain)
    if issubclass(kind, tuple):
        values = tuple(tuple.__iter__(value))
        fields = getattr(kind, "_fields", None)
        named = type(fields) is tuple and len(fields) == len(values)
        return ("named", kind.__name__, fields, values) if named else ("same", values)
    for base in kind.__mro__:
        if base in _SPLIT:
            return _SPLIT[base](value)
    if (kind.__module__, kind.__name__) == ("zoneinfo", "ZoneInfo"):
        return "zone", value.key
    if (kind.__module__, kind.__name__) == ("uuid", "UUID"):
        return "uuid", value.int
    return None

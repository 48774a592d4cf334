"""Immutable values as a tag and plain parts, and back. No part is ever run or imported."""

import datetime as dt
import math
import operator
import re
import sys
import time
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from pathlib import PosixPath, PurePosixPath, PureWindowsPath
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
_FUNCTIONS: dict[str, Any] = {
    f"{each.__module__}.{each.__name__}": each
    for each in (
        *(abs, all, any, chr, divmod, len, max, min, ord, pow, round, sorted, sum),
        *(operator.add, operator.sub, operator.mul, operator.neg, operator.lt, operator.gt),
        *(each for each in vars(math).values() if type(each) is type(abs)),
    )
}
"""Functions that are the same on both sides, and can reach nothing."""
_ADDRESSES = [f"IPv{n}{kind}" for n in (4, 6) for kind in ("Address", "Network", "Interface")]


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
    memoryview: lambda v: ("memoryview", v.tobytes()),
    PosixPath: lambda v: ("path", str(v)),
    PurePosixPath: lambda v: ("pure path", str(v)),
    PureWindowsPath: lambda v: ("windows path", str(v)),
    re.Pattern: lambda v: ("pattern", v.pattern, v.flags),
    time.struct_time: lambda v: ("struct time", (*v, v.tm_zone, v.tm_gmtoff)),
    type(NotImplemented): lambda v: ("not implemented",),
    MappingProxyType: lambda v: ("mapping", tuple(v.items())),
    type({}.keys()): lambda v: ("keys", tuple(v)),
    type({}.values()): lambda v: ("values", tuple(v)),
    type({}.items()): lambda v: ("items", tuple(v)),
    type(...): lambda v: ("ellipsis",),
}


def _address(kind: str, text: str) -> Any:
    import ipaddress

    return getattr(ipaddress, _ADDRESSES[_ADDRESSES.index(kind)])(text)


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
    "not implemented": lambda: NotImplemented,
    "windows path": PureWindowsPath,
    "pattern": re.compile,
    "struct time": time.struct_time,
    "address": _address,
    "function": _FUNCTIONS.__getitem__,
    "type": _TYPES.__getitem__,
    "iterator": iter,
    "numpy": _numpy_scalar,
}


def split(value: Any) -> Parts | None:
    """None if the value is not one of these."""
    kind: Any = type(value)
    if kind is type and any(value is each for each in _TYPES.values()):
        return "type", value.__name__
    if (numpy := sys.modules.get("numpy")) and issubclass(kind, getattr(numpy, "generic", ())):
        if value.dtype.kind in "OSUV":
            return "same", value.item()
        return "numpy", value.dtype.str, value.tobytes()
    if (
        kind is type(abs)
        and _FUNCTIONS.get(name := f"{value.__module__}.{value.__name__}") is value
    ):
        return "function", name
    if kind.__module__ == "ipaddress" and kind.__name__ in _ADDRESSES:
        return "address", kind.__name__, str(value)
    for base in kind.__mro__:
        if base in _SPLIT:
            return _SPLIT[base](value)
    if (kind.__module__, kind.__name__) == ("zoneinfo", "ZoneInfo") and value.key:
        return "zone", value.key
    if (kind.__module__, kind.__name__) == ("uuid", "UUID"):
        return "uuid", value.int
    return None

"""Copies numpy's plain data between cells. A view comes back as the same view of the same copy.

It never imports numpy for a check that has not.
"""

import sys
from typing import Any

from .purity import Impure

_NUMBERS = "biufc"


def is_array(value: Any) -> bool:
    return type(value) is getattr(sys.modules.get("numpy"), "ndarray", None)


def owner(array: Any) -> Any:
    """The object whose memory the array uses."""
    while is_array(array) and array.base is not None:
        array = array.base
    return array


def bit_generator(value: Any) -> Any:
    """What holds the state of a generator such as `default_rng` makes, or else None."""
    module = sys.modules.get("numpy.random")
    if module and type(value) is module.Generator and type(value.bit_generator) is module.PCG64:
        return value.bit_generator
    return None


def reduce(value: Any) -> tuple[Any, tuple[Any, ...]]:
    """How pickle can rebuild an array or a numpy number. Raises `Impure` for anything else."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.number | numpy.bool_) and type(value) is value.dtype.type:
        return _number, (_name(value.dtype), value.tobytes())
    if not (is_array(value) and value.flags.writeable and is_array(whole := owner(value))):
        raise Impure
    if whole is not value:
        offset = _address(value) - _address(whole) if value.size else 0
        return _view, (value.shape, _name(value.dtype), whole, offset, value.strides)
    if not (value.flags.owndata and value.flags.forc):
        raise Impure
    order = "C" if value.flags.c_contiguous else "F"
    return _array, (value.shape, _name(value.dtype), order, value.tobytes(order))


def _name(dtype: Any) -> str:
    if dtype.kind not in f"{_NUMBERS}SU" or dtype.metadata or dtype.names or not dtype.itemsize:
        raise Impure
    # Only the letter tells `long` from `longlong`.
    return str(dtype.char if dtype.kind in _NUMBERS and dtype.isnative else dtype.str)


def _address(array: Any) -> int:
    return int(array.__array_interface__["data"][0])


def _number(dtype: str, data: bytes) -> Any:
    return sys.modules["numpy"].frombuffer(data, dtype)[0]


def _array(shape: tuple[int, ...], dtype: str, order: str, data: bytes) -> Any:
    return sys.modules["numpy"].ndarray(shape, dtype, data, order=order).copy(order)


def _view(*layout: Any) -> Any:
    return sys.modules["numpy"].ndarray(*layout)


REBUILDERS = (_number, _array, _view)

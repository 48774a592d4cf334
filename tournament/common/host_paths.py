"""A record knows a base or a data file only by its hash. This puts the path back."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from sandbox.files import File, HostPath

T = TypeVar("T")


def located(value: T, paths: Mapping[str, str]) -> T:
    """`value`, with a path in each `HostPath` within it whose hash is a key of `paths`."""
    return cast(T, _located(value, paths)) if paths else value


def _located(value: Any, paths: Mapping[str, str]) -> Any:
    if isinstance(value, HostPath):
        return value.model_copy(update={"path": paths.get(value.sha256, value.path)})
    if isinstance(value, BaseModel) and not isinstance(value, File):
        return value.model_copy(update={name: _located(one, paths) for name, one in value})
    if isinstance(value, dict):
        return {key: _located(one, paths) for key, one in value.items()}
    if isinstance(value, tuple | list):
        make = getattr(value, "_make", type(value))  # A named tuple takes no iterable.
        return make(_located(one, paths) for one in value)
    return value

"""The base of the types that are stored or printed as JSON."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field

T = TypeVar("T")


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


def omitted(default: T) -> T:
    """A field that JSON leaves out while it has its default, so that older hashes stay the same."""
    return Field(default, exclude_if=lambda value: value == default)

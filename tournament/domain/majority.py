"""The one rule for a simple majority, among answers, readers or rival solutions."""

from collections.abc import Mapping
from fractions import Fraction
from typing import TypeVar

T = TypeVar("T")


def majority_of(votes: Mapping[T, int | Fraction], out_of: int | None = None) -> T | None:
    """The choice with more than half of `out_of`, which by default is all the votes given."""
    total = sum(votes.values()) if out_of is None else out_of
    return next((choice for choice, count in votes.items() if 2 * count > total), None)

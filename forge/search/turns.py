"""Takes from several sources in turn, so that a limit on the total leaves each its share."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T")


def in_turns(each: Iterable[Iterable[T]]) -> Iterator[T]:
    return (one for row in zip_longest(*each) for one in row if one is not None)

"""One candidate's samples, and what they say on their own."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from statistics import median
from typing import Self

from forge.criteria import Check
from forge.measures import Reading
from sandbox.jobs import Outcome

FEWEST = 7
"""Fewer samples prove nothing, even if they agree: a two-valued candidate's often do."""
GLANCE = 3
"""Enough times to report, when the verdict does not depend on them."""
TINY = 1e-100
"""Stands in for 0, which has no ratio to anything."""


@dataclass(frozen=True)
class Series:
    check: Check
    values: Mapping[int, float]
    """Of the samples that passed, by turn."""
    overhead: float

    @classmethod
    def of(cls, check: Check, samples: Sequence[Outcome]) -> Self | None:
        """None if too few passed."""
        passed = {turn: one for turn, one in enumerate(samples) if one.kind == "passed"}
        glance = check.measure == "time" and len(passed) == len(samples) >= GLANCE
        if not glance and (len(passed) < FEWEST or 2 * len(passed) <= len(samples)):
            return None
        values = {turn: one.value or 0 for turn, one in passed.items()}
        return cls(check, values, median(one.overhead for one in passed.values()))

    @cached_property
    def steady(self) -> bool:
        """Whether the samples agree as closely as the meter can tell. Times never count as such."""
        spread = max(self.values.values()) - min(self.values.values())
        return self.check.measure != "time" and spread <= self.overhead

    @cached_property
    def sizes(self) -> dict[int, float]:
        """The values as they are compared. The meter cannot see below its overhead."""
        return {turn: max(value, self.overhead, TINY) for turn, value in self.values.items()}

    @cached_property
    def costs(self) -> dict[int, float]:
        return {turn: cost(self.check, size) for turn, size in self.sizes.items()}

    def reading(self) -> Reading:
        """The median, and a 95% interval from order statistics, which assumes no distribution.

        A busy machine only ever adds time and memory, so theirs reaches down to the least sample.
        """
        values, count = sorted(self.values.values()), len(self.values)
        outside = _outside(count)
        least = values[outside if self.check.measure == "value" else 0]
        return Reading(
            value=max(median(values), self.overhead),
            low=max(least - self.overhead, 0),
            high=max(values[-1 - outside], self.overhead),
            samples=count,
        )


@cache
def _outside(count: int) -> int:
    """How many samples lie beyond each end of the median's interval: a binomial tail of 1 in 40."""
    tails = accumulate(math.comb(count, below) for below in range(count))
    return max(sum(40 * tail <= 2**count for tail in tails) - 1, 0)


def cost(check: Check, value: float) -> float:
    """A value on a logarithmic scale on which less is better, so that ratios are differences."""
    return math.log(max(value, TINY)) * (1 if check.goal == "min" else -1)

"""How far one candidate is ahead of another, from the turns in which both were sampled."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from statistics import NormalDist
from typing import TYPE_CHECKING

from forge.measuring.series import FEWEST, Series, cost

if TYPE_CHECKING:
    import numpy as np

    Sorted = np.typing.NDArray[np.float64]

LOOKS = (FEWEST, 10, 15, 24, 40, 70, 120, 200)
"""The numbers of turns after which the samples are judged. Each is a chance to be fooled."""
_FALSE_LEAD = 0.005
"""The chance that a candidate is shown ahead of one equal rival, at any look."""
_FALSE_DROP = 0.02
"""The chance that any of a candidate's equal rivals is shown ahead of it, at any look."""
_LIKELY = 0.05
_TURNS_PER_STALL = 32


@dataclass(frozen=True)
class Lead:
    """Logarithms of ratios: 0 is level, and 0.69 is twice as good."""

    typical: float = 0
    """The estimate."""
    possible: float = math.inf
    """The most that it is likely to be in a typical run."""
    significant: float = -math.inf
    """What chance cannot explain, in a typical run or else in the best ones."""
    proven: float = -math.inf
    """As much of that as holds in a typical run, in the best ones and on average."""


Leads = Mapping[tuple[str, str], Lead]
"""Of the first over the second."""


def all_leads(field: Mapping[str, Series], entrants: int) -> Leads:
    """`entrants` counts all who were sampled, since each had a chance of a lucky lead."""
    tests = 2 * len(LOOKS)
    risk = min(_FALSE_LEAD, _FALSE_DROP / max(entrants - 1, 1)) / tests
    leads = {(name, name): Lead(0, 0, 0, 0) for name in field}
    for a, b in combinations(field, 2):
        leads[a, b], leads[b, a] = _each_way(field[a], field[b], risk)
    return leads


def _each_way(a: Series, b: Series, risk: float) -> tuple[Lead, Lead]:
    import numpy as np

    turns = [turn for turn in a.values if turn in b.values]
    if not turns:
        return Lead(), Lead()
    mine, theirs = (np.array([one.costs[turn] for turn in turns]) for one in (a, b))
    gaps = theirs - mine
    means = np.sort(np.add.outer(gaps, gaps)[np.tri(len(turns), dtype=bool)]) / 2
    mine, theirs, steady = np.sort(mine), np.sort(theirs), a.steady and b.steady
    on_average = _average(b, turns) - _average(a, turns)
    return (
        _lead(mine, theirs, means, on_average, steady, risk),
        _lead(theirs, mine, -means[::-1], -on_average, steady, risk),
    )


def _lead(
    mine: "Sorted", theirs: "Sorted", means: "Sorted", on_average: float, steady: bool, risk: float
) -> Lead:
    """`means` are of every two turns' gaps: their median is the Hodges-Lehmann estimate."""
    count = len(mine)
    typical = float(means[len(means) // 2] + means[(len(means) - 1) // 2]) / 2
    if count < FEWEST:
        return Lead(typical)

    significant = -math.inf
    if (rank := _signed_rank(count, risk)) >= 0:
        significant = float(means[rank])
    if streak := count if steady else _streak(count, risk):
        significant = max(significant, float(theirs[0] - mine[streak - 1]))

    likely = _signed_rank(count, _LIKELY)
    at_best = float(theirs[count // 10] - mine[count // 10])
    proven = min(significant, float(means[likely]), at_best, on_average)
    return Lead(typical, float(means[-1 - likely]), significant, proven)


@cache
def _signed_rank(count: int, risk: float) -> int:
    """Wilcoxon's critical value, or less than 0. In the far tail the normal curve is cautious."""
    spread = math.sqrt(count * (count + 1) * (2 * count + 1) / 24)
    return math.floor(round(count * (count + 1) / 4 + NormalDist().inv_cdf(risk) * spread - 0.5, 6))


@cache
def _streak(count: int, risk: float) -> int | None:
    """How many of the best samples of two equals are too many to be all from the first."""
    lengths = range(1, count + 1)
    return next((n for n in lengths if math.comb(count, n) / math.comb(2 * count, n) <= risk), None)


def _average(series: Series, turns: Sequence[int]) -> float:
    """The cost of the mean. The very worst samples are left out: the machine may have stalled."""
    sizes = sorted((series.sizes[turn] for turn in turns), reverse=series.check.goal == "max")
    kept = sizes[: -math.ceil(len(sizes) / _TURNS_PER_STALL)] or sizes
    return cost(series.check, math.fsum(size / len(kept) for size in kept))

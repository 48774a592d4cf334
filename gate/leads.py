"""Each candidate's lead over each other, under the strict policy.

There can be eight million terms, too many for fractions. So floats, with a bound on their error,
answer whatever is not close, and fractions answer the rest. No result depends on a float.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from gate.table import ONE, ZERO, Span, Table, exact

Floats = NDArray[np.float64]
ROUNDING = 1e-12
"""Over twenty times the relative error that a sum of MAX_CRITERIA floats can gather."""


def lead(a: Span, b: Span, measure: bool, slack: Fraction) -> Fraction:
    """On one criterion, before weighting."""
    gap = a.low - b.high
    if a.executed and b.executed:
        if measure:
            gap /= max(a.score, b.score) or ONE
        return gap if gap > 0 else gap * slack
    if {a.status, b.status} <= {"EXECUTED", "ERROR"}:
        # An ERROR stands for any result that the run could have had, so it takes the worst of
        # them. Otherwise a sandbox failure could hand a win to a rival that execution denies.
        return (-ONE if measure else gap) * slack
    return min(gap, ZERO)


class Leads:
    """Candidates and criteria go by their places in `table.survivors` and `table.weights`."""

    def __init__(self, table: Table) -> None:
        self._spans = [[table.spans[a][c] for c in table.weights] for a in table.survivors]
        self._measures = [name in table.measures for name in table.weights]
        self._weights, self._slack = [*table.weights.values()], exact(table.card.gate.weight_slack)
        self._first: dict[int, tuple[Span, int]] = {}
        self.kinds = self._number_cells()
        """Cells with one number are alike in span, weight and being a measure."""
        rows = dict[tuple[int, ...], int]()
        self.original = [rows.setdefault(tuple(row), a) for a, row in enumerate(self.kinds)]
        """For each candidate, the first with the very same cells, whose sums serve for both."""
        self._weighted = lru_cache(1 << 16)(self._weigh)
        self._total = cache(lambda a, b: self.part(a, b, range(len(self._weights))))
        self.terms, self.error = self._approximate()
        """By criterion, leader and rival; and for each pair, how far a term or sum may be off."""
        with np.errstate(all="ignore"):
            self.sums: Floats = np.einsum("c,cab->ab", np.array(self._weights, float), self.terms)
        self.beats = self.sums > float(table.eps)
        self.on_eps = np.zeros_like(self.beats)
        clear = (abs(self.sums - float(table.eps)) > self.error) | (self.error == 0)
        for a, b in np.argwhere(~clear).tolist():
            self.beats[a, b] = self.total(a, b) > table.eps
            self.on_eps[a, b] = self.total(a, b) == table.eps

    def total(self, a: int, b: int) -> Fraction:
        return self._total(self.original[a], self.original[b])

    def term(self, a: int, b: int, c: int) -> Fraction:
        return lead(self._spans[a][c], self._spans[b][c], self._measures[c], self._slack)

    def part(self, a: int, b: int, criteria: Sequence[int]) -> Fraction:
        """The weighted sum of the leads of `a` over `b` on `criteria`."""
        mine, theirs = (map(self.kinds[row].__getitem__, criteria) for row in (a, b))
        counts = Counter(zip(mine, theirs, strict=True))
        return sum(
            (n * term for pair, n in counts.items() if (term := self._weighted(*pair))), ZERO
        )

    def _weigh(self, mine: int, theirs: int) -> Fraction:
        (a, c), (b, _) = self._first[mine], self._first[theirs]
        return self._weights[c] * lead(a, b, self._measures[c], self._slack)

    def _number_cells(self) -> list[list[int]]:
        columns = [*zip(self._weights, self._measures, strict=True)]
        alike, seen = [columns.index(one) for one in columns], dict[tuple[Span, int], int]()
        kinds = [
            [seen.setdefault(cell, len(seen)) for cell in zip(row, alike, strict=True)]
            for row in self._spans
        ]
        self._first = dict(enumerate(seen))
        return kinds

    @np.errstate(all="ignore")
    def _approximate(self) -> tuple[Floats, Floats]:
        """`lead`, for all pairs at once. A term of 0 is exactly 0."""
        size, slack = len(self._spans), float(self._slack)
        terms, largest = np.empty((len(self._weights), size, size)), np.zeros((size, size))
        for c, measure in enumerate(self._measures):
            low, score, high, executed, ran = np.array([_floats(r[c]) for r in self._spans]).T
            both = np.outer(executed, executed) > 0
            scale = np.maximum.outer(score, score)
            scale = np.where(both & measure & (scale > 0), scale, 1)
            gap = np.subtract.outer(low, high) / scale
            worst = np.where(np.outer(ran, ran), slack * (-1 if measure else gap), gap.clip(max=0))
            terms[c] = np.where(both, np.where(gap > 0, gap, gap * slack), worst)
            # The smallest floats are far from the decimals that they print as.
            reach = slack * (1 + (high + 1e-300) / scale)
            largest = np.maximum(largest, np.where(terms[c], reach, 0))
        return terms, np.where(largest < 1e100, ROUNDING * largest, np.inf)


def _floats(span: Span) -> tuple[float, float, float, bool, bool]:
    low, high, ran = float(span.low), float(span.high), span.status in ("EXECUTED", "ERROR")
    if not ran:
        # Past 15 digits, two ends can round to one float. Widened, they hide no deficit.
        low -= 1e-15 * bool(10**15 % span.low.denominator)
        high += 1e-15 * bool(10**15 % span.high.denominator)
    return low, float(span.score), high, span.executed, ran

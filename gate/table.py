"""A scorecard in exact numbers, and what both policies read from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import compress
from math import lcm
from operator import ge, gt
from typing import NamedTuple, Self

from gate.scorecard import Cell, Row, Scorecard, Status

ZERO, ONE = Fraction(0), Fraction(1)
ESTIMATE_BAND = Fraction(1, 8)

Terms = Mapping[str, Fraction]
"""An amount for each weighted criterion, before weighting."""


@lru_cache(4096)
def exact(number: float) -> Fraction:
    """The decimal that was written: 0.04 is 1/25, not the nearest binary fraction."""
    return Fraction(Decimal(repr(number)))


@dataclass(frozen=True)
class Span:
    status: Status | None
    """None for a missing cell."""
    low: Fraction = ZERO
    score: Fraction = ZERO
    high: Fraction = ONE

    @classmethod
    def of(cls, cell: Cell | None) -> Self:
        if cell is None:
            return cls(None)
        if cell.status == "ERROR" or cell.score is None:
            return cls("ERROR")
        score = exact(cell.score)
        if cell.status == "EXECUTED":
            low, high = (score if end is None else exact(end) for end in (cell.low, cell.high))
        else:
            low, high = max(ZERO, score - ESTIMATE_BAND), min(ONE, score + ESTIMATE_BAND)
        return cls(cell.status, low, score, high)

    @property
    def executed(self) -> bool:
        return self.status == "EXECUTED"

    @property
    def unknown(self) -> bool:
        return self.status in (None, "ERROR")

    @property
    def at_best(self) -> Fraction:
        """The score, with the benefit of the doubt where it is unknown."""
        return ONE if self.unknown else self.score


class Table:
    def __init__(self, card: Scorecard) -> None:
        self.card = card
        self.eps = exact(card.gate.eps)
        columns = sorted(card.criteria, key=lambda column: column.id)
        self.deciding = [column.id for column in columns if column.deciding]
        self.required = [column.id for column in columns if column.required]
        self.measures = {column.id for column in columns if column.measure}
        stated = {c.id: exact(c.weight) for c in columns if c.weight and not c.required}
        total = sum(stated.values())
        self.weights = {name: weight / total for name, weight in stated.items()}
        self.rows: dict[str, Row] = {row.id: row for row in card.candidates}
        self.spans = {
            row.id: {name: Span.of(row.scores.get(name)) for name in self.deciding}
            for row in card.candidates
        }
        self.eliminated = sorted(name for name in self.rows if self.failures(name))
        self.survivors = sorted(self.rows.keys() - self.eliminated)
        self.references = {row.id for row in card.candidates if row.reference}
        self.contenders = [name for name in self.survivors if name not in self.references]
        """The survivors that could win."""
        self.qualified = {
            name
            for name in self.survivors
            if all(self.settled(name, criterion) for criterion in self.required)
        }

    def failures(self, candidate: str) -> list[str]:
        """The required criteria that eliminate `candidate`."""
        spans = self.spans[candidate]
        return [name for name in self.required if spans[name].executed and not spans[name].score]

    def settled(self, candidate: str, criterion: str) -> bool:
        """Whether execution gave an answer. Part of a pass does not meet a requirement."""
        span = self.spans[candidate][criterion]
        yes_or_no = criterion in self.required and criterion not in self.measures
        return span.executed and (span.score in (ZERO, ONE) or not yes_or_no)

    def differences(self, among: Sequence[str]) -> list[tuple[str, str]]:
        """The pairs with an open difference, whichever of the two declared it."""
        place = {name: number for number, name in enumerate(among)}
        pairs = {
            (a, b) if place[a] < place[b] else (b, a)
            for a in among
            for b in self.rows[a].differs_from
            if b in place
        }
        return sorted(pairs, key=lambda pair: (place[pair[0]], place[pair[1]]))

    def weigh(self, terms: Terms) -> Fraction:
        # Reducing only once is several times quicker than adding fractions.
        pairs = [(self.weights[name], term) for name, term in terms.items()]
        parts = [(w.numerator * t.numerator, w.denominator * t.denominator) for w, t in pairs]
        common = lcm(*{below for _, below in parts})
        return Fraction(sum(above * (common // below) for above, below in parts), common)

    def scores(self, candidate: str) -> Terms:
        return {name: self.spans[candidate][name].score for name in self.weights}

    def gaps(self, a: str, b: str) -> Terms:
        """How far `a` scores above `b`. An unknown cell is never held against `b`."""
        return {
            name: self.spans[a][name].score - self.spans[b][name].at_best for name in self.weights
        }

    def both_executed(self, a: str, b: str, criterion: str) -> bool:
        return self.spans[a][criterion].executed and self.spans[b][criterion].executed

    def proven_leads(self, a: str, b: str) -> list[str]:
        """The criteria on which execution puts `a` clear of `b`."""
        return list(compress(self.deciding, map(gt, self._floats[a].low, self._floats[b].high)))

    def outscores(self, a: str, b: str) -> bool:
        """Whether some of `gaps(a, b)` are positive, and none is negative."""
        mine, theirs = self._floats[a].score, self._floats[b].at_best
        return mine != theirs and all(map(ge, mine, theirs))

    @cached_property
    def _floats(self) -> dict[str, "_Floats"]:
        return {
            name: _Floats(
                [float(span.low) if span.executed else 0 for span in row.values()],
                [float(span.high) if span.executed else 1 for span in row.values()],
                [float(row[c].score) for c in self.weights],
                [float(row[c].at_best) for c in self.weights],
            )
            for name, row in self.spans.items()
        }


class _Floats(NamedTuple):
    """A row as it was written. Floats compare as their decimals do, and far sooner."""

    low: list[float]
    high: list[float]
    score: list[float]
    at_best: list[float]

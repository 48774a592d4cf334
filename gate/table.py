"""A scorecard in exact numbers, and what both policies read from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, Self

from gate.scorecard import Cell, Row, Scorecard, Status

ZERO, ONE = Fraction(0), Fraction(1)
ESTIMATE_BAND = Fraction(1, 8)

Basis = Literal["executed", "elimination", "consensus"]
Terms = Mapping[str, Fraction]
"""An amount for each weighted criterion, before weighting. Zeros may be left out."""


def exact(number: float) -> Fraction:
    """The decimal that was written: 0.04 is 1/25, not the nearest binary fraction."""
    return Fraction(repr(number))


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

    def weigh(self, terms: Terms) -> Fraction:
        return sum((self.weights[name] * term for name, term in terms.items() if term), ZERO)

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
        return [
            name
            for name in self.deciding
            if self.both_executed(a, b, name) and self.spans[a][name].low > self.spans[b][name].high
        ]


@dataclass(frozen=True)
class Standing:
    """What a policy makes of the survivors."""

    order: list[str]
    """The leader first."""
    merit: Mapping[str, Terms]
    """Weighed, this ranks candidates that have beaten equally many."""
    leads: Mapping[tuple[str, str], Terms]
    """Weighed and over eps, the first beats the second. Empty where wins do not rank."""
    beaten: Mapping[str, set[str]]
    shortlist: list[str]
    twins: list[str]
    """The leader's."""
    basis: Basis | None
    """Why the leader is the single winner, if it is."""


def rank(table: Table, merit: Mapping[str, Terms], wins: Mapping[str, set[str]]) -> list[str]:
    return sorted(
        table.survivors,
        key=lambda name: (
            name not in table.qualified,
            -len(wins.get(name, ())),
            -table.weigh(merit[name]),
            name,
        ),
    )

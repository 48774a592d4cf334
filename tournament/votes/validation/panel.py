"""Readers and a witness read each ballot at once. If they differ, the witness reads it again."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from forge.seams import NoAnswer
from tournament.common.concurrency import wave
from tournament.votes.counting.ballots import Ballot, BallotReading, Dispute, RuledVote
from tournament.votes.validation.agreement import Rule, unanimous
from tournament.votes.validation.ruling import WITNESS, needs_review, rule_on


class Reader(Protocol):
    async def read(self, ballots: Sequence[Ballot]) -> Sequence[BallotReading]:
        """One reading for each ballot, in order."""


class Witness(Reader, Protocol):
    async def review(self, disputes: Sequence[Dispute]) -> Sequence[BallotReading]:
        """One reading for each dispute, in order, made in view of the other readers'."""


@dataclass(frozen=True)
class Panel:
    readers: Mapping[str, Reader]
    witness: Witness
    rule: Rule = unanimous

    async def examine(self, ballots: Sequence[Ballot]) -> list[RuledVote]:
        """One call to each reader for all of `ballots`, and one more if any is disputed."""
        everyone = {**self.readers, WITNESS: self.witness}
        columns = await wave(
            _or_failures(one.read(ballots), len(ballots)) for one in everyone.values()
        )
        rows = [dict(zip(everyone, row, strict=True)) for row in zip(*columns, strict=True)]
        disputes = {
            place: Dispute(ballots[place], readings)
            for place, readings in enumerate(rows)
            if needs_review(readings, self.rule)
        }
        reviews: dict[int, BallotReading] = {}
        if disputes:
            second = await _or_failures(self.witness.review(list(disputes.values())), len(disputes))
            reviews = dict(zip(disputes, second, strict=True))
        return [
            RuledVote(rule_on(ballot, row, reviews.get(place), self.rule), row, reviews.get(place))
            for place, (ballot, row) in enumerate(zip(ballots, rows, strict=True))
        ]


async def _or_failures(
    answer: Awaitable[Sequence[BallotReading]], count: int
) -> Sequence[BallotReading]:
    try:
        return await answer
    except NoAnswer as loss:
        return [BallotReading(None, 0.0, str(loss))] * count

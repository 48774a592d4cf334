"""Models as readers."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field

from forge.prompting import render
from forge.seams import Ask, Place
from tournament.votes.counting.ballots import Ballot, BallotReading, Choice, Dispute

MAX_REASON = 500

AnyCase = BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word)


# The names of these three are part of the prompt, by which a record finds its replies.
class Mark(BaseModel):
    reason: str = Field(description="One short sentence in your own words, quoting nothing.")
    vote: Annotated[Choice, AnyCase]
    confidence: float = Field(ge=0, le=1)


class NumberedMark(Mark):
    number: int


class Marks(BaseModel):
    readings: list[NumberedMark]


def fence(texts: Iterable[str]) -> str:
    """A tag that none of `texts` can close, since it would have to hold its own hash."""
    return hashlib.sha256(ascii(list(texts)).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class ModelReader:
    """A reader, or a witness. Ballots go by number, so that neither id nor voter sways it."""

    lens: str
    """`text`, `structure` or `witness`: what its prompt tells it to attend to."""
    ask: Ask
    place: Place
    question: str | None = None
    """If given, each ballot is an item drafted for it, and its motion a criterion."""

    async def read(self, ballots: Sequence[Ballot]) -> list[BallotReading]:
        return await self._mark(self.lens, [Dispute(ballot, {}) for ballot in ballots])

    async def review(self, disputes: Sequence[Dispute]) -> list[BallotReading]:
        return await self._mark("review", disputes)

    async def _mark(self, lens: str, cases: Sequence[Dispute]) -> list[BallotReading]:
        texts = [text for case in cases for text in (case.ballot.motion, case.ballot.text)]
        texts += [reading.reason for case in cases for reading in case.readings.values()]
        prompt = render(
            "tournament.votes",
            "ballots" if self.question is None else "support",
            lens=lens,
            cases=cases,
            question=self.question,
            tag=fence(texts),
        )

        def verify(answer: Marks) -> str | None:
            if sorted(mark.number for mark in answer.readings) != list(range(1, len(cases) + 1)):
                return f"Give exactly one reading for each number from 1 to {len(cases)}."
            return None

        place = (*self.place, lens)
        marks: Sequence[Mark]
        if len(cases) == 1:
            marks = [await self.ask(place, prompt, Mark)]
        else:
            answer = await self.ask(place, prompt, Marks, verify)
            marks = sorted(answer.readings, key=lambda mark: mark.number)
        return [
            BallotReading(mark.vote, mark.confidence, mark.reason[:MAX_REASON]) for mark in marks
        ]

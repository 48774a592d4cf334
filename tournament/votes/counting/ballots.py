"""A ballot, what readers make of it, and the vote that it counts as.

These are slotted dataclasses, not pydantic models, because a session holds thousands of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Choice = Literal["AYE", "NAY", "ABSTAIN"]
Ruling = Literal["CONFIRMED", "RETORT"]
Flag = Literal["reader_failed", "one_reader", "no_reader", "witness_failed", "split", "no_ballot"]


@dataclass(frozen=True, slots=True)
class Ballot:
    id: str
    motion: str
    """The motion's wording."""
    text: str
    optimistic: Choice
    """What it counts as until it is validated."""
    motion_id: str = ""
    voter: str | None = None


@dataclass(frozen=True, slots=True)
class BallotReading:
    """What one reader takes one ballot to mean."""

    choice: Choice | None
    """None if the reader failed, and then `reason` says how."""
    confidence: float = 1.0
    reason: str = ""


Reading = BallotReading  # Also public under this name.


@dataclass(frozen=True, slots=True)
class Dispute:
    """A ballot on which the readers do not agree."""

    ballot: Ballot
    readings: Mapping[str, BallotReading]


@dataclass(frozen=True, slots=True)
class Vote:
    id: str
    motion_id: str
    voter: str | None
    optimistic: Choice
    final: Choice
    ruling: Ruling
    statement: str
    validated: bool
    """Two readers or more stand behind `final`."""
    flags: tuple[Flag, ...] = ()
    """Why a person should review it."""


@dataclass(frozen=True, slots=True)
class RuledVote:
    """A vote, with the readings from which it follows."""

    vote: Vote
    readings: Mapping[str, BallotReading]
    review: BallotReading | None = None
    """The witness's second reading, if one was asked for."""

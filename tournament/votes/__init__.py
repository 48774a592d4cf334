"""Votes whose ballots are each read by several models."""

from tournament.votes.api import (
    replay,
    resume,
    resume_async,
    tallies_from_kafka,
    validate,
    validate_async,
    vote,
    vote_async,
)
from tournament.votes.counting.ballots import Ballot, BallotReading, Choice, Dispute, Vote
from tournament.votes.counting.parsing import parse
from tournament.votes.counting.tally import Tally
from tournament.votes.sessions.results import Minutes, Outcome
from tournament.votes.sessions.validation_queue import ReconciliationError
from tournament.votes.validation.agreement import Rule, majority, unanimous, weighted
from tournament.votes.validation.panel import Reader, Witness

Reading = BallotReading

__all__ = [
    "Ballot",
    "BallotReading",
    "Choice",
    "Dispute",
    "Minutes",
    "Outcome",
    "Reader",
    "Reading",
    "ReconciliationError",
    "Rule",
    "Tally",
    "Vote",
    "Witness",
    "majority",
    "parse",
    "replay",
    "resume",
    "resume_async",
    "tallies_from_kafka",
    "unanimous",
    "validate",
    "validate_async",
    "vote",
    "vote_async",
    "weighted",
]

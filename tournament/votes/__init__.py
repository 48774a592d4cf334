"""Votes whose ballots are each read by several models. Names are imported on first use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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

# In order of weight, so that a name costs no more to import than it must.
_HOMES = (
    "counting.ballots",
    "validation.agreement",
    "sessions.validation_queue",
    "counting.parsing",
    "counting.tally",
    "validation.panel",
    "sessions.results",
    "api",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        name = "BallotReading" if name == "Reading" else name
        for home in _HOMES:
            if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

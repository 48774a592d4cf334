"""A session's motions, ballots and settings. The record's first entry holds them."""

import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from gate.frozen import Frozen
from tournament.common.journal import NAME
from tournament.council.providers.config import Endpoint
from tournament.council.providers.roster import Roster
from tournament.votes.sessions.input_files import CastBallot, MotionText

TASK_TIMEOUT = 60.0
ATTEMPTS = 3
HOST_BATCH = 50
QUEUE_PER_SLOT = 4

Seconds = Annotated[float, Field(gt=0, le=86_400)]


def _brokers(text: str) -> str:
    brokers = [part.strip() for part in text.split(",")]
    for broker in brokers:
        match = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):(\d{1,5})", broker, re.ASCII)
        if not match or not 0 < int(match[1]) < 2**16:
            raise ValueError("should be HOST:PORT, such as localhost:9092.")
    return ",".join(brokers)


def _prefix(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,200}", text, re.ASCII) or not text.strip("."):
        raise ValueError("should be letters, digits, dots, dashes and underscores.")
    return text.strip(".")


class KafkaSettings(Frozen):
    kafka: Annotated[str, AfterValidator(_brokers)] | None = None
    kafka_prefix: Annotated[str, AfterValidator(_prefix)] = "conclave"
    kafka_timeout: Seconds = 10


class SessionSettings(KafkaSettings):
    """All of this may differ when a session is taken up again."""

    voting_concurrency: Annotated[int, Field(ge=1, le=1024)] = 8
    task_timeout: Seconds | None = None
    attempts: Annotated[int, Field(ge=1, le=20)] | None = None
    queue_size: Annotated[int, Field(ge=1, le=100_000)] | None = None
    batch: Annotated[int, Field(ge=1, le=200)] | None = None
    reconciliation_timeout: Seconds = 300
    budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None

    def applied_to(self, roster: Roster) -> Roster:
        """A flag wins over an endpoint's own setting, and that over a session's default."""

        def tuned(endpoint: Endpoint) -> Endpoint:
            usual = {"concurrency": self.voting_concurrency, "timeout": TASK_TIMEOUT}
            update = {key: usual[key] for key in usual.keys() - endpoint.model_fields_set}
            if self.task_timeout:
                update["timeout"] = self.task_timeout
            if self.attempts:
                update["retries"] = self.attempts - 1
            return endpoint.model_copy(update=update)

        endpoints = {name: tuned(endpoint) for name, endpoint in roster.endpoints.items()}
        return roster.model_copy(update={"endpoints": endpoints})


class Agenda(Frozen):
    """A record is resumed only with the agenda that it began with."""

    motions: tuple[MotionText, ...]
    slips: tuple[CastBallot, ...] = ()
    """Ballots cast elsewhere. Without any, the council votes."""
    voters: Annotated[int, Field(ge=1, le=10_000)] | None = None
    rounds: Annotated[int, Field(ge=0, le=10)] = 0
    consensus: str
    readers: tuple[str, ...]
    own: tuple[str, ...] = ()
    """What the caller supplied as Python objects, which a record cannot hold."""


class SessionStart(Frozen):
    session: str
    agenda: Agenda
    procedure: SessionSettings
    roster: Roster | None

    @property
    def batch(self) -> int:
        """Each request to the host costs it a whole context, so there ballots go many at a time."""
        return self.procedure.batch or (HOST_BATCH if self.roster and self.roster.is_host else 1)


def is_vote_record(folder: Path) -> bool:
    """Whether `folder` is the record of a vote, as opposed to a decision or no record at all."""
    try:
        with (folder / NAME).open("rb") as journal:
            return "agenda" in json.loads(journal.readline())["body"]
    except (OSError, ValueError, KeyError, TypeError):
        return False

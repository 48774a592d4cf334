"""The commands that count votes: vote and validate."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tournament import votes
from tournament.cli import flags
from tournament.common.safe_text import plain

_MAX_NOTES = 20


class ConsensusChoice(StrEnum):
    unanimous = "unanimous"
    majority = "majority"
    weighted = "weighted"


Out = Annotated[Path | None, Option(metavar="DIR", help="The record. Name it again to resume.")]
Consensus = Annotated[ConsensusChoice, Option(help="How far a ballot's readers must agree.")]
Concurrency = Annotated[int, Option(metavar="N", help="Model calls at once.")]
TaskTimeout = Annotated[
    float | None, Option(metavar="S", help="For one request. Default: the endpoint's, or 60.")
]
Attempts = Annotated[
    int | None, Option(metavar="N", help="Requests for one call. Default: the endpoint's, or 3.")
]
QueueSize = Annotated[
    int | None, Option(metavar="N", help="Batches that may wait. Default: 4 x the concurrency.")
]
Batch = Annotated[
    int | None, Option(metavar="N", help="Ballots in one call. Default: 1; for the host, 50.")
]
Reconciliation = Annotated[float, Option(metavar="S", help="For validation to finish.")]
Kafka = Annotated[str | None, Option(metavar="HOST:PORT", help="Also publish the audit trail.")]
KafkaPrefix = Annotated[str, Option(metavar="NAME", help="What the topics' names begin with.")]
KafkaTimeout = Annotated[float, Option(metavar="S", help="For the brokers to answer.")]


def vote(
    motions: Annotated[Path, Argument(help="One motion a line; or JSON Lines, JSON or TOML.")],
    council: flags.Council = None,
    config: flags.Config = None,
    out: Out = None,
    voters: Annotated[
        int | None, Option(metavar="N", help="Default: one for each model; for the host, 6.")
    ] = None,
    rounds: Annotated[int, Option(metavar="N", help="Rounds of debate before each vote.")] = 0,
    consensus: Consensus = ConsensusChoice.unanimous,
    voting_concurrency: Concurrency = 8,
    task_timeout: TaskTimeout = None,
    attempts: Attempts = None,
    queue_size: QueueSize = None,
    batch: Batch = None,
    reconciliation_timeout: Reconciliation = 300,
    kafka: Kafka = None,
    kafka_prefix: KafkaPrefix = "conclave",
    kafka_timeout: KafkaTimeout = 10,
    budget: flags.Budget = None,
    as_json: flags.Json = False,
) -> None:
    """Put a file of motions to a council, and validate its ballots."""
    _run("vote", **locals())


def validate(
    ballots: Annotated[Path, Argument(metavar="BALLOTS.jsonl", help="Lines of id, motion, text.")],
    council: flags.Council = None,
    config: flags.Config = None,
    out: Out = None,
    consensus: Consensus = ConsensusChoice.unanimous,
    voting_concurrency: Concurrency = 8,
    task_timeout: TaskTimeout = None,
    attempts: Attempts = None,
    queue_size: QueueSize = None,
    batch: Batch = None,
    reconciliation_timeout: Reconciliation = 300,
    kafka: Kafka = None,
    kafka_prefix: KafkaPrefix = "conclave",
    kafka_timeout: KafkaTimeout = 10,
    budget: flags.Budget = None,
    as_json: flags.Json = False,
) -> None:
    """Validate and count ballots that were cast elsewhere."""
    _run("validate", **locals())


def resume_if_votes(record: Path, *, as_json: bool, budget: float | None) -> bool:
    """If `record` is a session's, go on with it and print its result."""
    from tournament.votes.sessions.settings import is_vote_record

    if found := is_vote_record(record):
        _run("resume", as_json, record=record, budget=budget)
    return found


def replay_if_votes(record: Path, *, as_json: bool) -> bool:
    """If `record` is a session's, check it and print its result."""
    from tournament.votes.sessions.settings import is_vote_record

    if found := is_vote_record(record):
        _show(votes.replay(record), as_json)
    return found


def _run(function: str, as_json: bool, **options: Any) -> None:
    """The flags are the library's arguments, name for name."""
    _show(getattr(votes, function)(**options, progress=_tell), as_json)


def _tell(message: str) -> None:
    print(" ".join(plain(message).split()), file=sys.stderr)


def _show(minutes: "votes.Minutes", as_json: bool) -> None:
    if as_json:
        print(json.dumps(minutes.model_dump(mode="json"), indent=2))
    else:
        _print(minutes)
    for warning in minutes.warnings():
        _tell(warning)


def _print(minutes: "votes.Minutes") -> None:
    from tournament.votes.sessions.transcript import corrections, one_line, reviews

    for outcome in minutes.motions:
        print(f"{outcome.word}  {one_line(outcome.id)}: {one_line(outcome.motion)}")
        print(f"        {outcome.final}" + ("; changed by validation" if outcome.changed else ""))
    for notes in (list(corrections(minutes)), list(reviews(minutes))):
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = [f"... and {len(notes) - _MAX_NOTES} more, in the transcript."]
        if notes:
            print("", *notes, sep="\n")
    usage, waits = minutes.usage, minutes.load.waits
    cost = "unknown" if usage.cost is None else f"${usage.cost:.4f}"
    print(
        f"\nBallots: {len(minutes.votes)}; corrected: {len(minutes.corrections)}; "
        f"for review: {len(minutes.flagged)}\n"
        f"Calls: {usage.calls}; failed: {usage.failures}; cost: {cost}; "
        f"families: {one_line(', '.join(usage.families)) or 'none'}\n"
        f"Calls were queued for: median {waits.p50:.2f} s, 99th percentile {waits.p99:.2f} s\n"
        f"Transcript: {plain(str(minutes.transcript))}"
    )

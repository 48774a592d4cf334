"""The audit trail's events. They follow from the journal alone, so their ids never change."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tournament.common.journal import Entry
from tournament.votes.counting.ballots import Choice
from tournament.votes.counting.tally import Tally
from tournament.votes.sessions.results import TRANSCRIPT

Event = dict[str, Any]

CAST, VALIDATED, TRANSCRIPTS = "votes.cast", "votes.validated", "sessions.transcripts"
TOPICS = (
    CAST,
    "votes.validation-started",
    "votes.deliberation-results",
    "votes.adjudication-results",
    VALIDATED,
    "votes.overrides",
    "witness.statements",
    "witness.retorts",
    "sessions.checkpoints",
    TRANSCRIPTS,
)
# In characters, which keeps a message under a broker's usual limit of 1 MB.
_PART = 100_000

_Content = tuple[str, str, Mapping[str, Any]]
"""A topic, what the event is about, and its fields."""


def events_of(entry: Entry, session: str, folder: Path) -> Iterator[tuple[str, Event]]:
    """Each with its topic, less the prefix."""
    at = entry.get("at") or entry.get("body", {}).get("at")
    for topic, subject, fields in _contents(entry, folder):
        head = {"event_id": f"{session}:{topic}:{subject}", "session_id": session, "timestamp": at}
        yield topic, head | dict(fields)


def tallies_of(events: Iterable[Event]) -> dict[str, dict[str, Tally]]:
    """By session, then motion, from cast and validated events in any order, repeats included.

    A ballot that has no validated event yet counts as it was parsed.
    """
    choices: dict[str, dict[str, dict[str, Choice]]] = {}
    for event in events:
        votes = choices.setdefault(event["session_id"], {}).setdefault(event["motion_id"], {})
        if "validated_choice" in event:
            votes[event["vote_id"]] = event["validated_choice"]
        else:
            votes.setdefault(event["vote_id"], event["optimistic_choice"])
    return {
        session: {motion: Tally.of(votes.values()) for motion, votes in motions.items()}
        for session, motions in choices.items()
    }


def _contents(entry: Entry, folder: Path) -> Iterator[_Content]:
    match entry["kind"]:
        case "cast":
            yield CAST, entry["id"], _about(entry) | {"raw_vote_content": entry["text"]}
        case "started":
            yield from (("votes.validation-started", id, {"vote_id": id}) for id in entry["ids"])
        case "ruled":
            for finding in entry["findings"]:
                yield from _ruled(finding["vote"], finding["readings"], finding["review"])
        case "polled":
            for vote in entry["absent"]:
                yield CAST, vote["id"], _about(vote) | {"raw_vote_content": None}
                yield from _ruled(vote, {}, None)
            state = {"phase": "polled", "motion_id": entry["motion_id"], "motion": entry["motion"]}
            yield "sessions.checkpoints", f"polled/{entry['motion_id']}", state
        case "stage" if "tallies" in entry["body"]:
            yield from _closed(entry["body"], folder)


def _about(vote: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "vote_id": vote["id"],
        "motion_id": vote["motion_id"],
        "voter": vote["voter"],
        "optimistic_choice": vote["optimistic"],
    }


def _ruled(vote: Entry, readings: Entry, review: Entry | None) -> Iterator[_Content]:
    id, about = vote["id"], _about(vote)
    for reader, reading in readings.items():
        yield "votes.deliberation-results", f"{id}/{reader}", about | {"reader": reader} | reading
    ruling = about | {"final_vote": vote["final"], "ruling": vote["ruling"]}
    yield "votes.adjudication-results", id, ruling | {"second_reading": review}
    result = {
        "validated_choice": vote["final"],
        "consensus_reached": vote["validated"],
        "witness_ruling": vote["ruling"],
        "override_required": vote["final"] != vote["optimistic"],
        "flags": vote["flags"],
    }
    yield VALIDATED, id, about | result
    agreement = {reader: reading["choice"] for reader, reading in readings.items()}
    statement = ruling | {"statement_text": vote["statement"], "deliberator_agreement": agreement}
    yield "witness.statements", id, statement
    if vote["ruling"] == "RETORT":
        yield "witness.retorts", id, statement | {"flags": vote["flags"]}


def _closed(closing: Entry, folder: Path) -> Iterator[_Content]:
    for vote in closing["overrides"]:
        change = {"original": vote["optimistic"], "validated": vote["final"]}
        yield "votes.overrides", vote["id"], _about(vote) | change
    for motion, counts in closing["tallies"].items():
        state = {"phase": "reconciled", "motion_id": motion, **Tally(**counts).model_dump()}
        yield "sessions.checkpoints", f"reconciled/{motion}", state
    text = (folder / TRANSCRIPT).read_text(encoding="utf-8")
    starts = range(0, len(text), _PART)
    for part, start in enumerate(starts, 1):
        fields = {"part": part, "parts": len(starts), "text": text[start : start + _PART]}
        yield TRANSCRIPTS, str(part), fields

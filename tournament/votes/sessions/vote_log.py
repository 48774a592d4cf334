"""A session's entries in the journal, and the little of them that is kept in memory.

A ballot is cast by one entry and ruled on by one, so a kill neither loses it nor counts it twice.
Replies are kept only for work that a kill left unfinished.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from gate.frozen import Frozen
from tournament.common.journal import Entry, Journal
from tournament.domain.calls import Call, Reply
from tournament.record.folder import Record
from tournament.votes.counting.ballots import Ballot, Choice, Reading, RuledVote, Vote
from tournament.votes.sessions.input_files import Motion


class Usage(Frozen):
    calls: int
    failures: int
    cost: float | None
    """In US dollars; None when any call's is unknown."""
    families: tuple[str, ...]
    """Those that really answered."""


class Book:
    def __init__(self, record: Record, motions: Sequence[Motion]) -> None:
        self._journal = record.journal
        self._wordings = {motion.id: motion.motion for motion in motions}
        self.votes: dict[str, Vote] = {}
        self.pending: dict[str, Ballot] = {}
        self.captured: dict[str, list[Choice]] = {motion.id: [] for motion in motions}
        self.debated: set[str] = set()
        self.polled: set[str] = set()
        self.spent = 0.0
        self._started: set[str] = set()
        self._replies: dict[str, dict[str, Reply]] = {}
        self._calls = self._failures = 0
        self._cost: float | None = 0.0
        self._families: set[str] = set()
        for entry in self.entries():
            self._absorb(entry)

    def entries(self) -> Iterator[Entry]:
        return Journal(self._journal.path.parent).read()

    @property
    def usage(self) -> Usage:
        cost = None if self._cost is None else round(self._cost, 8)
        families = tuple(sorted(self._families))
        return Usage(calls=self._calls, failures=self._failures, cost=cost, families=families)

    def reply_to(self, scope: str, key: str) -> Reply | None:
        return self._replies.get(scope, {}).get(key)

    def note_reply(self, scope: str, key: str, call: Call, reply: Reply, charge: float) -> None:
        """The key stands for the prompt, which would only repeat the ballot four times over."""
        self._note(
            "reply",
            scope=scope,
            key=key,
            call=call.model_dump(exclude={"prompt", "answer_schema", "stream"}),
            reply=reply.model_dump(exclude_none=True),
            charge=charge,
        )

    def note_debate(self, motion: Motion, rounds: Sequence[Mapping[str, str]]) -> None:
        if motion.id not in self.debated:
            self._note("debated", motion_id=motion.id, rounds=rounds)

    def cast(self, ballot: Ballot) -> None:
        if ballot.id not in self.votes and ballot.id not in self.pending:
            fields = {key: value for key, value in _fields(ballot).items() if key != "motion"}
            self._note("cast", **fields)

    def close_poll(self, motion: Motion, absent: Sequence[Vote] = ()) -> None:
        if motion.id not in self.polled:
            votes = [_fields(vote) for vote in absent]
            self._note("polled", True, motion_id=motion.id, motion=motion.motion, absent=votes)

    def begin(self, ballots: Sequence[Ballot]) -> None:
        if ids := [ballot.id for ballot in ballots if ballot.id not in self._started]:
            self._note("started", ids=ids)

    def rule(self, findings: Sequence[RuledVote]) -> None:
        bodies = [
            {
                "vote": _fields(finding.vote),
                "readings": {name: _fields(one) for name, one in finding.readings.items()},
                "review": finding.review and _fields(finding.review),
            }
            for finding in findings
        ]
        self._note("ruled", findings=bodies)

    def halt(self, reason: str) -> None:
        """The providers are down. On resuming, the calls that failed are made again."""
        self._note("halt", True, reason=reason)

    def _note(self, kind: str, durable: bool = False, /, **body: object) -> None:
        # Syncing each entry would make the disk the bound. What a power cut loses is asked again.
        entry = {"kind": kind, "at": datetime.now(UTC).isoformat(timespec="milliseconds"), **body}
        self._journal.append(entry, durable=durable)
        self._absorb(entry)

    def _absorb(self, entry: Entry) -> None:
        match entry["kind"]:
            case "reply":
                self._absorb_reply(entry)
            case "debated":
                self.debated.add(entry["motion_id"])
            case "cast":
                motion, parsed = entry["motion_id"], _shared(entry["optimistic"])
                self.pending[entry["id"]] = Ballot(
                    entry["id"],
                    self._wordings[motion],
                    entry["text"],
                    parsed,
                    motion,
                    entry["voter"],
                )
                self.captured[motion].append(parsed)
            case "polled":
                self.polled.add(entry["motion_id"])
                self._replies.pop(poll_scope(entry["motion_id"]), None)
                for vote in map(vote_from, entry["absent"]):
                    self.votes[vote.id] = vote
                    self.captured[vote.motion_id].append(vote.optimistic)
            case "started":
                self._started.update(entry["ids"])
            case "ruled":
                for vote in (vote_from(finding["vote"]) for finding in entry["findings"]):
                    del self.pending[vote.id]
                    self.votes[vote.id] = vote
                    self._started.discard(vote.id)
                    self._replies.pop(ballot_scope(vote.id), None)
            case "halt":
                self._replies = {
                    scope: {key: reply for key, reply in replies.items() if reply.text is not None}
                    for scope, replies in self._replies.items()
                }

    def _absorb_reply(self, entry: Entry) -> None:
        reply = Reply.model_validate(entry["reply"])
        self._replies.setdefault(entry["scope"], {})[entry["key"]] = reply
        self.spent += entry["charge"]
        self._calls += 1
        self._cost = None if self._cost is None or reply.cost is None else self._cost + reply.cost
        if reply.text is None:
            self._failures += 1
        else:
            self._families.add(entry["call"]["member"]["family"])


def poll_scope(motion_id: str) -> str:
    return f"motion/{motion_id}"


def ballot_scope(first_id: str) -> str:
    return f"ballot/{first_id}"


def vote_from(data: Mapping[str, Any]) -> Vote:
    fields = {key: value if key == "id" else _shared(value) for key, value in data.items()}
    fields["flags"] = tuple(data["flags"])
    return Vote(**fields)


def _fields(record: Ballot | Reading | Vote) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _shared(value: Any) -> Any:
    """Thousands of votes have the same few words in them."""
    return sys.intern(value) if isinstance(value, str) else value

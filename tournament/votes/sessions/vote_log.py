"""A session's entries in the journal, and the little of them that is kept in memory.

A ballot is cast by one entry and ruled on by one, so a kill neither loses it nor counts it twice.
Replies are kept only for work that a kill left unfinished.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

from gate.frozen import Frozen
from tournament.common.journal import Entry, Journal
from tournament.domain.calls import Call, Reply
from tournament.record.call_log import ReplyIndex
from tournament.record.folder import Record
from tournament.votes.counting.ballots import Ballot, Choice, RuledVote, Vote
from tournament.votes.sessions.input_files import MotionText


class Usage(Frozen):
    calls: int
    failures: int
    cost: float | None
    """In US dollars; None when any call's is unknown."""
    families: tuple[str, ...]
    """Those that really answered."""


class VoteLog:
    def __init__(self, record: Record, motions: Sequence[MotionText]) -> None:
        self._journal = record.journal
        self._wordings = {motion.id: motion.motion for motion in motions}
        self.votes: dict[str, Vote] = {}
        self.pending: dict[str, Ballot] = {}
        self.captured: dict[str, list[Choice]] = {motion.id: [] for motion in motions}
        self.debated: set[str] = set()
        self.polled: set[str] = set()
        self.spent = 0.0
        self._started: set[str] = set()
        self.replies = ReplyIndex()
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

    def note_debate(self, motion: MotionText, rounds: Sequence[Mapping[str, str]]) -> None:
        if motion.id not in self.debated:
            self._note("debated", motion_id=motion.id, rounds=rounds)

    def cast(self, ballot: Ballot) -> None:
        if ballot.id not in self.votes and ballot.id not in self.pending:
            fields = {key: value for key, value in asdict(ballot).items() if key != "motion"}
            self._note("cast", **fields)

    def close_poll(self, motion: MotionText, absent: Sequence[Vote] = ()) -> None:
        if motion.id not in self.polled:
            votes = [asdict(vote) for vote in absent]
            self._note("polled", True, motion_id=motion.id, motion=motion.motion, absent=votes)

    def begin(self, ballots: Sequence[Ballot]) -> None:
        if ids := [ballot.id for ballot in ballots if ballot.id not in self._started]:
            self._note("started", ids=ids)

    def rule(self, findings: Sequence[RuledVote]) -> None:
        self._note("ruled", findings=[asdict(finding) for finding in findings])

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
                fields = {key: entry[key] for key in entry.keys() & Ballot.__dataclass_fields__}
                ballot = Ballot(motion=self._wordings[entry["motion_id"]], **fields)
                self.pending[ballot.id] = ballot
                self.captured[ballot.motion_id].append(ballot.optimistic)
            case "polled":
                self.polled.add(entry["motion_id"])
                self.replies.forget(poll_scope(entry["motion_id"]))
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
                    self.replies.forget(ballot_scope(vote.id))
            case "halt":
                self.replies.forget_failures()

    def _absorb_reply(self, entry: Entry) -> None:
        reply = self.replies.add(entry)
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
    return replace(Vote(**data), flags=tuple(data["flags"]))

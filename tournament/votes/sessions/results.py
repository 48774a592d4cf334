"""The recount on validated votes, and the session's result."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import computed_field

from gate.frozen import Frozen
from tournament.errors import RecordError
from tournament.votes.counting.ballots import Choice, Vote
from tournament.votes.counting.tally import Tally
from tournament.votes.sessions.limiter import Waits
from tournament.votes.sessions.settings import SessionStart
from tournament.votes.sessions.vote_log import Usage, VoteLog

TRANSCRIPT = "transcript.txt"
STARVED_SECONDS = 30


class Outcome(Frozen):
    id: str
    motion: str
    optimistic: Tally
    final: Tally

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return self.final.passed

    @computed_field  # type: ignore[prop-decorator]
    @property
    def changed(self) -> bool:
        """Validation turned the outcome."""
        return self.final.passed != self.optimistic.passed

    @property
    def word(self) -> str:
        return "PASSED" if self.passed else "FAILED"


class Load(Frozen):
    """Of the process that finished the session."""

    peak_calls: int
    peak_queue: int
    waits: Waits


class SessionEnd(Frozen):
    """The record's last entry."""

    at: str
    tallies: dict[str, dict[str, int]]
    overrides: tuple[Vote, ...]
    load: Load


class Minutes(Frozen):
    session: str
    motions: tuple[Outcome, ...]
    votes: tuple[Vote, ...]
    usage: Usage
    load: Load
    record: Path
    transcript: Path
    unpublished: int = 0
    """Events that Kafka has yet to take. The journal keeps them."""
    kafka_error: str | None = None

    @property
    def corrections(self) -> list[Vote]:
        return [vote for vote in self.votes if vote.final != vote.optimistic]

    @property
    def flagged(self) -> list[Vote]:
        """Those that a person should review."""
        return [vote for vote in self.votes if vote.flags]

    def warnings(self) -> Iterator[str]:
        if unvalidated := sum(not vote.validated for vote in self.votes):
            yield (
                f"{unvalidated} of {len(self.votes)} votes are counted without having been "
                "validated. The transcript says why: review them before relying on the result."
            )
        if self.load.waits.p99 > STARVED_SECONDS:
            yield (
                f"One call in a hundred waited {self.load.waits.p99:.0f} s or more for its turn. "
                "Raise --voting-concurrency if the provider allows."
            )
        if self.unpublished:
            yield (
                f"Kafka has not taken {self.unpublished} event(s): {self.kafka_error} The journal "
                f"keeps them. To send them, run this again with --out {self.record}."
            )


def minutes_of(folder: Path, start: SessionStart, log: VoteLog, load: Load) -> Minutes:
    """Counts each vote of the agenda once. Raises `RecordError` if the log has others or fewer."""
    agenda = start.agenda
    numbers = range(1, (agenda.voters or 0) + 1)
    ids = [ballot.id for ballot in agenda.slips]
    ids += [f"{motion.id}/voter-{number}" for motion in agenda.motions for number in numbers]
    votes = tuple(log.votes[name] for name in ids if name in log.votes)
    captured = sum(map(len, log.captured.values()))
    if not len(ids) == len(votes) == len(log.votes) == captured:
        raise RecordError(
            f"The count does not add up: {len(ids)} ballots were due, {captured} were cast and "
            f"{len(log.votes)} were ruled on. Start again with a new --out."
        )
    final: dict[str, list[Choice]] = {motion.id: [] for motion in agenda.motions}
    for vote in votes:
        final[vote.motion_id].append(vote.final)
    outcomes = tuple(
        Outcome(
            id=motion.id,
            motion=motion.motion,
            optimistic=Tally.of(log.captured[motion.id]),
            final=Tally.of(final[motion.id]),
        )
        for motion in agenda.motions
    )
    return Minutes(
        session=start.session,
        motions=outcomes,
        votes=votes,
        usage=log.usage,
        load=load,
        record=folder,
        transcript=folder / TRANSCRIPT,
    )

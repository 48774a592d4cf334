"""A session from start to end. What the record already holds is not done again."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime

from sandbox.jobs import File
from tournament.errors import RecordError, WaitingForAnswers
from tournament.record.folder import Record
from tournament.votes.counting.ballots import Ballot, BallotReading
from tournament.votes.counting.parsing import parse
from tournament.votes.counting.tally import Tally
from tournament.votes.sessions.limiter import Limiter, Waits
from tournament.votes.sessions.model_calls import open_model_calls
from tournament.votes.sessions.outage import Outage
from tournament.votes.sessions.polling import Poll, chunks
from tournament.votes.sessions.reader_setup import ReaderSetup
from tournament.votes.sessions.results import TRANSCRIPT, Load, Minutes, SessionEnd, minutes_of
from tournament.votes.sessions.settings import QUEUE_PER_SLOT, SessionStart
from tournament.votes.sessions.transcript import transcript
from tournament.votes.sessions.validation_queue import ValidationQueue
from tournament.votes.sessions.vote_log import VoteLog, vote_from
from tournament.votes.validation.agreement import RULES
from tournament.votes.validation.ruling import rule_on

Listener = Callable[[str], None]

END_STAGE = "reconciliation"


async def run_session(
    record: Record, start: SessionStart, setup: ReaderSetup, tell: Listener
) -> Minutes:
    log = VoteLog(record, start.agenda.motions)
    if not record.has(END_STAGE):
        load = await _collect_votes(record, start, setup, log, tell)
        _close(record, log, minutes_of(record.folder, start, log, load))
    return minutes_of(record.folder, start, log, record.stage(END_STAGE, SessionEnd).load)


def replay_session(record: Record, start: SessionStart) -> Minutes:
    """The result again, from the recorded readings. Raises `RecordError` if they do not follow."""
    end, log = record.stage(END_STAGE, SessionEnd), VoteLog(record, start.agenda.motions)
    if record.journal.torn:
        raise RecordError(f"{record.journal.path} has bytes after its last entry. Remove them.")
    minutes = minutes_of(record.folder, start, log, end.load)
    differing = [one.id for one in minutes.motions if one.final.counts != end.tallies[one.id]]
    if rule := RULES.get(start.agenda.consensus):
        for ruled in (one for entry in log.entries() for one in entry.get("findings", ())):
            vote = vote_from(ruled["vote"])
            readings = {name: BallotReading(**one) for name, one in ruled["readings"].items()}
            review = ruled["review"] and BallotReading(**ruled["review"])
            again = rule_on(Ballot(vote.id, "", "", vote.optimistic), readings, review, rule)
            if (again.final, again.ruling) != (vote.final, vote.ruling):
                differing.append(vote.id)
    if differing:
        raise RecordError(
            f"{record.folder}: {', '.join(differing[:10])} do not follow from the recorded "
            "readings. Validate the ballots again with a new --out."
        )
    return minutes


async def _collect_votes(
    record: Record, start: SessionStart, setup: ReaderSetup, log: VoteLog, tell: Listener
) -> Load:
    procedure = start.procedure
    width = procedure.voting_concurrency
    limiter, outage = Limiter(width), Outage(log, width)
    async with (
        open_model_calls(record.folder, start, log, limiter) as models,
        AsyncExitStack() as on_exit,
    ):
        on_exit.callback(outage.record_halt)

        def reached() -> int:
            return models.reached if models else 0

        async def settle(ballots: Sequence[Ballot]) -> None:
            log.begin(ballots)
            panel, before = setup.panel(ballots[0].id, models, limiter, procedure), reached()
            ruled_votes = await panel.examine(ballots)
            if reached() > before:
                outage.release()
            elif setup.needs_council and all("no_reader" in one.vote.flags for one in ruled_votes):
                outage.hold(ruled_votes)
                return
            log.rule(ruled_votes)

        queue_size = procedure.queue_size or QUEUE_PER_SLOT * width
        async with ValidationQueue(settle, width, queue_size) as queue:
            if start.agenda.slips:
                await _submit_ballots(start, log, queue, tell)
            for motion in start.agenda.motions if start.agenda.voters else ():
                assert models is not None
                try:
                    await Poll(motion, start, models, log, queue).run()
                except WaitingForAnswers as waiting:
                    queue.requests += waiting.requests
                else:
                    tell(f"{motion.id}, before validation: {Tally.of(log.captured[motion.id])}")
            await queue.drain(procedure.reconciliation_timeout)
        if not reached():
            outage.stop()
        outage.release()
    return Load(peak_calls=limiter.peak, peak_queue=queue.peak_queue, waits=Waits.of(limiter.waits))


async def _submit_ballots(
    start: SessionStart, log: VoteLog, queue: ValidationQueue, tell: Listener
) -> None:
    """Ballots cast elsewhere, motion by motion."""
    motions = {motion.motion: motion for motion in start.agenda.motions}
    order = {wording: place for place, wording in enumerate(motions)}
    last = {ballot.motion: ballot for ballot in start.agenda.slips}
    for batch in chunks(sorted(start.agenda.slips, key=lambda one: order[one.motion]), start.batch):
        for ballot in batch:
            motion, text = motions[ballot.motion], ballot.text
            log.cast(Ballot(ballot.id, motion.motion, text, parse(text), motion.id, ballot.voter))
            if ballot is last[ballot.motion]:
                log.close_poll(motion)
                tell(f"{motion.id}, before validation: {Tally.of(log.captured[motion.id])}")
        if ballots := [log.pending[ballot.id] for ballot in batch if ballot.id in log.pending]:
            await queue.submit(ballots)


def _close(record: Record, log: VoteLog, minutes: Minutes) -> None:
    text = "".join(f"{line}\n" for line in transcript(minutes, log.entries()))
    end = SessionEnd(
        at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        tallies={outcome.id: outcome.final.counts for outcome in minutes.motions},
        overrides=tuple(minutes.corrections),
        load=minutes.load,
    )
    record.commit(END_STAGE, end, files={TRANSCRIPT: File(data=text.encode())})

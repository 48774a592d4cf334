"""A session from start to end. What the record already holds is not done again."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime

from sandbox.jobs import File
from tournament.errors import RecordError, WaitingForAnswers
from tournament.record.folder import Record
from tournament.votes.counting.ballots import Ballot, Reading
from tournament.votes.counting.parsing import parse
from tournament.votes.counting.tally import Tally
from tournament.votes.sessions import transcript
from tournament.votes.sessions.input_files import Slip
from tournament.votes.sessions.limiter import Slots
from tournament.votes.sessions.model_calls import open_chamber
from tournament.votes.sessions.outage import Outage
from tournament.votes.sessions.polling import Poll, chunks
from tournament.votes.sessions.reader_setup import Seating
from tournament.votes.sessions.results import Closing, Load, Minutes, in_order, recount
from tournament.votes.sessions.settings import QUEUE_PER_SLOT, Opening
from tournament.votes.sessions.validation_queue import Validator
from tournament.votes.sessions.vote_log import Book, vote_from
from tournament.votes.validation.agreement import RULES
from tournament.votes.validation.ruling import rule_on

Listener = Callable[[str], None]

CLOSING = "reconciliation"


async def hold(record: Record, opening: Opening, seating: Seating, tell: Listener) -> Minutes:
    book = Book(record, opening.agenda.motions)
    if not record.has(CLOSING):
        _close(record, opening, book, await _sit(record, opening, seating, book, tell))
    return _minutes(record, opening, book)


def audit(record: Record, opening: Opening) -> Minutes:
    """The minutes again, from the recorded readings. Raises `RecordError` if they do not follow."""
    closing, book = record.stage(CLOSING, Closing), Book(record, opening.agenda.motions)
    if record.journal.torn:
        raise RecordError(f"{record.journal.path} has bytes after its last entry. Remove them.")
    minutes, rule = _minutes(record, opening, book), RULES.get(opening.agenda.consensus)
    differing = [one.id for one in minutes.motions if one.final.counts != closing.tallies[one.id]]
    for entry in book.entries():
        for finding in entry.get("findings", ()) if rule else ():
            vote = vote_from(finding["vote"])
            readings = {name: Reading(**one) for name, one in finding["readings"].items()}
            review = finding["review"] and Reading(**finding["review"])
            assert rule is not None
            again = rule_on(Ballot(vote.id, "", "", vote.optimistic), readings, review, rule)
            if (again.final, again.ruling) != (vote.final, vote.ruling):
                differing.append(vote.id)
    if differing:
        raise RecordError(
            f"{record.folder}: {', '.join(differing[:10])} do not follow from the recorded "
            "readings. Validate the ballots again with a new --out."
        )
    return minutes


async def _sit(
    record: Record, opening: Opening, seating: Seating, book: Book, tell: Listener
) -> Load:
    procedure = opening.procedure
    width = procedure.voting_concurrency
    slots, outage = Slots(width), Outage(book, width)
    async with (
        open_chamber(record.folder, opening, book, slots) as chamber,
        AsyncExitStack() as end,
    ):
        end.callback(outage.adjourn)

        def reached() -> int:
            return chamber.reached if chamber else 0

        async def settle(ballots: Sequence[Ballot]) -> None:
            book.begin(ballots)
            panel, before = seating.panel(ballots[0].id, chamber, slots, procedure), reached()
            findings = await panel.examine(ballots)
            if reached() > before:
                outage.release()
            elif seating.needs_council and all("no_reader" in one.vote.flags for one in findings):
                outage.hold(findings)
                return
            book.rule(findings)

        queue_size = procedure.queue_size or QUEUE_PER_SLOT * width
        async with Validator(settle, width, queue_size) as validator:
            if opening.agenda.slips:
                await _take_in(opening, book, validator, tell)
            for motion in opening.agenda.motions if opening.agenda.voters else ():
                assert chamber is not None
                try:
                    await Poll(motion, opening, chamber, book, validator).hold()
                except WaitingForAnswers as waiting:
                    validator.requests += waiting.requests
                else:
                    tell(f"{motion.id}, as parsed: {Tally.of(book.captured[motion.id])}")
            await validator.drain(procedure.reconciliation_timeout)
        if not reached():
            outage.stop()
        outage.release()
    return Load(peak_calls=slots.peak, peak_queue=validator.peak_queue, waits=slots.waits())


async def _take_in(opening: Opening, book: Book, validator: Validator, tell: Listener) -> None:
    """Ballots cast elsewhere, motion by motion."""
    motions = {motion.motion: motion for motion in opening.agenda.motions}
    piles: dict[str, list[Slip]] = {wording: [] for wording in motions}
    for slip in opening.agenda.slips:
        piles[slip.motion].append(slip)
    for slips in chunks([slip for pile in piles.values() for slip in pile], opening.batch):
        for slip in slips:
            motion, text = motions[slip.motion], slip.text
            book.cast(Ballot(slip.id, motion.motion, text, parse(text), motion.id, slip.voter))
            if slip is piles[slip.motion][-1]:
                book.close_poll(motion)
                tell(f"{motion.id}, as parsed: {Tally.of(book.captured[motion.id])}")
        if ballots := [book.pending[slip.id] for slip in slips if slip.id in book.pending]:
            await validator.submit(ballots)


def _close(record: Record, opening: Opening, book: Book, load: Load) -> None:
    votes = in_order(opening.agenda, book)
    outcomes = recount(opening.agenda, book, votes)
    text = bytearray()
    for line in transcript.transcript(opening.session, book.entries(), outcomes, votes):
        text += f"{line}\n".encode()
    closing = Closing(
        at=datetime.now(UTC).isoformat(timespec="milliseconds"),
        tallies={outcome.id: outcome.final.counts for outcome in outcomes},
        overrides=tuple(vote for vote in votes if vote.final != vote.optimistic),
        load=load,
    )
    record.commit(CLOSING, closing, files={transcript.NAME: File(data=bytes(text))})


def _minutes(record: Record, opening: Opening, book: Book) -> Minutes:
    votes = in_order(opening.agenda, book)
    return Minutes(
        session=opening.session,
        motions=recount(opening.agenda, book, votes),
        votes=votes,
        usage=book.usage,
        load=record.stage(CLOSING, Closing).load,
        record=record.folder,
        transcript=record.folder / transcript.NAME,
    )

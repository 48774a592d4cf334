"""The library's functions. Each is written once, as a coroutine, and wrapped for plain code."""

import asyncio
import importlib.util
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from tournament.common import user_files
from tournament.common.concurrency import blocking
from tournament.common.user_files import Pathish
from tournament.council.providers.keys import redact
from tournament.council.providers.roster import Roster, built_in_key_names, load_roster
from tournament.errors import (
    InputError,
    ProviderError,
    TournamentError,
    WaitingForAnswers,
    how_to_resume,
)
from tournament.record.folder import Record, new_folder, require_journal, writing
from tournament.votes.audit.events import tallies_of
from tournament.votes.counting.tally import Tally
from tournament.votes.sessions.input_files import Source, load_ballots, load_motions
from tournament.votes.sessions.reader_setup import USUAL_READERS, Lens, ReaderSetup
from tournament.votes.sessions.results import Minutes
from tournament.votes.sessions.run import Listener, replay_session, run_session
from tournament.votes.sessions.settings import (
    Agenda,
    KafkaSettings,
    SessionSettings,
    SessionStart,
    is_vote_record,
)
from tournament.votes.validation.agreement import Rule
from tournament.votes.validation.panel import Reader, Witness

HOST_VOTERS = 6


class VoteOptions(TypedDict, total=False):
    """The flags of `vote` and `validate`, and three that only code can give."""

    council: str | Sequence[str] | None
    config: Pathish | None
    out: Pathish | None
    budget: float | None
    consensus: str | Rule
    voting_concurrency: int
    task_timeout: float | None
    attempts: int | None
    queue_size: int | None
    batch: int | None
    reconciliation_timeout: float
    kafka: str | None
    kafka_prefix: str
    kafka_timeout: float
    readers: Mapping[str, Reader | Lens]
    witness: Witness | None
    progress: Listener | None


async def vote_async(
    motions: Source, *, voters: int | None = None, rounds: int = 0, **options: Unpack[VoteOptions]
) -> Minutes:
    """Put each motion to the council, after `rounds` of debate, and validate its ballots.

    If `out` holds a record of this same session, it is resumed. Raises a `TournamentError`, whose
    `record` is the folder to resume, if there is one.
    """
    setup, procedure = _check_options(options)
    items, roster = load_motions(motions), _roster(options, procedure)
    if voters is None:
        voters = HOST_VOTERS if roster.is_host else len(roster.for_role("elector"))
    agenda = _agenda(setup, motions=items, voters=voters, rounds=rounds)
    return await _open(agenda, procedure, roster, setup, options)


async def validate_async(ballots: Source, **options: Unpack[VoteOptions]) -> Minutes:
    """Validate and count ballots cast elsewhere, each with `id`, `motion` and `text`.

    It resumes and raises as `vote_async` does.
    """
    setup, procedure = _check_options(options)
    motions, slips = load_ballots(ballots)
    try:
        roster = _roster(options, procedure) if setup.needs_council else None
    except ProviderError as error:
        if any(isinstance(reader, str) for reader in setup.readers.values()):
            raise
        raise ProviderError(
            "Your readers need a witness. Give witness= an object with read() and review(), or "
            f"have a council's model be the witness. {error}"
        ) from None
    agenda = _agenda(setup, motions=motions, slips=slips)
    return await _open(agenda, procedure, roster, setup, options)


async def resume_async(
    record: Pathish, *, budget: float | None = None, progress: Listener | None = None
) -> Minutes:
    """Go on with a session as it began, repeating no finished call."""
    require_journal(Path(record))
    with writing(Path(record)) as opened:
        start = _start_of(opened)
        if own := start.agenda.own:
            raise InputError(
                f"{record} was begun with a program's own {' and '.join(own)}, which a record "
                "cannot hold. Make the same call again, with the same out."
            )
        if budget is not None:
            values = dict(start.procedure) | {"budget": budget}
            procedure = user_files.validate(SessionSettings, values, "options")
            start = start.model_copy(update={"procedure": procedure})
        setup = ReaderSetup(USUAL_READERS, None, start.agenda.consensus)
        return await _run(opened, start, setup, progress)


vote = blocking(vote_async)
validate = blocking(validate_async)
resume = blocking(resume_async)


def replay(record: Pathish) -> Minutes:
    """Check a record's hashes and rule again from its readings, with no model, or raise."""
    opened = Record.existing(Path(record))
    return replay_session(opened, _start_of(opened))


def tallies_from_kafka(
    kafka: str, *, kafka_prefix: str = "conclave", kafka_timeout: float = 10
) -> dict[str, dict[str, Tally]]:
    """Every session's tallies, by motion, from the topics alone."""
    values = {"kafka": kafka, "kafka_prefix": kafka_prefix, "kafka_timeout": kafka_timeout}
    where = user_files.validate(KafkaSettings, values, "options")
    _require_kafka()
    from tournament.votes.audit.kafka import read_topics

    return tallies_of(read_topics(where.kafka or kafka, where.kafka_prefix, where.kafka_timeout))


def _check_options(options: VoteOptions) -> tuple[ReaderSetup, SessionSettings]:
    for name in options.keys() - VoteOptions.__annotations__.keys():
        hint = user_files.did_you_mean(name, VoteOptions.__annotations__)
        raise TypeError(f"Unknown option {name!r}.{hint}")
    readers, consensus = options.get("readers", USUAL_READERS), options.get("consensus")
    setup = ReaderSetup(readers, options.get("witness"), consensus or "unanimous")
    values = {key: value for key, value in options.items() if key in SessionSettings.model_fields}
    procedure = user_files.validate(SessionSettings, values, "options")
    if procedure.kafka:
        _require_kafka()
    return setup, procedure


def _roster(options: VoteOptions, procedure: SessionSettings) -> Roster:
    return procedure.applied_to(load_roster(options.get("council"), config=options.get("config")))


def _agenda(setup: ReaderSetup, **items: Any) -> Agenda:
    seats = {"consensus": setup.rule_name, "readers": tuple(setup.readers), "own": setup.own}
    return user_files.validate(Agenda, items | seats, "options")


async def _open(
    agenda: Agenda,
    procedure: SessionSettings,
    roster: Roster | None,
    setup: ReaderSetup,
    options: VoteOptions,
) -> Minutes:
    _refuse_keys(agenda, roster)
    start = SessionStart(
        session=secrets.token_hex(8), agenda=agenda, procedure=procedure, roster=roster
    )
    out = options.get("out")
    folder = new_folder("validate" if agenda.slips else "vote") if out is None else Path(out)
    with writing(folder) as record:
        if not record.has("start"):
            record.commit("start", start)
        else:
            begun = _start_of(record)
            members = [one.roster and one.roster.members for one in (begun, start)]
            if begun.agenda != agenda or members[0] != members[1]:
                raise InputError(
                    f"{folder} holds the record of a session with other motions, ballots, voters "
                    "or readers. Give --out a new folder."
                )
            start = start.model_copy(update={"session": begun.session})
        return await _run(record, start, setup, options.get("progress"))


async def _run(
    record: Record, start: SessionStart, setup: ReaderSetup, progress: Listener | None
) -> Minutes:
    outbox, where = None, start.procedure
    if where.kafka:
        _require_kafka()
        from tournament.votes.audit.kafka import Publisher
        from tournament.votes.audit.outbox import Outbox

        send = Publisher(where.kafka, where.kafka_prefix, where.kafka_timeout).send
        outbox = Outbox(record.folder, start.session, f"{where.kafka}/{where.kafka_prefix}", send)
        outbox.start()
    try:
        minutes = await run_session(record, start, setup, progress or (lambda _: None))
    except BaseException as stop:
        if outbox:
            await asyncio.to_thread(outbox.stop, flush=isinstance(stop, WaitingForAnswers))
        if isinstance(stop, TournamentError):
            stop.at(record.folder)
        else:
            stop.add_note(how_to_resume(record.folder))
        raise
    if outbox is None:
        return minutes
    await asyncio.to_thread(outbox.stop)
    return minutes.model_copy(update={"unpublished": outbox.unsent(), "kafka_error": outbox.error})


def _start_of(record: Record) -> SessionStart:
    if not is_vote_record(record.folder):
        raise InputError(
            f"{record.folder} holds the record of a decision, not a vote. Name another folder."
        )
    return record.stage("start", SessionStart)


def _refuse_keys(agenda: Agenda, roster: Roster | None) -> None:
    text = agenda.model_dump_json()
    for name in roster.key_names if roster else built_in_key_names():
        if redact(text, [name]) != text:
            raise InputError(
                f"A motion or ballot holds the value of {name}. Take it out: it would be stored "
                "in the record and sent to the models."
            )


def _require_kafka() -> None:
    if not all(map(importlib.util.find_spec, ("confluent_kafka", "pybreaker"))):
        raise InputError("--kafka needs an extra. Run: pip install confluent-kafka pybreaker")

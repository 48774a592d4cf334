"""What every way into the loop shares: a council, a record, and the run itself."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tournament.common.user_files import Pathish, validate
from tournament.council.providers.roster import load_roster
from tournament.decision.api_keys import refuse_keys
from tournament.decision.places import known_paths
from tournament.domain.constitution import Draft, Ratification
from tournament.domain.decision import Decision, GateSettings
from tournament.domain.options import Options, Progress, RuntimeSettings
from tournament.domain.verdict import Verdict
from tournament.errors import InputError, TournamentError, how_to_resume
from tournament.library.cache import enforce_cache_limit
from tournament.loop.pipeline import run_pipeline
from tournament.loop.replay import recompute
from tournament.phases.run import open_run
from tournament.record.folder import Record, new_folder, writing
from tournament.record.start import Start
from tournament.repositories.context import with_context

Listener = Callable[[Progress], None]
Consent = Callable[[Sequence[str]], bool]
Ratifier = Callable[[Draft], Ratification | None]

# These change how a run is carried out, not what it decides.
_CHANGEABLE = {"sandbox", "cache", "budget", "allow_packages"}
_IMPROVE = " To add rounds to a finished record, use `tournament improve`."


def start_of(
    decision: Decision,
    options: Options,
    context: Sequence[Pathish],
    council: str | Sequence[str] | None,
    config: Pathish | None,
    tiers: bool,
    wants_council: bool = False,
) -> Start:
    if decision.has_only_a_base and options.rounds == 1:
        raise InputError(
            "base: there is no candidate to hold against it. Add one, or have models write some "
            "with --rounds 2."
        )
    paths = [context] if isinstance(context, str | os.PathLike) else context
    decision, roster = with_context(decision, paths), None
    if council is not None or decision.needs_council or wants_council or options.rounds > 1:
        roster = load_roster(council, config=None if config is None else Path(config), tiers=tiers)
    elif context:
        raise InputError("--context is for a council, and this decision needs none. Add --council.")
    refuse_keys(decision, roster)
    return Start(decision=decision, options=options, roster=roster)


async def run_new(start: Start, out: Pathish | None, runtime: RuntimeSettings) -> Verdict:
    """If `out` holds a record of this same decision, that run is resumed."""
    with writing(new_folder(start.decision.question) if out is None else Path(out)) as record:
        if new := not record.has("start"):
            record.commit("start", start)
        elif _gist(stored := record.stage("start", Start)) != _gist(
            start := _as_sent(start, stored)
        ):
            raise InputError(
                f"{out} holds the record of another decision. Give --out a new folder."
                + _IMPROVE * (start.options.rounds > stored.options.rounds)
            )
        record.host_paths = known_paths(start.decision)
        return await carry_out(record, start, runtime, new)


async def carry_out(
    record: Record, start: Start, runtime: RuntimeSettings, new: bool = False
) -> Verdict:
    if record.has("verdict"):
        return recompute(record)[0]

    def discard(error: TournamentError) -> bool:
        # The decision has to change, and nothing was paid for, so the folder is freed.
        if useless := isinstance(error, InputError) and new and not record.calls.made:
            record.discard()
        return useless

    with resumable(record, unless=discard):
        async with open_run(record, start, runtime) as run:
            return (await run_pipeline(run))[0]


@contextmanager
def resumable(record: Record, unless: Callable[[TournamentError], bool]) -> Iterator[None]:
    """Whatever stops the work says how to resume it. The cache is trimmed in any case.

    `unless` may throw the work away instead, and returns whether it did.
    """
    try:
        yield
    except TournamentError as error:
        if not unless(error):
            error.at(record.folder)
        raise
    except BaseException as interruption:
        interruption.add_note(how_to_resume(record.folder))
        raise
    finally:
        enforce_cache_limit()


def require_verdict(record: Record) -> None:
    record.stage("start", Start)
    if not record.has("verdict"):
        raise InputError(f"{record.folder} has no verdict yet. {how_to_resume(record.folder)}")


def _as_sent(start: Start, stored: Start) -> Start:
    """A run that an earlier release began goes on with its decision in the form that it had."""
    if not any(one.check and one.check.disputable for one in stored.decision.criteria):
        criteria = tuple(
            one.model_copy(update={"check": one.check.model_copy(update={"disputable": False})})
            if one.check
            else one
            for one in start.decision.criteria
        )
        decision = start.decision.model_copy(update={"criteria": criteria})
        start = start.model_copy(update={"decision": decision})
    decision = start.decision.model_copy(update={"search": stored.decision.search})
    start = start.model_copy(update={"decision": decision})
    old, new = stored.decision.context, start.decision.context
    if old.shown is None and not old.project and old.files == new.files:
        decision = start.decision.model_copy(update={"context": old})
        return start.model_copy(update={"decision": decision})
    return start


def _gist(start: Start) -> object:
    members = start.roster.members if start.roster else ()
    decision = start.decision.model_dump(exclude={"notes", "weights_given"})
    return decision, start.options.model_dump(exclude=_CHANGEABLE), members


def gate_settings(**values: object) -> GateSettings:
    return validate(GateSettings, values, "options")


def options_of(**values: object) -> Options:
    return validate(Options, values, "options")

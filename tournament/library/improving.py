"""`improve`: rounds of challengers for a finished record."""

from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from tournament.common.concurrency import blocking
from tournament.common.user_files import Pathish, validate
from tournament.council.budget import Plan
from tournament.council.providers.roster import Roster, load_roster
from tournament.decision.api_keys import refuse_keys
from tournament.decision.places import host_paths
from tournament.domain.options import RuntimeSettings, SandboxKind
from tournament.domain.verdict import Verdict
from tournament.errors import InputError, TournamentError, UnpricedError, how_to_resume
from tournament.evidence.challengers import can_gain
from tournament.evidence.scorecard import Evidence
from tournament.library.planning_rounds import challenge_intents, challenge_waves
from tournament.library.running import Listener, options_of, require_verdict, resumable
from tournament.loop.improving import improve_on, unfinished
from tournament.loop.replay import recompute
from tournament.record.folder import Record, require_journal, writing
from tournament.record.improvement import Improvement, last_improvement, revised_start
from tournament.record.pending import drop_pending
from tournament.record.start import Start


async def improve_async(
    record: Pathish,
    *,
    rounds: int = 1,
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
    budget: float | None = None,
    sandbox: SandboxKind | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
) -> Verdict:
    """Add up to `rounds` rounds of challengers to a finished record, and give the new verdict.

    The council is the record's own, unless one is given. `budget` caps these rounds alone. The
    record keeps its verdict until the new one is whole; `resume` goes on from a stop.
    """
    runtime = RuntimeSettings(workers, cluster, progress)
    require_journal(Path(record))
    with writing(Path(record)) as opened:
        _finished(opened)
        begun = last_improvement(pending) if (pending := unfinished(opened)) else None
        start = revised_start(pending or opened)
        roster = _roster(start, council, config, tiers)
        given = {
            "rounds": rounds,
            "roster": roster,
            "budget": begun.budget if begun and budget is None else budget,
            "sandbox": sandbox or (begun or start.options).sandbox,
            "earlier_calls": len(opened.calls.made),
        }
        wanted = validate(Improvement, given, "options")
        if begun and (begun.rounds, begun.roster.members) != (rounds, roster.members):
            raise InputError(
                f"Other rounds were begun on {record}. {how_to_resume(opened.folder)}\n"
                f"To give them up, delete {opened.pending_folder}."
            )
        return await _carry_out(opened, wanted, runtime)


async def resume_improving(
    record: Record, runtime: RuntimeSettings, budget: float | None, sandbox: SandboxKind | None
) -> Verdict | None:
    """None unless rounds were begun on the record, and have not ended."""
    if not ((pending := unfinished(record)) and (begun := last_improvement(pending))):
        return None
    changes = {"budget": budget, "sandbox": sandbox}
    changes = {key: value for key, value in changes.items() if value is not None}
    return await _carry_out(
        record, validate(Improvement, dict(begun) | changes, "options"), runtime
    )


def plan_improvement(
    record: Pathish,
    *,
    rounds: int = 1,
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
) -> Plan:
    """The model calls that `improve` would make, and a bound on their cost. Nothing is run."""
    opened = Record.existing(Path(record))
    evidence, start = _finished(opened), revised_start(opened)
    roster = _roster(start, council, config, tiers)
    validate(Improvement, {"rounds": rounds, "roster": roster}, "options")
    rounds *= can_gain(evidence)
    estimated = any(one.kind == "estimate-only" for one in evidence.lineup.criteria)
    plan = Plan.of(challenge_intents(start.decision, roster, rounds, estimated), roster)
    return plan.model_copy(update={"waves": challenge_waves(start.decision, rounds)})


async def _carry_out(record: Record, wanted: Improvement, runtime: RuntimeSettings) -> Verdict:
    record.host_paths = host_paths(record.stage("start", Start).decision, record.folder)
    start = record.stage("start", Start)
    options = options_of(
        **dict(start.options) | {"budget": wanted.budget, "sandbox": wanted.sandbox}
    )
    start = start.model_copy(update={"options": options, "roster": wanted.roster})
    with resumable(record, unless=lambda error: _drop_if_unpaid(record, wanted, error)):
        return await improve_on(record, start, runtime, wanted)


def _drop_if_unpaid(record: Record, wanted: Improvement, error: TournamentError) -> bool:
    pending = unfinished(record)
    unpaid = pending and len(pending.calls.made) == wanted.earlier_calls
    if isinstance(error, InputError | UnpricedError) and unpaid and not _awaits_host(record):
        # The command has to change, and nothing is lost by beginning again.
        drop_pending(record)
        return True
    return False


def _awaits_host(record: Record) -> bool:
    return (record.folder / "requests").exists()


def _finished(record: Record) -> Evidence:
    require_verdict(record)
    if record.format == 1:
        raise InputError(
            f"{record.folder} has record format 1, whose scoring cannot take new rounds. This "
            f"makes a new record from it: tournament decide {quote(str(record.folder))} --rounds 2"
        )
    return recompute(record)[1]


def _roster(
    start: Start, council: str | Sequence[str] | None, config: Pathish | None, tiers: bool
) -> Roster:
    if start.roster and council is None and config is None and not tiers:
        return start.roster
    roster = load_roster(council, config=None if config is None else Path(config), tiers=tiers)
    refuse_keys(start.decision, roster)
    return roster


improve = blocking(improve_async)

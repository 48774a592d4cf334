"""The library's functions. Each is written once, as a coroutine, and wrapped for plain code."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gate
from gate import Ruling, Scorecard
from gate.scorecard import Policy
from tournament.common.concurrency import blocking
from tournament.common.user_files import Pathish, read_json, validate
from tournament.council.budget import Plan
from tournament.council.providers.roster import load_roster as convene
from tournament.decision.api_keys import refuse_keys
from tournament.decision.context import gather
from tournament.decision.loading import load
from tournament.decision.reuse import under_constitution
from tournament.domain.constitution import Draft, Ratification, changes_to
from tournament.domain.decision import GateSettings
from tournament.domain.options import Options, Progress, RuntimeSettings, SandboxKind
from tournament.domain.verdict import Replay, Verdict
from tournament.errors import InputError, TournamentError, how_to_resume
from tournament.library.planning import plan_of
from tournament.loop.pipeline import run_pipeline
from tournament.loop.replay import recompute, rerun_record
from tournament.phases.run import open_run
from tournament.record.folder import Record, new_folder, require_journal, writing
from tournament.record.start import Start

Listener = Callable[[Progress], None]
Consent = Callable[[Sequence[str]], bool]
Ratifier = Callable[[Draft], Ratification | None]

# These change how a run is carried out, not what it decides.
_CHANGEABLE = {"sandbox", "cache", "budget", "allow_packages"}


async def decide_async(
    question_or_path: Pathish | None = None,
    *,
    context: Sequence[Pathish] = (),
    constitution: Pathish | None = None,
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
    out: Pathish | None = None,
    electors: int = 6,
    candidates: int | None = None,
    policy: Policy | None = None,
    eps: float | None = None,
    weight_slack: float | None = None,
    tau_g: float | None = None,
    tau_n: float | None = None,
    allow_packages: Sequence[str] = (),
    apt: Sequence[str] = (),
    ratify: bool = False,
    budget: float | None = None,
    sandbox: SandboxKind = "auto",
    cache: bool = True,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
    consent: Consent | None = None,
    ratifier: Ratifier | None = None,
) -> Verdict:
    """Decide a question, a decision file, or a folder with a `decision.toml`.

    The arguments are the flags of `tournament decide`. If `out` holds a record of this same
    decision, that run is resumed. Raises a `TournamentError`, whose `record` is the folder to
    resume, if there is one.
    """
    settings = _gate_settings(
        policy=policy, eps=eps, weight_slack=weight_slack, tau_g=tau_g, tau_n=tau_n
    )
    options = _options(
        electors=electors,
        candidates=candidates,
        gate=settings,
        allow_packages=allow_packages,
        apt=apt,
        ratify=ratify,
        budget=budget,
        sandbox=sandbox,
        cache=cache,
    )
    runtime = RuntimeSettings(workers, cluster, progress, consent, ratifier)
    start = _start(question_or_path, context, constitution, council, config, tiers, options)
    with writing(new_folder(start.decision.question) if out is None else Path(out)) as record:
        if new := not record.has("start"):
            record.commit("start", start)
        elif _gist(record.stage("start", Start)) != _gist(start):
            raise InputError(
                f"{out} holds the record of another decision. Give --out a new folder."
            )
        return await _carry_out(record, start, runtime, new)


async def resume_async(
    record: Pathish,
    *,
    allow_packages: Sequence[str] | None = None,
    budget: float | None = None,
    sandbox: SandboxKind | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
    consent: Consent | None = None,
    ratifier: Ratifier | None = None,
) -> Verdict:
    """Go on with a run, repeating no finished call. What is not given stays as the run began."""
    runtime = RuntimeSettings(workers, cluster, progress, consent, ratifier)
    require_journal(Path(record))
    with writing(Path(record)) as opened:
        start = opened.stage("start", Start)
        given = {"allow_packages": allow_packages, "budget": budget, "sandbox": sandbox}
        changes = {key: value for key, value in given.items() if value is not None}
        options = _options(**dict(start.options) | changes)
        return await _carry_out(opened, start.model_copy(update={"options": options}), runtime)


async def replay_async(
    record: Pathish,
    *,
    rerun: bool = False,
    sandbox: SandboxKind = "auto",
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
) -> Replay:
    """Check every hash of a record and recompute its verdict, or raise `RecordError`.

    It needs no model, sandbox or network, unless `rerun` asks for the checks to be executed again.
    """
    opened = Record.existing(Path(record))
    if not rerun:
        return Replay(**dict(recompute(opened)[0]))
    options = _options(sandbox=sandbox, cache=False)
    return await rerun_record(opened, options, RuntimeSettings(workers, cluster, progress))


def judge(
    scorecard: Scorecard | Mapping[str, Any] | Pathish,
    *,
    policy: Policy | None = None,
    eps: float | None = None,
    weight_slack: float | None = None,
    tau_g: float | None = None,
    tau_n: float | None = None,
) -> Ruling:
    """Run the gate alone, on a scorecard or its JSON file. Arguments override its `gate`."""
    settings = _gate_settings(
        policy=policy, eps=eps, weight_slack=weight_slack, tau_g=tau_g, tau_n=tau_n
    )
    if isinstance(scorecard, str | os.PathLike):
        card = validate(Scorecard, read_json(Path(scorecard)), scorecard)
    else:
        card = validate(Scorecard, scorecard, "scorecard")
    return gate.judge(card.model_copy(update={"gate": settings.over(card.gate)}))


def plan(
    question_or_path: Pathish | None = None,
    *,
    context: Sequence[Pathish] = (),
    constitution: Pathish | None = None,
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
    electors: int = 6,
    candidates: int | None = None,
) -> Plan:
    """The model calls that `decide` would make, and a bound on their cost. Nothing is run."""
    options = _options(electors=electors, candidates=candidates)
    return plan_of(_start(question_or_path, context, constitution, council, config, tiers, options))


def draft(record: Pathish) -> Draft:
    """The draft constitution of a run that is waiting for ratification."""
    return _awaiting_ratification(Record.existing(Path(record)))


def ratify(
    record: Pathish, *, veto: Sequence[str] = (), weights: Mapping[str, float] | None = None
) -> Ratification:
    """Accept a waiting run's draft, with these changes. Then `resume` the run."""
    require_journal(Path(record))
    with writing(Path(record)) as opened:
        changes = changes_to(_awaiting_ratification(opened), veto, weights or {})
        opened.commit("ratification", changes)
    return changes


def _awaiting_ratification(record: Record) -> Draft:
    if record.has("constitution") or record.has("ratification"):
        raise InputError(
            f"The constitution in {record.folder} is settled. To change it, finish the run and "
            "decide again from the record's decision.toml."
        )
    if not record.has("draft"):
        raise InputError(
            f"{record.folder} has no draft. A run begun with --ratify stops when it has one. "
            f"{how_to_resume(record.folder)}"
        )
    return record.stage("draft", Draft)


def _start(
    source: Pathish | None,
    context: Sequence[Pathish],
    constitution: Pathish | None,
    council: str | Sequence[str] | None,
    config: Pathish | None,
    tiers: bool,
    options: Options,
) -> Start:
    decision, roster = None if source is None else load(source), None
    if constitution is not None:
        decision = under_constitution(Path(constitution), decision, options)
    if decision is None:
        raise InputError("Give a question in quotes, or the path of a decision file.")
    paths = [context] if isinstance(context, str | os.PathLike) else context
    decision = decision.model_copy(update={"context": gather(paths)})
    more_wanted = (options.candidates or 0) > len(decision.candidates)
    if council is not None or decision.needs_council or more_wanted:
        roster = convene(council, config=None if config is None else Path(config), tiers=tiers)
    elif context:
        raise InputError("--context is for a council, and this decision needs none. Add --council.")
    refuse_keys(decision, roster)
    return Start(decision=decision, options=options, roster=roster)


async def _carry_out(
    record: Record, start: Start, runtime: RuntimeSettings, new: bool = False
) -> Verdict:
    if record.has("verdict"):
        return recompute(record)[0]
    try:
        async with open_run(record, start, runtime) as run:
            return (await run_pipeline(run))[0]
    except TournamentError as error:
        if isinstance(error, InputError) and new and not record.calls.made:
            # The decision has to change, and nothing was paid for, so the folder is freed.
            record.discard()
        else:
            error.at(record.folder)
        raise
    except BaseException as interruption:
        interruption.add_note(how_to_resume(record.folder))
        raise


def _gist(start: Start) -> object:
    members = start.roster.members if start.roster else ()
    return start.decision, start.options.model_dump(exclude=_CHANGEABLE), members


def _gate_settings(**values: object) -> GateSettings:
    return validate(GateSettings, values, "options")


def _options(**values: object) -> Options:
    return validate(Options, values, "options")


decide = blocking(decide_async)
resume = blocking(resume_async)
replay = blocking(replay_async)

"""The library's functions. Each is written once, as a coroutine, and wrapped for plain code."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import gate
from gate import Ruling, Scorecard
from gate.scorecard import Policy
from tournament.common.concurrency import blocking
from tournament.common.user_files import Pathish, read_json, validate
from tournament.council.budget import Plan
from tournament.decision.places import host_paths
from tournament.decision.reuse import under_constitution
from tournament.domain.constitution import Draft, Ratification, changes_to
from tournament.domain.options import Options, RuntimeSettings, SandboxKind
from tournament.domain.verdict import Replay, Verdict
from tournament.errors import InputError, how_to_resume
from tournament.library.improving import resume_improving
from tournament.library.planning import plan_of
from tournament.library.running import (
    Consent,
    Listener,
    Ratifier,
    carry_out,
    gate_settings,
    options_of,
    run_new,
    start_of,
)
from tournament.loop.replay import recompute, rerun_record
from tournament.record.folder import Record, require_journal, writing
from tournament.record.start import Start
from tournament.repositories.projects import load_equipped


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
    rounds: int = 1,
    policy: Policy | None = None,
    eps: float | None = None,
    weight_slack: float | None = None,
    tau_g: float | None = None,
    tau_n: float | None = None,
    allow_packages: Sequence[str] = (),
    apt: Sequence[str] = (),
    trusted: bool = False,
    search: int | None = None,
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
    settings = gate_settings(
        policy=policy, eps=eps, weight_slack=weight_slack, tau_g=tau_g, tau_n=tau_n
    )
    options = options_of(
        electors=electors,
        candidates=candidates,
        rounds=rounds,
        gate=settings,
        allow_packages=allow_packages,
        apt=apt,
        ratify=ratify,
        budget=budget,
        sandbox=sandbox,
        cache=cache,
        search=search,
    )
    runtime = RuntimeSettings(workers, cluster, progress, consent, ratifier)
    start = _start(
        question_or_path, context, constitution, council, config, tiers, options, trusted, consent
    )
    return await run_new(start, out, runtime)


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
        _refuse_late_consent(opened, start, allow_packages or ())
        if not opened.has("verdict"):
            start = _locate(opened)
        elif improved := await resume_improving(opened, runtime, budget, sandbox):
            return improved
        given = {"allow_packages": allow_packages, "budget": budget, "sandbox": sandbox}
        changes = {key: value for key, value in given.items() if value is not None}
        options = options_of(**dict(start.options) | changes)
        return await carry_out(opened, start.model_copy(update={"options": options}), runtime)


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
    options = options_of(sandbox=sandbox, cache=False)
    _locate(opened)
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
    settings = gate_settings(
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
    rounds: int = 1,
    ratify: bool = False,
) -> Plan:
    """The model calls that `decide` would make, and a bound on their cost. Nothing is run."""
    options = options_of(electors=electors, candidates=candidates, rounds=rounds, ratify=ratify)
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


def _locate(record: Record) -> Start:
    """Find the base and the data, which the record knows only by their hashes."""
    record.host_paths = host_paths(record.stage("start", Start).decision, record.folder)
    return record.stage("start", Start)


def _refuse_late_consent(record: Record, start: Start, names: Sequence[str]) -> None:
    settled = start.decision.base or record.has("packages")
    allowed = {*start.options.allow_packages}
    if settled and "any" not in allowed and set(names) - allowed:
        raise InputError(
            f"What {record.folder} installs is settled. To allow more, run the first command "
            "again with --allow-packages and a new --out."
        )


def _start(
    source: Pathish | None,
    context: Sequence[Pathish],
    constitution: Pathish | None,
    council: str | Sequence[str] | None,
    config: Pathish | None,
    tiers: bool,
    options: Options,
    trusted: bool = False,
    consent: Consent | None = None,
) -> Start:
    decision = None
    if source is not None:
        decision = load_equipped(source, trusted, options.allow_packages, consent)
    if constitution is not None:
        decision = under_constitution(Path(constitution), decision, options, trusted)
    if decision is None:
        raise InputError("Give a question in quotes, or the path of a decision file.")
    more_wanted = (options.candidates or 0) > len(decision.candidates)
    if more_wanted and decision.base:
        raise InputError("A council does not write changes to a base. Leave out --candidates.")
    return start_of(decision, options, context, council, config, tiers, more_wanted)


decide = blocking(decide_async)
resume = blocking(resume_async)
replay = blocking(replay_async)

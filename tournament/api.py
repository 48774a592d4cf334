"""The library's functions. Each is written once, as a coroutine, and wrapped for plain code."""

import functools
import os
from collections.abc import Callable, Coroutine, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import gate
from gate import Ruling, Scorecard
from gate.scorecard import Policy
from tournament import audit
from tournament.council.budget import Plan
from tournament.council.roster import convene
from tournament.decision.loading import load
from tournament.decision.model import GateKnobs
from tournament.errors import InputError, TournamentError
from tournament.options import Options, Progress, SandboxKind, Surroundings
from tournament.pipeline import hold
from tournament.planning import plan_of
from tournament.reading import read_json, validate
from tournament.record.folder import Record, how_to_resume, new_folder, require_journal, writing
from tournament.record.secrecy import refuse_keys
from tournament.record.stages import Start
from tournament.run import open_run
from tournament.verdict import Replay, Verdict
from tournament.waves import run_sync

P = ParamSpec("P")
T = TypeVar("T")
Pathish = str | os.PathLike[str]
Listener = Callable[[Progress], None]
Consent = Callable[[Sequence[str]], bool]

# These change how a run is carried out, not what it decides.
_CHANGEABLE = {"sandbox", "cache", "budget", "allow_packages"}


async def decide_async(
    question_or_path: Pathish,
    *,
    council: str | None = None,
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
    budget: float | None = None,
    sandbox: SandboxKind = "auto",
    cache: bool = True,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Listener | None = None,
    consent: Consent | None = None,
) -> Verdict:
    """Decide a question, a decision file, or a folder with a `decision.toml`.

    The arguments are the flags of `tournament decide`. If `out` holds a record of this same
    decision, that run is resumed. Raises a `TournamentError`, whose `record` is the folder to
    resume, if there is one.
    """
    knobs = _knobs(policy=policy, eps=eps, weight_slack=weight_slack, tau_g=tau_g, tau_n=tau_n)
    options = _options(
        electors=electors,
        candidates=candidates,
        gate=knobs,
        allow_packages=allow_packages,
        apt=apt,
        budget=budget,
        sandbox=sandbox,
        cache=cache,
    )
    surroundings = _surroundings(workers, cluster, progress, consent)
    start = _start(question_or_path, council, config, tiers, options)
    with writing(new_folder(start.decision.question) if out is None else Path(out)) as record:
        if not record.has("start"):
            record.commit("start", start)
        elif _gist(record.stage("start", Start)) != _gist(start):
            raise InputError(
                f"{out} holds the record of another decision. Give --out a new folder."
            )
        return await _carry_out(record, start, surroundings)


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
) -> Verdict:
    """Go on with a run, repeating no finished call. What is not given stays as the run began."""
    surroundings = _surroundings(workers, cluster, progress, consent)
    require_journal(Path(record))
    with writing(Path(record)) as opened:
        start = opened.stage("start", Start)
        given = {"allow_packages": allow_packages, "budget": budget, "sandbox": sandbox}
        changes = {key: value for key, value in given.items() if value is not None}
        options = _options(**dict(start.options) | changes)
        return await _carry_out(opened, start.model_copy(update={"options": options}), surroundings)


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
    try:
        opened = Record.existing(Path(record))
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
    if not rerun:
        return Replay(**dict(audit.recompute(opened)))
    options = _options(sandbox=sandbox, cache=False)
    return await audit.rerun(opened, options, _surroundings(workers, cluster, progress, None))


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
    knobs = _knobs(policy=policy, eps=eps, weight_slack=weight_slack, tau_g=tau_g, tau_n=tau_n)
    if isinstance(scorecard, str | os.PathLike):
        card = validate(Scorecard, read_json(Path(scorecard)), scorecard)
    else:
        card = validate(Scorecard, scorecard, "scorecard")
    return gate.judge(card.model_copy(update={"gate": knobs.over(card.gate)}))


def plan(
    question_or_path: Pathish,
    *,
    council: str | None = None,
    config: Pathish | None = None,
    tiers: bool = False,
    electors: int = 6,
    candidates: int | None = None,
) -> Plan:
    """The model calls that `decide` would make, and a bound on their cost. Nothing is run."""
    options = _options(electors=electors, candidates=candidates)
    return plan_of(_start(question_or_path, council, config, tiers, options))


def _start(
    source: Pathish, council: str | None, config: Pathish | None, tiers: bool, options: Options
) -> Start:
    decision, roster = load(source), None
    more_wanted = (options.candidates or 0) > len(decision.candidates)
    if council is not None or decision.needs_council or more_wanted:
        roster = convene(council, config=None if config is None else Path(config), tiers=tiers)
    refuse_keys(decision, roster)
    return Start(decision=decision, options=options, roster=roster)


async def _carry_out(record: Record, start: Start, surroundings: Surroundings) -> Verdict:
    if record.has("verdict"):
        return audit.recompute(record)
    try:
        async with open_run(record, start, surroundings) as run:
            return await hold(run)
    except TournamentError as error:
        waiting = start.roster is not None and (record.folder / "requests").exists()
        if isinstance(error, InputError) and not record.ledger.calls and not waiting:
            # The decision has to change, and nothing was paid for, so the folder is freed.
            record.discard()
        else:
            error.record = record.folder
            error.add_note(how_to_resume(record.folder))
        raise
    except BaseException as interruption:
        interruption.add_note(how_to_resume(record.folder))
        raise


def _gist(start: Start) -> object:
    members = start.roster.members if start.roster else ()
    return start.decision, start.options.model_dump(exclude=_CHANGEABLE), members


def _knobs(**values: object) -> GateKnobs:
    return validate(GateKnobs, values, "options")


def _options(**values: object) -> Options:
    return validate(Options, values, "options")


def _surroundings(
    workers: int | None, cluster: str | None, progress: Listener | None, consent: Consent | None
) -> Surroundings:
    if workers is not None and not 1 <= workers <= 256:
        raise InputError(f"options: workers: should be from 1 to 256, not {workers}.")
    return Surroundings(workers, cluster, progress, consent)


def _blocking(function: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return run_sync(function(*args, **kwargs))

    call.__name__ = call.__qualname__ = function.__name__.removesuffix("_async")
    return call


decide = _blocking(decide_async)
resume = _blocking(resume_async)
replay = _blocking(replay_async)

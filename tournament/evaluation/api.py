"""The three ways to evaluate: replay recordings, plan a live run, and carry one out."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tournament.common.concurrency import run_sync
from tournament.common.user_files import Pathish, validate
from tournament.council.ask.question import ELITE_QUORUM
from tournament.council.budget import Plan, check_budget
from tournament.council.providers.roster import Roster, load_roster
from tournament.domain.options import Progress, RuntimeSettings, SandboxKind
from tournament.errors import (
    BudgetError,
    InputError,
    ProviderError,
    RecordError,
    TournamentError,
)
from tournament.evaluation.checkpoint import Checkpoint, seal_key
from tournament.evaluation.live_run import LiveRun, Pair, planned_attempts
from tournament.evaluation.paid_calls import prices_sha256
from tournament.evaluation.recording import ARMS, METHODS, Recording, load, load_all, method_of
from tournament.evaluation.run_setup import RunSetup, forecast
from tournament.evaluation.scores import Evaluation, score
from tournament.evaluation.suite import choose, suite
from tournament.record.folder import Record, writing

DEFAULT_FOLDER = Path(".tournament", "eval")


class EvaluationPlan(Plan):
    tasks: int
    prices_sha256: str | None


def replay_evaluation(
    recordings: Sequence[Pathish] = (), *, tasks: Sequence[str] = (), arms: Sequence[str] = ()
) -> Evaluation:
    """The figures of run folders or recording files; by default, of those that are shipped."""
    found = load_all([Path(path) for path in recordings])
    return score(_narrowed(found, tasks, arms), choose("--arms", arms, ARMS))


def export_evaluation(
    run: Pathish,
    to: Pathish,
    *,
    note: str = "",
    tasks: Sequence[str] = (),
    arms: Sequence[str] = (),
) -> None:
    """Write a finished run as one recording file. `note` says which model answered, and how."""
    recording = _narrowed({"": load(Path(run))}, tasks, arms)[""]
    if recording.pending:
        names = ", ".join(dict.fromkeys(task for task, _ in recording.pending))
        raise InputError(f"{run} has not finished {names}. Finish it, or choose with --tasks.")
    if not recording.attempts:
        raise InputError(f"{run} holds none of those tasks and arms. Choose others.")
    if Path(to).suffix != ".json":
        raise InputError(f"--export: {to} should be a file whose name ends in .json.")
    recording.model_copy(update={"note": note or recording.note}).save(Path(to))


def plan_evaluation(
    council: str | Sequence[str],
    *,
    config: Pathish | None = None,
    tasks: Sequence[str] = (),
    arms: Sequence[str] = (),
    electors: int | None = None,
    candidates: int | None = None,
    voters: int | None = None,
) -> EvaluationPlan:
    """The calls that `evaluate` would make from the start, and a bound on their cost."""
    roster = load_roster(council, config=config)
    setup = _setup(roster, {"electors": electors, "candidates": candidates, "voters": voters})
    pairs = _pairs(tasks, arms, [], setup)
    return EvaluationPlan(
        **dict(forecast(setup, roster, pairs)),
        tasks=len({task for task, _ in pairs}),
        prices_sha256=setup.prices_sha256,
    )


def evaluate(
    council: str | Sequence[str],
    *,
    config: Pathish | None = None,
    out: Pathish | None = None,
    tasks: Sequence[str] = (),
    arms: Sequence[str] = (),
    electors: int | None = None,
    candidates: int | None = None,
    voters: int | None = None,
    budget: float | None = None,
    key: Pathish | None = None,
    sandbox: SandboxKind = "auto",
    workers: int | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Evaluation:
    """Put the suite to a council, or go on with the run in `out`.

    Any council but `host` is paid for, and needs `budget`, the cap on the whole run.
    """
    roster = load_roster(council, config=config)
    check_payment(roster, budget)
    folder, runtime = Path(out or DEFAULT_FOLDER), RuntimeSettings(workers, progress=progress)
    counts = {"electors": electors, "candidates": candidates, "voters": voters}
    with writing(folder) as record:
        setup = _setup(roster, counts, record)
        checkpoint = None
        if budget is not None:
            checkpoint = Checkpoint(folder, seal_key(None if key is None else Path(key), folder))
            checkpoint.restore()
            record = Record(folder)
        pairs = _pairs(tasks, arms, [e.pair for e in planned_attempts(record) if e.current], setup)
        if not record.has("start"):
            record.commit("start", setup)
        run = LiveRun(record, setup, roster, sandbox, runtime)
        try:
            if checkpoint and budget is not None:
                recording = run_sync(run.paid(pairs, checkpoint, budget))
            else:
                recording = run_sync(run.with_host(pairs))
        except (TournamentError, KeyboardInterrupt) as stop:
            if isinstance(stop, TournamentError):
                stop.record = folder
            change = " with a higher --budget" if type(stop) is BudgetError else ""
            stop.add_note(f"To go on with {folder}, run the same command again{change}.")
            raise
    return score({str(folder): recording})


def check_payment(roster: Roster, budget: float | None) -> None:
    check_budget(budget)
    if roster.is_host and budget is not None:
        raise InputError("The host's answers are not paid for here. Leave out --budget.")
    if not roster.is_host and budget is None:
        raise InputError("A paid run needs a cap. Give --budget USD with --execute.")
    if roster.keyless:
        raise ProviderError(
            f"No key is set for {', '.join(roster.keyless)}, whose silence would count against "
            "the council. Set it (`tournament providers` names it), or leave the model out."
        )


def _setup(
    roster: Roster, counts: Mapping[str, int | None], record: Record | None = None
) -> RunSetup:
    """What is not given stays as the run began, and what is given must agree with it."""
    given: dict[str, object] = {name: count for name, count in counts.items() if count is not None}
    given["council"] = tuple(member.id for member in roster.members)
    given["prices_sha256"] = None if roster.is_host else prices_sha256(roster)
    if record is None or not record.has("start"):
        return validate(RunSetup, given, "options")
    try:
        began = record.stage("start", RunSetup)
    except RecordError:
        raise InputError(f"{record.folder} is no evaluation. Give --out a new folder.") from None
    for name in (name for name in given if given[name] != getattr(began, name)):
        old = ",".join(began.council) if name == "council" else getattr(began, name)
        what = "other prices or max_tokens" if name == "prices_sha256" else f"--{name} {old}"
        raise InputError(
            f"{record.folder} began with {what}. Keep to that, or give --out a new folder."
        )
    return began


def _pairs(
    tasks: Sequence[str], arms: Sequence[str], planned: Sequence[Pair], setup: RunSetup
) -> list[Pair]:
    """What is not chosen is taken from the run so far, and in a new run is everything."""
    names = choose("--tasks", tasks, suite())
    methods = list(dict.fromkeys(map(method_of, choose("--arms", arms, ARMS))))
    usual = [method for method in METHODS if not planned or method in {m for _, m in planned}]
    pairs = [
        (name, method)
        for name in names or dict.fromkeys(task for task, _ in planned) or suite()
        for method in methods or [m for task, m in planned if task == name] or usual
    ]
    if setup.voters < ELITE_QUORUM and any(method == "elite" for _, method in pairs):
        raise InputError(f"The elite arm needs {ELITE_QUORUM} --voters. Leave it out with --arms.")
    return pairs


def _narrowed(
    recordings: Mapping[str, Recording], tasks: Sequence[str], arms: Sequence[str]
) -> dict[str, Recording]:
    recorded = [attempt.task for one in recordings.values() for attempt in one.attempts]
    names = choose("--tasks", tasks, dict.fromkeys([*suite(), *recorded]))
    methods = {method_of(arm) for arm in choose("--arms", arms, ARMS)}
    return {name: one.only(names, methods) for name, one in recordings.items()}

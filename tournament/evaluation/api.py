"""The ways to evaluate: replay recordings, plan a live run, carry one out, and time it again."""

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
from tournament.evaluation.recording import (
    ARMS,
    METHODS,
    RESULTS,
    Method,
    Recording,
    load,
    load_all,
    method_of,
)
from tournament.evaluation.run_setup import RunSetup, forecast
from tournament.evaluation.scores import Evaluation, score
from tournament.evaluation.suite import choose, choose_tasks, suite
from tournament.evaluation.timing import finished, time_tasks
from tournament.record.folder import Record, writing

DEFAULT_FOLDER = Path(".tournament", "eval")
_FOR_SPEED: tuple[Method, ...] = ("one", "tournament", "independent")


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


def retime_evaluation(
    run: Pathish,
    *,
    tasks: Sequence[str] = (),
    sandbox: SandboxKind = "auto",
    progress: Callable[[Progress], None] | None = None,
) -> Evaluation:
    """Time the finished speed tasks of a run's folder or a recording again. No model is asked.

    A folder keeps the new timings. A file is left as it is.
    """
    path = Path(run)
    recording = load(path)
    names = finished(_narrowed({"": recording}, tasks, ())[""])
    if not names:
        raise InputError(f"--retime: {run} has no finished speed task. Run one with --tasks speed.")
    runtime = RuntimeSettings(progress=progress)
    if path.is_dir():
        with writing(path):
            recording = run_sync(time_tasks(load(path), names, sandbox, runtime, path / RESULTS))
    else:
        recording = run_sync(time_tasks(recording, names, sandbox, runtime, None))
    return score(_narrowed({str(run): recording}, tasks, ()))


def plan_evaluation(
    council: str | Sequence[str],
    *,
    config: Pathish | None = None,
    tasks: Sequence[str] = (),
    arms: Sequence[str] = (),
    electors: int | None = None,
    candidates: int | None = None,
    voters: int | None = None,
    rounds: int | None = None,
) -> EvaluationPlan:
    """The calls that `evaluate` would make from the start, and a bound on their cost."""
    roster = load_roster(council, config=config)
    counts = {"electors": electors, "candidates": candidates, "voters": voters, "rounds": rounds}
    setup = _setup(roster, counts)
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
    rounds: int | None = None,
    jobs: int = 1,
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
    if jobs < 1 or (jobs > 1 and not roster.is_host):
        raise InputError(f"--jobs should be 1, or more with --council host; not {jobs}.")
    folder, runtime = Path(out or DEFAULT_FOLDER), RuntimeSettings(workers, progress=progress)
    counts = {"electors": electors, "candidates": candidates, "voters": voters, "rounds": rounds}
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
                recording = run_sync(run.with_host(pairs, jobs))
            done = finished(recording.only({task for task, _ in pairs}, ()))
            if untimed := [task for task in done if task not in recording.timings]:
                timing = time_tasks(recording, untimed, sandbox, runtime, folder / RESULTS)
                recording = run_sync(timing)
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
    names = choose_tasks(tasks, suite())
    methods = list(dict.fromkeys(map(method_of, choose("--arms", arms, ARMS))))
    pairs = [
        (name, method)
        for name in names or dict.fromkeys(task for task, _ in planned) or suite()
        for method in METHODS
        if method in (methods or _usual(name, planned))
        if method != "independent" or suite()[name].function
    ]
    if not pairs:
        raise InputError("The independent arm is only for speed tasks. Add --tasks speed.")
    if setup.voters < ELITE_QUORUM and any(method == "elite" for _, method in pairs):
        raise InputError(f"The elite arm needs {ELITE_QUORUM} --voters. Leave it out with --arms.")
    return pairs


def _usual(task: str, planned: Sequence[Pair]) -> Sequence[Method]:
    """The methods that the run has for this task, or else for others of its kind."""
    timed = bool(suite()[task].function)
    own = [method for name, method in planned if name == task]
    alike = [method for name, method in planned if bool(suite()[name].function) == timed]
    return own or alike or (_FOR_SPEED if timed else METHODS)


def _narrowed(
    recordings: Mapping[str, Recording], tasks: Sequence[str], arms: Sequence[str]
) -> dict[str, Recording]:
    recorded = [attempt.task for one in recordings.values() for attempt in one.attempts]
    names = choose_tasks(tasks, dict.fromkeys([*suite(), *recorded]))
    methods = {method_of(arm) for arm in choose("--arms", arms, ARMS)}
    return {name: one.only(names, methods) for name, one in recordings.items()}

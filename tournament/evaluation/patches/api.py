"""Runs the arms on a file of labelled patches, and prints kept results again."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from tournament.common.concurrency import run_sync
from tournament.common.user_files import Pathish, missing
from tournament.council.providers.roster import load_roster
from tournament.decision.git.repository import require_repository
from tournament.domain.options import RuntimeSettings, SandboxKind
from tournament.errors import InputError, WaitingForAnswers
from tournament.evaluation.api import check_payment
from tournament.evaluation.patches.endings import ARMS, Arm, PatchResults, TaskResult, read_results
from tournament.evaluation.patches.scores import PatchEvaluation, score
from tournament.evaluation.patches.task_run import Settings, TaskRun
from tournament.evaluation.patches.tasks import choose_tasks, read_tasks
from tournament.evaluation.suite import choose

DEFAULT_FOLDER = Path(".tournament", "eval-patches")


def evaluate_patches(
    patches: Pathish,
    *,
    clones: Mapping[str, Pathish] = {},
    council: str | Sequence[str] | None = None,
    config: Pathish | None = None,
    out: Pathish | None = None,
    tasks: Sequence[str] = (),
    count: int | None = None,
    unsolved: int | None = None,
    seed: int | None = None,
    arms: Sequence[str] = (),
    python: Sequence[str] = (),
    timeout: float | None = None,
    search: int | None = None,
    budget: float | None = None,
    sandbox: SandboxKind = "auto",
    jobs: int = 1,
    workers: int | None = None,
    export: Pathish | None = None,
    note: str = "",
    tell: Callable[[str], None] = lambda _: None,
) -> PatchEvaluation:
    """Put labelled patches to each arm, or go on with the run in `out`.

    The arguments are the flags of `tournament eval --patches`. A task that fails is reported in
    the result. With a host, `WaitingForAnswers` holds the open requests of all the tasks.
    """
    chosen = choose_tasks(read_tasks(Path(patches)), tasks, count, unsolved, seed)
    wanted, folder = _arms(arms, council is not None), Path(out or DEFAULT_FOLDER)
    roster = None if council is None else load_roster(council, config=config)
    if roster:
        check_payment(roster, budget)
    if jobs < 1:
        raise InputError(f"--jobs should be 1 or more, not {jobs}.")
    if export and Path(export).suffix != ".json":
        raise InputError(f"--export: {export} should be a file whose name ends in .json.")
    paying = len(chosen) * len({*wanted} - {"tests"})
    settings = Settings(
        arms=wanted,
        clones={name: _clone(path) for name, path in clones.items()},
        pythons=python,
        council=council,
        config=config,
        roster=roster,
        budget=budget and budget / max(paying, 1),
        timeout=timeout,
        search=search,
        sandbox=sandbox,
        workers=RuntimeSettings(workers).workers,
    )
    runs = {
        one.instance_id: TaskRun(one.without_labels(), folder / one.instance_id, settings)
        for one in chosen
    }
    try:
        run_sync(_advance(runs, jobs, tell))
    except OSError as error:
        raise InputError(f"{folder} cannot hold the run: {error.strerror}. Use --out.") from None
    if requests := [request for run in runs.values() for request in run.requests]:
        waiting = WaitingForAnswers(requests)
        waiting.record = folder
        waiting.add_note(f"To go on with {folder}, run the same command again.")
        raise waiting
    found = [
        TaskResult(
            id=task.instance_id,
            right=task.labelled(True),
            wrong=task.labelled(False),
            endings={arm: one for arm, one in run.state.endings.items() if arm in wanted},
            failed={arm: why for arm, why in run.state.failed.items() if arm in wanted},
        )
        for task, run in zip(chosen, runs.values(), strict=True)
    ]
    results = PatchResults(note=note, patch_tasks=found)
    if export:
        results.save(Path(export))
    return score(results)


def replay_patch_evaluation(files: Sequence[Pathish]) -> PatchEvaluation:
    """The figures of files that `export` wrote."""
    return score(read_results([Path(file) for file in files]))


async def _advance(runs: Mapping[str, TaskRun], jobs: int, tell: Callable[[str], None]) -> None:
    slots = asyncio.Semaphore(jobs)

    async def advance(name: str, run: TaskRun) -> None:
        async with slots:
            await run.advance()
        news = [f"failed: {why}" for why in dict.fromkeys(run.state.failed.values())]
        news += [f"waits for {len(run.requests)} answer(s)"] if run.requests else []
        tell(f"{name}: {'; '.join(news) or 'done'}")

    await asyncio.gather(*(advance(name, run) for name, run in runs.items()))


def _arms(names: Sequence[str], has_council: bool) -> list[Arm]:
    usual = ARMS if has_council else ("tests",)
    chosen = choose("--arms", names, ("random", *ARMS)) or usual
    if not has_council and {*chosen} - {"random", "tests"}:
        raise InputError("The arms reader and compare ask models. Add --council host.")
    return [arm for arm in ARMS if arm in chosen]


def _clone(path: Pathish) -> Path:
    if not (folder := Path(path).expanduser()).is_dir():
        raise InputError(f"--clone: {missing(folder)}")
    folder = folder.parent if folder.name == ".git" else folder
    return require_repository(folder, "Give --clone the path of a clone.").root

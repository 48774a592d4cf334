"""The oracle's clock. It needs only a recording, so it can run again whenever a machine is idle."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from forge.results import explain
from forge.seams import CellRunner
from sandbox.jobs import Program
from tournament.common.journal import key_of
from tournament.domain.options import Options, RuntimeSettings, SandboxKind
from tournament.errors import SandboxError
from tournament.evaluation.entrants import Entrant, Entrants
from tournament.evaluation.recording import Recording, Timing
from tournament.evaluation.suite import Task, suite
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog

HEATS = 3
TURNS = 12
_MAX_DETAIL = 240


def finished(recording: Recording) -> list[str]:
    """The speed tasks that wait for no answer."""
    waiting = {task for task, _ in recording.pending}
    timed = dict.fromkeys(one.task for one in recording.attempts if one.timed)
    return [task for task in timed if task in suite() and task not in waiting]


def current(timings: Mapping[str, Timing], recording: Recording) -> dict[str, Timing]:
    """Those that were taken of the solutions that `recording` has, on today's workloads."""
    return {
        task: one
        for task, one in timings.items()
        if task in suite() and one.key == _key(recording, suite()[task])
    }


async def time_tasks(
    recording: Recording,
    names: Sequence[str],
    sandbox: SandboxKind,
    runtime: RuntimeSettings,
    file: Path | None,
) -> Recording:
    """`recording` with new timings of those tasks. It is saved to `file` after each."""
    reporter, options = ProgressReporter(runtime), Options(sandbox=sandbox, cache=False)
    async with cell_runner(CellLog(None), options, runtime, reporter) as runner:
        for name in names:
            reporter.tell(f"{name}: timing")
            timings = recording.timings | {name: await _sitting(runner, recording, suite()[name])}
            recording = recording.model_copy(update={"timings": timings})
            if file:
                recording.save(file)
    return recording


async def _sitting(runner: CellRunner, recording: Recording, task: Task) -> Timing:
    """The fastest independent answer is timed anew, so a lucky heat adds nothing to its figure."""
    failed: dict[str, str] = {}
    while True:
        entrants, known = Entrants(recording, task.id, failed), len(failed)
        timing = Timing(key=_key(recording, task), failed=failed)
        if not entrants.yardstick:
            return timing
        heats = await _turns(runner, task, entrants.independent, "heat", HEATS, failed)
        if len(failed) == known:
            timing = timing.model_copy(update={"heats": heats})
            seconds = await _turns(runner, task, entrants.finalists(timing), "final", TURNS, failed)
        # A failure may change who is timed. So the sitting begins again without that solution.
        if len(failed) == known:
            return timing.model_copy(update={"seconds": seconds})


async def _turns(
    runner: CellRunner,
    task: Task,
    entrants: Sequence[Entrant],
    stage: str,
    count: int,
    failed: dict[str, str],
) -> dict[str, list[float]]:
    """Each turn has a new input. Its order is shuffled, and then mirrored in the next turn."""
    programs = {one.key: one.program for one in entrants}
    order, shuffler = sorted(programs), random.Random(task.id)
    seconds: dict[str, list[float]] = {key: [] for key in order}
    for turn in range(count if order else 0):
        order = order[::-1] if turn % 2 else shuffler.sample(order, len(order))
        jobs = [((stage, key), task.timing_job(programs[key], f"{stage} {turn}")) for key in order]
        for key, outcome in zip(order, await runner.run_alone(jobs, turn), strict=True):
            if outcome.kind in ("error", "broken"):
                raise SandboxError(f"The clock of {task.id} could not run. {explain(outcome)}")
            if outcome.value is None:
                failed[key] = explain(outcome)[:_MAX_DETAIL]
            else:
                seconds[key].append(float(f"{outcome.value:.5g}"))
        if failed.keys() & programs:
            break
    return seconds


def _key(recording: Recording, task: Task) -> str:
    entrants = Entrants(recording, task.id)
    everyone = (entrants.yardstick, *entrants.picks.values(), *entrants.independent)
    job = task.timing_job(Program(files={}), "").model_dump(mode="json", include={"test"})
    return key_of(job, [one.key if one and one.right else None for one in everyone])

"""The first cell of a time check that passes leaves the inputs that it built for the later ones."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from sandbox.archives import Archive
from sandbox.jobs import Outcome, Script
from sandbox.orders import Task
from sandbox.worker import Answer


class SharedInputs:
    def __init__(self, run: Callable[[Task], Awaitable[Answer]], own: Callable[[Archive], Archive]):
        self._run, self._own = run, own
        self._kept: dict[tuple[str, str], Archive | None] = {}

    async def run(self, task: Task) -> Outcome:
        job = task.job
        # In one process the candidate could change what later cells are given.
        if job.measure != "time" or not isinstance(job.test, Script) or job.one_process:
            return (await self._run(task)).outcome
        key = job.test.source.sha256, task.shape.root
        shared = replace(task, inputs=self._kept.get(key), keep_inputs=key not in self._kept)
        answer = await self._run(shared)
        outcome = answer.outcome
        if shared.keep_inputs and outcome.kind == "passed":
            self._kept.setdefault(key, answer.snapshot and self._own(answer.snapshot))
        if shared != task and outcome.cause == "memory" and outcome.detail.startswith("the check "):
            # Copying the inputs takes memory too, and that must be nobody's loss.
            self._kept[key] = None
            return (await self._run(task)).outcome
        return outcome

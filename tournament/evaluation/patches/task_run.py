"""Takes one task's arms as far as they can go. Nothing here, or in its folder, knows a label."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from tournament.common.journal import NAME, key_of, write_whole
from tournament.common.user_files import Pathish, read_json, validate
from tournament.council.providers.roster import Roster
from tournament.domain.options import SandboxKind
from tournament.domain.verdict import Verdict
from tournament.errors import InputError, TournamentError, WaitingForAnswers
from tournament.evaluation.patches.endings import Arm, Ending, by_tests, by_verdict
from tournament.evaluation.patches.reader import read_patches
from tournament.evaluation.patches.tasks import Problem
from tournament.library.comparisons import compare_async
from tournament.library.decisions import resume_async
from tournament.repositories.manifests.python import UnsuitablePython


@dataclass(frozen=True)
class Settings:
    arms: Sequence[Arm]
    clones: Mapping[str, Path]
    pythons: Sequence[str]
    """A task that states none gets the first that its project accepts."""
    council: str | Sequence[str] | None
    config: Pathish | None
    roster: Roster | None
    budget: float | None
    """For one arm of one task."""
    timeout: float | None
    search: int | None
    sandbox: SandboxKind
    workers: int | None


class TaskState(BaseModel):
    problem: str
    """Its hash."""
    endings: dict[Arm, Ending] = {}
    failed: dict[Arm, str] = {}
    waves: list[list[str]] = []
    """The places of the comparison's requests, by the wave in which each was first made."""


class TaskRun:
    def __init__(self, problem: Problem, folder: Path, settings: Settings) -> None:
        self._problem, self._folder, self._settings = problem, folder, settings
        self._file = folder / "state.json"
        self.requests: list[Path] = []
        self.state = self._stored()

    async def advance(self) -> None:
        """An arm that failed before is tried again."""
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._folder / ".lock", blocking=False):
                self.state = self._stored()
                await self._attempt(["reader"], self._read)
                await self._attempt(["tests", "compare"], self._compare)
        except Timeout:
            busy = "Another process is at work on it. Run again when that has ended."
            self.state.failed = dict.fromkeys(self._unfinished(self._settings.arms), busy)

    def _stored(self) -> TaskState:
        digest = key_of(self._problem.model_dump(include={"base_commit", "report", "patches"}))
        if not self._file.exists():
            return TaskState(problem=digest)
        state = validate(TaskState, read_json(self._file), self._file)
        if state.problem != digest:
            raise InputError(
                f"{self._problem.id} has changed since it began. Remove {self._folder}, or give "
                "--out a new folder."
            )
        return state

    def _unfinished(self, arms: Sequence[Arm]) -> list[Arm]:
        return [a for a in arms if a in self._settings.arms and a not in self.state.endings]

    async def _attempt(self, arms: Sequence[Arm], work: Callable[[], Awaitable[None]]) -> None:
        if not (arms := self._unfinished(arms)):
            return
        self.state.failed = {a: why for a, why in self.state.failed.items() if a not in arms}
        try:
            await work()
        except WaitingForAnswers as waiting:
            self.requests += waiting.requests
        except Exception as error:  # Even a fault of ours must not cost the other tasks their run.
            why = str(error) if isinstance(error, TournamentError) else repr(error)
            self.state.failed |= dict.fromkeys(arms, why)
        write_whole(self._file, self.state.model_dump_json(indent=1).encode())

    async def _read(self) -> None:
        roster, budget = self._settings.roster, self._settings.budget
        assert roster is not None
        ending = await read_patches(self._problem, self._folder / "reader", roster, budget)
        self.state.endings["reader"] = ending

    async def _compare(self) -> None:
        state, roster = self.state, self._settings.roster
        with_council = bool(self._unfinished(["compare"]))
        try:
            verdict = await self._verdict(with_council)
        except WaitingForAnswers as waiting:
            # A request is named by its place and a hash, and a repair keeps the place.
            places = {request.stem.rpartition("-")[0] for request in waiting.requests}
            if new := places.difference(*state.waves):
                state.waves.append(sorted(new))
            raise
        state.endings["tests"] = by_tests(verdict, self._problem.patches)
        if with_council:
            waves = len(state.waves) if roster and roster.is_host else None
            state.endings["compare"] = by_verdict(verdict, self._problem.patches, waves)

    async def _verdict(self, with_council: bool) -> Verdict:
        problem, settings = self._problem, self._settings
        record = self._folder / ("compare" if with_council else "tests")
        running: dict[str, Any] = {"sandbox": settings.sandbox, "workers": settings.workers}
        running["budget"] = settings.budget if with_council else None
        if (record / NAME).exists():
            # If the cache has lost the base, the comparison below checks it out and goes on.
            with suppress(InputError):
                return await resume_async(record, **running)
        if problem.repo not in settings.clones:
            raise InputError(f"There is no clone of it. Add --clone {problem.repo}=PATH.")
        patches = [self._folder / "patches" / f"{name}.patch" for name in problem.patches]
        for path, text in zip(patches, problem.patches.values(), strict=True):
            write_whole(path, text.encode())
        write_whole(report := self._folder / "report.md", problem.report.encode())

        async def compare_on(python: str | None) -> Verdict:
            return await compare_async(
                patches,
                repository=settings.clones[problem.repo],
                base=problem.base_commit,
                task=report if with_council else None,
                council=settings.council if with_council else None,
                config=settings.config,
                test=problem.test,
                install=problem.install,
                packages=problem.packages,
                python=python,
                timeout=settings.timeout,
                search=settings.search,
                out=record,
                **running,
            )

        pythons = [problem.python] if problem.python else settings.pythons
        for python in pythons[:-1]:
            with suppress(UnsuitablePython):
                return await compare_on(python)
        return await compare_on(pythons[-1] if pythons else None)

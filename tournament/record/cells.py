"""The sandbox behind the journal and the cache: a cell that has a result is not run again."""

import asyncio
import json
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    AsyncExitStack,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from functools import partial
from pathlib import Path

from forge.criteria import digest
from forge.results import KNOWN_GOOD
from forge.seams import WARMING, Place, Planned
from sandbox.jobs import Command, Environment, Job, Outcome, Sandbox, SandboxError
from tournament.common.caches import cache_folder
from tournament.common.hashing import canonical
from tournament.common.journal import key_of, write_whole
from tournament.record.cell_log import CellLog, stored_form
from tournament.record.idle import IdleWork
from tournament.record.waiting import Waiting

Opener = Callable[[], AbstractAsyncContextManager[Sandbox]]
_Executed = tuple[Outcome, bool]
"""With whether the cache had it."""


class JournalledRunner:
    def __init__(
        self,
        log: CellLog,
        start: Callable[[], Awaitable[Sandbox]],
        cache: bool,
        on_cell: Callable[[], None],
        tell: Callable[[str], None],
        width: int = 1,
    ) -> None:
        self._log, self._start, self._cache, self._on_cell = log, start, cache, on_cell
        self._tell, self._waiting, self.width = tell, Waiting(tell), width
        self._sandbox: Sandbox | None = None
        self._failure: SandboxError | None = None
        self._starting = asyncio.Lock()
        # Of two candidates with the same bytes, the second waits for the first one's result.
        self._in_flight = defaultdict[Path | str, asyncio.Lock](asyncio.Lock)
        self._idle = IdleWork[_Executed](width)

    async def sandbox(self) -> Sandbox:
        """Started on first use, since a resumed run may need none."""
        async with self._starting:
            if self._failure:
                raise self._failure
            try:
                self._sandbox = self._sandbox or await self._start()
            except SandboxError as failure:
                self._failure = failure
                raise
            return self._sandbox

    def tell(self, message: str) -> None:
        self._tell(message)

    def stored(self, place: Place) -> int:
        return self._log.count(place)

    async def prepare(self, environment: Environment) -> str:
        return await (await self.sandbox()).fingerprint(environment)

    @contextmanager
    def meanwhile(self, cells: Iterable[Planned]) -> Iterator[None]:
        """Run `cells` whenever a sandbox that has started has nothing else to do.

        An outcome reaches the journal only if `run` asks for it, so the record is as without this.
        """
        work = {}
        for place, job, attempt in cells if self._sandbox else ():
            if (key := key_of(place, attempt, _content(job))) not in self._log.outcomes:
                work[key] = partial(self._execute, key, place, job, attempt)
        with self._idle.offering(work):
            yield

    async def run(self, place: Place, job: Job, attempt: int = 0) -> Outcome:
        key = key_of(place, attempt, _content(job))
        if key not in self._log.outcomes:
            with self._idle.paused():
                early, sandbox = self._idle.take(key), await self.sandbox()
                if self._cache:  # Building an environment is not a wait for this cell.
                    await self.prepare(job.environment)
                with self._waiting.on([place]):
                    outcome, known = await (early or self._execute(key, place, job, attempt))
            self._log.note_job(key, attempt, [(place, outcome)], sandbox.name, known)
        self._on_cell()
        return self._log.outcomes[key][0]

    async def _execute(self, key: str, place: Place, job: Job, attempt: int) -> _Executed:
        sandbox, stored = await self.sandbox(), None
        if self._cache and place != WARMING:
            # A known-good program's runs must be new ones, not those that admitted the check.
            series = place[-1] == KNOWN_GOOD
            fingerprint = await self.prepare(job.environment)
            stored = _cache_path(key_of(sandbox.name, fingerprint, _content(job), attempt, series))
        async with self._in_flight[stored or key]:
            known = _recall(stored) if stored else None
            outcome = known or await sandbox.run(job)
            if stored and not known and outcome.kind != "error" and outcome.cause != "timeout":
                with suppress(OSError):
                    write_whole(stored, json.dumps(stored_form(outcome)).encode())
        return outcome, bool(known)

    async def run_alone(self, cells: Sequence[tuple[Place, Job]], attempt: int) -> list[Outcome]:
        key = key_of(attempt, [(place, _content(job)) for place, job in cells])
        if key not in self._log.outcomes:
            sandbox = await self.sandbox()
            places = [place for place, _ in cells]
            with self._idle.paused(), self._waiting.on(places):
                outcomes = await sandbox.run_alone([job for _, job in cells])
            self._log.note_job(key, attempt, list(zip(places, outcomes, strict=True)), sandbox.name)
        for _ in cells:
            self._on_cell()
        return self._log.outcomes[key]

    async def close(self) -> None:
        await self._idle.close()


@asynccontextmanager
async def open_runner(
    log: CellLog,
    opener: Opener,
    cache: bool,
    on_cell: Callable[[], None],
    tell: Callable[[str], None],
    workers: int | None = None,
) -> AsyncIterator[JournalledRunner]:
    async with AsyncExitStack() as stack:
        width = workers or min(os.cpu_count() or 1, 8)
        runner = JournalledRunner(
            log, lambda: stack.enter_async_context(opener()), cache, on_cell, tell, width
        )
        try:
            yield runner
        finally:
            await runner.close()


def _content(job: Job) -> str:
    test: object = None
    if job.test:
        test = job.test.command if isinstance(job.test, Command) else job.test.source.sha256
        if files := job.test.files:
            test = [test, {path: (file.sha256, file.executable) for path, file in files.items()}]
        if isinstance(job.test, Command) and job.test.after_setup:
            test = [test, "after setup"]
    # Canonical and without defaults, so that no trip through JSON or new field changes it.
    rest = canonical(job.model_dump(exclude={"program", "test"}, exclude_defaults=True))
    return key_of(digest(job.program), test, rest.decode())


def _cache_path(key: str) -> Path:
    return cache_folder("cells") / key[:2] / f"{key}.json"


def _recall(path: Path) -> Outcome | None:
    try:
        return Outcome.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None

"""Spreads cells over warm workers, and replaces any that a cell has spoiled."""

import asyncio
import hashlib
import threading
from collections.abc import AsyncIterator, Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from typing import Any, TypeVar

from sandbox import archives, host_paths, shared_setups
from sandbox.archives import Archive
from sandbox.jobs import Environment, Job, Outcome, Program, SandboxError
from sandbox.orders import Shape, Task
from sandbox.shared_inputs import SharedInputs
from sandbox.worker import Answer, Backend, Worker, WorkerLost, runtime_digest

T = TypeVar("T")

# Each measure goes through every candidate's environment under four hash seeds. With too few
# spares, each of those workers is retired just before it is needed again.
_SPARE_WORKERS = 16
_NOT_SHARED = "The setup ran for each cell: a process that it leaves running cannot be copied."


class _Claim:
    """Lets a cancelled task stop the thread that runs its cell."""

    worker: Worker | None = None
    cancelled = False


class _Setup:
    """One program's setup, which all its cells share."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.lock = asyncio.Lock()
        self.done = False
        self.snapshot: Archive | None = None
        """None when done means that each cell must run the setup for itself."""
        self.failure: Outcome | None = None
        """How the last try ended. It may have been chance, so a later cell tries again."""


class Pool:
    def __init__(
        self,
        backend: Backend,
        workers: int,
        notify: Callable[[str], None] = lambda _: None,
        cache: bool = False,
    ) -> None:
        self.size = workers
        self._backend, self._notify, self._cache = backend, notify, cache
        self._slots = asyncio.Semaphore(workers)
        self._door = asyncio.Lock()
        self._threads = ThreadPoolExecutor(2 * workers + 2, "sandbox")
        self._prepared: dict[Hashable, asyncio.Future[Any]] = {}
        self._setups: dict[str, _Setup] = {}
        self._sharing = SharedInputs(self._run, self._own)
        self._archives: list[Archive] = []
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._live: set[Worker] = set()
        self._closed = False

    @property
    def name(self) -> str:
        return self._backend.name

    async def fingerprint(self, environment: Environment) -> str:
        identity = self._backend.identity(await self._root(environment))
        return hashlib.sha256(f"{self.name} {identity} {runtime_digest()}".encode()).hexdigest()

    async def run(self, job: Job) -> Outcome:
        task, setup = await self._plan(job)
        if refusal := task.refusal():
            return refusal
        if setup and not setup.done:
            await self._await_setup(task, setup)
            if not setup.done and setup.failure:
                return setup.failure
        async with self._holding(1):
            return await self._run_cell(task, setup)

    async def run_alone(self, jobs: Sequence[Job]) -> list[Outcome]:
        plans = [await self._plan(job) for job in jobs]
        async with self._holding(self.size):
            needed = {setup: task for task, setup in plans if setup and not task.refusal()}
            for setup, task in needed.items():
                await self._set_up(task, setup)
            return [task.refusal() or await self._run_cell(task, setup) for task, setup in plans]

    async def probe(self) -> None:
        """Run an empty cell. If that fails, close the pool and raise `SandboxError`."""
        try:
            outcome = await self.run(Job(program=Program(files={}), test=None))
            if outcome.kind != "passed":
                raise SandboxError(self._backend.remedy(outcome.detail))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Blocks rather than awaits, so that a second cancellation cannot cut it short."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
            workers = list(self._live)
        for worker in workers:
            worker.hang_up()
        # Workers that are still starting see `_closed` and end themselves.
        self._threads.shutdown(cancel_futures=True)
        for worker in workers:
            self._retire(worker)
        for archive in self._archives:
            archive.close()
        self._backend.close()

    @asynccontextmanager
    async def _holding(self, slots: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            # A measure holds the door while it gathers the slots, so later cells cannot starve it.
            async with self._door:
                for _ in range(slots):
                    await held.enter_async_context(self._slots)
            yield

    async def _once(self, key: Hashable, prepare: Callable[[], T]) -> T:
        if key not in self._prepared:
            self._prepared[key] = _in_daemon(prepare)
        result: T = await asyncio.shield(self._prepared[key])
        return result

    async def _root(self, environment: Environment) -> str:
        installed = environment.model_copy(update={"data": ()})
        return await self._once(installed, lambda: self._backend.prepare(installed))

    async def _plan(self, job: Job) -> tuple[Task, _Setup | None]:
        data, folder = job.environment.data, job.program.base
        mounts = await self._once(data, lambda: host_paths.mounts(data, self._notify))
        task = Task(job, Shape.of(job, await self._root(job.environment), mounts))
        if folder is not None:
            base = await self._once(folder, lambda: self._own(archives.pack_base(folder)))
            task = replace(task, base=base)
        if not job.program.setup:
            return task, None
        key = task.setup_key(await self.fingerprint(job.environment))
        return task, self._setups.setdefault(key, _Setup(key))

    def _own(self, archive: Archive) -> Archive:
        self._archives.append(archive)
        return archive

    async def _await_setup(self, task: Task, setup: _Setup) -> None:
        earlier = setup.failure
        async with setup.lock:
            # A try that failed while this cell waited for it answers for this cell too.
            if setup.done or setup.failure is not earlier:
                return
            if shared := await self._snapshot_from_base(task.job):
                setup.done, setup.snapshot = True, self._own(shared)
                return
            async with self._holding(1):
                await self._set_up(task, setup)

    async def _snapshot_from_base(self, job: Job) -> Archive | None:
        if not (plain := shared_setups.job_of_base(job)):
            return None
        task, setup = await self._plan(plain)
        assert setup is not None
        await self._await_setup(task, setup)
        return setup.snapshot and await asyncio.get_running_loop().run_in_executor(
            self._threads, shared_setups.with_changes, setup.snapshot, job.program
        )

    async def _set_up(self, task: Task, setup: _Setup) -> None:
        if setup.done:
            return
        if self._cache and (kept := archives.recall(setup.key)):
            setup.done, setup.snapshot = True, self._own(kept)
            return
        answer = await self._run(replace(task, take_snapshot=True))
        setup.failure = None if answer.outcome.kind == "passed" else answer.outcome
        setup.done = not (setup.failure or answer.stalled)
        if answer.snapshot:
            setup.snapshot = self._own(answer.snapshot)
            if self._cache:
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(self._threads, archives.keep, setup.key, setup.snapshot)

    async def _run_cell(self, task: Task, setup: _Setup | None) -> Outcome:
        if setup and not setup.done and setup.failure:
            return setup.failure
        outcome = await self._sharing.run(replace(task, snapshot=setup.snapshot if setup else None))
        if setup and setup.done and not setup.snapshot:
            return outcome.model_copy(update={"notes": (*outcome.notes, _NOT_SHARED)})
        return outcome

    async def _run(self, task: Task) -> Answer:
        claim = _Claim()
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._threads, self._attempts, task, claim)
        except asyncio.CancelledError:
            with self._lock:
                claim.cancelled = True
                if claim.worker is not None:
                    claim.worker.hang_up()
            raise

    def _attempts(self, task: Task, claim: _Claim) -> Answer:
        """A cell whose worker is lost, or stalls, gets one more try on a new worker."""
        reason = "the run was stopped"
        for again in (False, True):
            if claim.cancelled or self._closed:
                break
            try:
                answer = self._attempt(task, self._take(task.shape, fresh=again), claim)
                if again or not answer.stalled:
                    return answer
            except WorkerLost as error:
                reason = str(error)
        return Answer(Outcome(kind="error", cause="sandbox", detail=reason), False)

    def _attempt(self, task: Task, worker: Worker, claim: _Claim) -> Answer:
        clean = False
        try:
            with self._lock:
                if claim.cancelled or self._closed:
                    raise WorkerLost("the run was stopped")
                claim.worker = worker
            answer = worker.run(task)
            clean = answer.clean
            return answer
        finally:
            with self._lock:
                claim.worker = None
                surplus = [worker]
                if clean and not claim.cancelled:
                    self._idle.append(worker)
                    full = len(self._idle) > self.size + _SPARE_WORKERS
                    surplus = [self._idle.pop(0)] if full else []
            for spent in surplus:
                self._retire(spent)

    def _take(self, shape: Shape, fresh: bool) -> Worker:
        with self._lock:
            for worker in reversed(self._idle):
                if worker.shape == shape and not fresh:
                    self._idle.remove(worker)
                    return worker
        worker = Worker(self._backend.start(shape), shape)
        with self._lock:
            self._live.add(worker)
        return worker

    def _retire(self, worker: Worker) -> None:
        with self._lock:
            if worker not in self._live:
                return
            self._live.remove(worker)
        worker.close()


def _in_daemon(build: Callable[[], T]) -> "asyncio.Future[T]":
    """A download can take minutes, and Ctrl-C must not wait for it as it would for an executor."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(build())
        except OSError as error:
            future.set_exception(SandboxError(f"The environment could not be built: {error}"))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return asyncio.wrap_future(future)

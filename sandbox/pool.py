"""Spreads cells over warm workers, and replaces any that a cell has spoiled."""

import asyncio
import hashlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import TypeVar

from sandbox.jobs import Environment, Job, Outcome, Program, SandboxError
from sandbox.worker import Backend, Shape, Worker, WorkerLost, runtime_digest

T = TypeVar("T")

# A decision's candidates may each have an environment, and measures take them in turn.
_SPARE_WORKERS = 6


class _Claim:
    """Lets a cancelled task stop the thread that runs its cell."""

    worker: Worker | None = None
    cancelled = False


class Pool:
    def __init__(self, backend: Backend, workers: int) -> None:
        self.size = workers
        self._backend = backend
        self._slots = asyncio.Semaphore(workers)
        self._door = asyncio.Lock()
        self._threads = ThreadPoolExecutor(2 * workers + 2, "sandbox")
        self._roots: dict[Environment, asyncio.Future[str]] = {}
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
        root = await self._root(job.environment)
        # A measure holds the door while it gathers the slots, so later cells cannot starve it.
        async with self._door:
            await self._slots.acquire()
        try:
            return await self._run(job, root)
        finally:
            self._slots.release()

    async def run_alone(self, jobs: Sequence[Job]) -> list[Outcome]:
        roots = [await self._root(job.environment) for job in jobs]
        async with self._door, AsyncExitStack() as held:
            for _ in range(self.size):
                await held.enter_async_context(self._slots)
            return [await self._run(job, root) for job, root in zip(jobs, roots, strict=True)]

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
        self._backend.close()

    async def _root(self, environment: Environment) -> str:
        if environment not in self._roots:
            self._roots[environment] = _in_daemon(lambda: self._backend.prepare(environment))
        return await asyncio.shield(self._roots[environment])

    async def _run(self, job: Job, root: str) -> Outcome:
        claim = _Claim()
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._threads, self._attempts, job, root, claim)
        except asyncio.CancelledError:
            with self._lock:
                claim.cancelled = True
                if claim.worker is not None:
                    claim.worker.hang_up()
            raise

    def _attempts(self, job: Job, root: str, claim: _Claim) -> Outcome:
        shape = Shape.of(root, job.limits)
        reason = "the run was stopped"
        for fresh in (False, True):
            if claim.cancelled or self._closed:
                break
            try:
                return self._attempt(job, self._take(shape, fresh), claim)
            except WorkerLost as error:
                reason = str(error)
        return Outcome(kind="error", cause="sandbox", detail=reason)

    def _attempt(self, job: Job, worker: Worker, claim: _Claim) -> Outcome:
        clean = False
        try:
            with self._lock:
                if claim.cancelled or self._closed:
                    raise WorkerLost("the run was stopped")
                claim.worker = worker
            outcome, clean = worker.run(job)
            return outcome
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

"""Runs cells on a Dask cluster. Each of its workers holds a pool of its own (see `dask_worker`)."""

import asyncio
import hashlib
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any

from sandbox import dask_worker
from sandbox.jobs import Environment, Job, Kind, Outcome, SandboxError
from sandbox.transfers import Transfers
from sandbox.worker import runtime_digest

_CONNECT_SECONDS = 10
_ATTEMPTS = 3


@asynccontextmanager
async def open_cluster(
    address: str, kind: Kind, workers: int | None, notify: Callable[[str], None] | None, cache: bool
) -> AsyncIterator["Cluster"]:
    try:
        import distributed
    except ImportError as error:
        raise SandboxError(
            "A cluster needs Dask. Install it with `pip install distributed`."
        ) from error
    connect: Any = distributed.Client
    client = connect(address, asynchronous=True, set_as_default=False, timeout=_CONNECT_SECONDS)
    try:
        await client
    except (OSError, ValueError) as error:
        with suppress(OSError, ValueError):
            await client.close()
        raise SandboxError(
            f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, and give "
            "its address as tcp://HOST:PORT."
        ) from error
    cluster = Cluster(
        client, dask_worker.RunSettings(uuid.uuid4().hex, kind, workers, runtime_digest(), cache)
    )
    try:
        if notify is not None:
            notify("Opening a sandbox on each of the cluster's workers")
        await cluster.open()
        yield cluster
    finally:
        await cluster.close()


class Cluster:
    """Places cells itself, since Dask cannot keep a machine idle around a measure."""

    def __init__(self, client: Any, settings: dask_worker.RunSettings) -> None:
        self._settings = settings
        self._client = client
        self._name = ""
        self._slots: dict[str, int] = {}
        self._busy: Counter[str] = Counter()
        self._reserved: set[str] = set()
        self._changed = asyncio.Event()
        self._fingerprints: dict[Environment, str] = {}
        self._transfers = Transfers(self._call)

    @property
    def name(self) -> str:
        return self._name

    async def open(self) -> None:
        try:
            await self._ask("wait_for_workers", 1, timeout=_CONNECT_SECONDS)
            await self._update_workers()
        except OSError as error:
            raise SandboxError(
                "The Dask scheduler has no workers. Start some with `dask worker ADDRESS`."
            ) from error
        if not self._slots:
            raise SandboxError("The cluster's workers went away before a cell could run.")

    async def close(self) -> None:
        with suppress(OSError):
            await asyncio.wait_for(
                self._ask("run", dask_worker.stop, self._settings, on_error="ignore"), 30
            )
        with suppress(OSError):
            await self._client.close()

    async def fingerprint(self, environment: Environment) -> str:
        environment = environment.model_copy(update={"data": ()})

        async def ask(worker: str) -> Any:
            there = await self._transfers.environment(environment, worker)
            return await self._call(dask_worker.fingerprint, worker, there)

        if environment not in self._fingerprints:
            found = await _everywhere(ask, list(self._slots))
            prints = sorted(set(found.values()))
            mixed = hashlib.sha256(" ".join(prints).encode()).hexdigest()
            self._fingerprints[environment] = prints[0] if len(prints) == 1 else mixed
        return self._fingerprints[environment]

    async def run(self, job: Job) -> Outcome:
        return (await self._place([job], alone=False))[0]

    async def run_alone(self, jobs: Sequence[Job]) -> list[Outcome]:
        # If the worker is lost they all start again: samples from two machines do not compare.
        return await self._place(list(jobs), alone=True)

    async def _update_workers(self) -> None:
        """Forget workers that have gone, and open a sandbox on any that are new."""
        present = await self._ask("nthreads")
        self._slots = {name: count for name, count in self._slots.items() if name in present}
        new = [name for name in present if name not in self._slots]
        started = await _everywhere(lambda worker: self._call(dask_worker.start, worker), new)
        for worker, (name, slots) in started.items():
            self._name = self._name or name
            self._slots[worker] = slots
        self._changed.set()

    async def _call(self, task: Any, worker: str, *arguments: Any) -> Any:
        """Raises `OSError` if the worker has gone."""
        try:
            answers = await self._ask("run", task, self._settings, *arguments, workers=[worker])
            return answers[worker]
        except ImportError as error:
            raise SandboxError(
                "A worker of the cluster lacks tournament. Install the same version on each."
            ) from error
        except KeyError as error:
            raise ConnectionError("the worker has gone") from error

    async def _ask(self, method: str, *arguments: Any, **options: Any) -> Any:
        """Call the Dask client. However it reports a lost connection, this raises `OSError`."""
        if self._client.status != "running":
            raise ConnectionError("the scheduler has gone")
        try:
            return await getattr(self._client, method)(*arguments, **options)
        except (asyncio.CancelledError, RuntimeError) as error:
            # Dask cancels calls as it shuts down, which is not a cancellation of our own task.
            if (current := asyncio.current_task()) and current.cancelling():
                raise
            raise ConnectionError("the connection was lost") from error

    async def _place(self, jobs: list[Job], alone: bool) -> list[Outcome]:
        for _ in range(_ATTEMPTS):
            if (worker := await self._claim(alone)) is None:
                break
            try:
                there = [await self._transfers.job(job, worker) for job in jobs]
                while alone and any(self._busy[each] for each in self._neighbours(worker)):
                    await self._change()
                return list(await self._call(dask_worker.run, worker, there, alone))
            except OSError:
                self._slots.pop(worker, None)
            finally:
                if alone:
                    self._reserved.discard(_machine(worker))
                else:
                    self._busy[worker] -= 1
                self._changed.set()
        detail = "the cluster lost the workers that were given this cell"
        return [Outcome(kind="error", cause="sandbox", detail=detail)] * len(jobs)

    async def _claim(self, alone: bool) -> str | None:
        while True:
            if not self._slots:
                with suppress(OSError):
                    await self._ask("wait_for_workers", 1, timeout=_CONNECT_SECONDS)
                    await self._update_workers()
                if not self._slots:
                    return None
            free = [
                worker
                for worker, slots in self._slots.items()
                if _machine(worker) not in self._reserved and (alone or self._busy[worker] < slots)
            ]
            if not free:
                await self._change()
                continue
            worker = min(free, key=lambda each: self._busy[each] / self._slots[each])
            if alone:
                self._reserved.add(_machine(worker))
            else:
                self._busy[worker] += 1
            return worker

    def _neighbours(self, worker: str) -> list[str]:
        return [each for each in self._busy if _machine(each) == _machine(worker)]

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()


async def _everywhere(ask: Callable[[str], Awaitable[Any]], workers: list[str]) -> dict[str, Any]:
    """The answers of those workers that have not gone."""
    answers = await asyncio.gather(*map(ask, workers), return_exceptions=True)
    for answer in answers:
        if isinstance(answer, BaseException) and not isinstance(answer, OSError):
            raise answer
    pairs = zip(workers, answers, strict=True)
    return {worker: answer for worker, answer in pairs if not isinstance(answer, OSError)}


def _machine(worker: str) -> str:
    """Workers at one host share its cores, so a measure needs all of them idle."""
    return worker.rpartition(":")[0]

"""What runs on a Dask worker: one pool for each run that uses the cluster."""

import asyncio
from dataclasses import dataclass
from typing import Any

from sandbox.backends import open_pool
from sandbox.jobs import Environment, Job, Kind, Outcome, SandboxError
from sandbox.pool import Pool
from sandbox.worker import runtime_digest

# A run that was killed never says goodbye, so a pool that is left alone closes itself.
_IDLE_SECONDS = 120


@dataclass(frozen=True)
class RunSettings:
    run: str
    kind: Kind
    workers: int | None
    runtime: str


class _SharedPool:
    def __init__(self, settings: RunSettings, threads: int) -> None:
        self.pool = asyncio.ensure_future(
            open_pool(settings.kind, settings.workers or threads, None)
        )
        self._settings = settings
        self._users = 0
        self._timer: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> Pool:
        pool = await asyncio.shield(self.pool)
        self._users += 1
        if self._timer is not None:
            self._timer.cancel()
        return pool

    async def __aexit__(self, *_: object) -> None:
        self._users -= 1
        if not self._users:
            self._timer = asyncio.get_running_loop().call_later(
                _IDLE_SECONDS, lambda: asyncio.ensure_future(stop(self._settings))
            )


_pools: dict[str, _SharedPool] = {}


def _pool_for(settings: RunSettings, dask_worker: Any) -> _SharedPool:
    if settings.runtime != runtime_digest():
        raise SandboxError(
            "A worker of the cluster has another version of tournament. Install the same on each."
        )
    if settings.run not in _pools:
        _pools[settings.run] = _SharedPool(settings, dask_worker.state.nthreads)
    return _pools[settings.run]


# Dask fills in a parameter named `dask_worker`.
async def start(settings: RunSettings, dask_worker: Any) -> tuple[str, int]:
    async with _pool_for(settings, dask_worker) as pool:
        return pool.name, pool.size


async def fingerprint(settings: RunSettings, environment: Environment, dask_worker: Any) -> str:
    async with _pool_for(settings, dask_worker) as pool:
        return await pool.fingerprint(environment)


async def run(
    settings: RunSettings, jobs: list[Job], alone: bool, dask_worker: Any
) -> list[Outcome]:
    async with _pool_for(settings, dask_worker) as pool:
        return await pool.run_alone(jobs) if alone else [await pool.run(job) for job in jobs]


async def stop(settings: RunSettings) -> None:
    if (shared := _pools.pop(settings.run, None)) is not None:
        await asyncio.to_thread((await shared.pool).close)

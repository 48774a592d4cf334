"""What runs on a Dask worker: one pool for each run that uses the cluster."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sandbox import host_paths
from sandbox.backends import open_pool
from sandbox.files import HostPath, host_path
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
    cache: bool


class _SharedPool:
    def __init__(self, settings: RunSettings, threads: int) -> None:
        self.pool = asyncio.ensure_future(
            open_pool(settings.kind, settings.workers or threads, None, settings.cache)
        )
        self._settings = settings
        self.drafts: dict[str, host_paths.Draft] = {}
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


async def find(settings: RunSettings, source: HostPath, dask_worker: Any) -> str | None:
    """Where this machine has the same bytes: at the host's own path, or from an earlier run."""
    async with _pool_for(settings, dask_worker):
        with suppress(OSError):
            if (await asyncio.to_thread(host_path, source.path)).sha256 == source.sha256:
                return source.path
        return host_paths.copy_of(source.sha256)


async def receive(
    settings: RunSettings, sha256: str, batch: list[host_paths.Piece], first: bool, dask_worker: Any
) -> str | None:
    """Take the next part of a file or folder. An empty batch ends it, and is told its path."""
    shared = _pool_for(settings, dask_worker)
    async with shared:
        try:
            if first:
                if abandoned := shared.drafts.pop(sha256, None):
                    abandoned.discard()
                shared.drafts[sha256] = host_paths.Draft(sha256)
            if not batch:
                return await asyncio.to_thread(shared.drafts[sha256].finish)
            await asyncio.to_thread(shared.drafts[sha256].add, batch)
        except OSError as error:
            raise SandboxError(
                f"A worker of the cluster could not store the base or the data: {error.strerror}. "
                "Free some space in its cache (TOURNAMENT_CACHE)."
            ) from error
    return None


async def stop(settings: RunSettings) -> None:
    if (shared := _pools.pop(settings.run, None)) is not None:
        for draft in shared.drafts.values():
            draft.discard()
        await asyncio.to_thread((await shared.pool).close)

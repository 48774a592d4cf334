"""What runs on a Dask worker: one pool for each run that uses the cluster."""

import asyncio
from dataclasses import dataclass
from typing import Any

from sandbox.jobs import Environment, Job, Outcome, SandboxError
from sandbox.opening import Kind, open_pool
from sandbox.pool import Pool
from sandbox.worker import runtime_digest

# A run that was killed never says goodbye, so a pool that is left alone closes itself.
_IDLE_SECONDS = 120


@dataclass(frozen=True)
class Terms:
    run: str
    kind: Kind
    workers: int | None
    runtime: str


class _Lease:
    def __init__(self, terms: Terms, threads: int) -> None:
        self.pool = asyncio.ensure_future(open_pool(terms.kind, terms.workers or threads, None))
        self._terms = terms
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
                _IDLE_SECONDS, lambda: asyncio.ensure_future(stop(self._terms))
            )


_leases: dict[str, _Lease] = {}


def _lease(terms: Terms, dask_worker: Any) -> _Lease:
    if terms.runtime != runtime_digest():
        raise SandboxError(
            "A worker of the cluster has another version of tournament. Install the same on each."
        )
    if terms.run not in _leases:
        _leases[terms.run] = _Lease(terms, dask_worker.state.nthreads)
    return _leases[terms.run]


# Dask fills in a parameter named `dask_worker`.
async def start(terms: Terms, dask_worker: Any) -> tuple[str, int]:
    async with _lease(terms, dask_worker) as pool:
        return pool.name, pool.size


async def fingerprint(terms: Terms, environment: Environment, dask_worker: Any) -> str:
    async with _lease(terms, dask_worker) as pool:
        return await pool.fingerprint(environment)


async def run(terms: Terms, jobs: list[Job], alone: bool, dask_worker: Any) -> list[Outcome]:
    async with _lease(terms, dask_worker) as pool:
        return await pool.run_alone(jobs) if alone else [await pool.run(job) for job in jobs]


async def stop(terms: Terms) -> None:
    if (lease := _leases.pop(terms.run, None)) is not None:
        await asyncio.to_thread((await lease.pool).close)

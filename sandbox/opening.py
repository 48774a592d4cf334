"""Chooses a back end, and proves with a real cell that it works."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Literal

from sandbox.jobs import Sandbox, SandboxError

if TYPE_CHECKING:
    from sandbox.pool import Pool

Kind = Literal["auto", "docker", "local"]
Notify = Callable[[str], None]


@asynccontextmanager
async def open_sandbox(
    kind: Kind = "auto",
    *,
    workers: int | None = None,
    cluster: str | None = None,
    notify: Notify | None = None,
) -> AsyncIterator[Sandbox]:
    """Give a sandbox, and end all that it started on the way out.

    `workers` bounds the cells that run at once (default: one for each core, at most eight).
    `cluster` is the address of a Dask scheduler, whose workers then run the cells.
    `notify` hears of slow one-off work, such as building an image.
    Raises `SandboxError`, with the remedy, if no cell can run.
    """
    if kind not in ("auto", "docker", "local"):
        raise SandboxError(f"There is no sandbox called {kind!r}. Use auto, docker or local.")
    if workers is not None and workers < 1:
        raise SandboxError(f"A sandbox needs at least one worker, not {workers}.")
    if cluster is not None:
        from sandbox.cluster import open_cluster

        async with open_cluster(cluster, kind, workers, notify) as remote:
            yield remote
        return
    pool = await open_pool(kind, workers, notify)
    try:
        yield pool
    finally:
        pool.close()


async def open_pool(kind: Kind, workers: int | None, notify: Notify | None) -> "Pool":
    """A probed pool on this machine, which the caller must close."""
    from sandbox.pool import Pool
    from sandbox.worker import Backend

    loop = asyncio.get_running_loop()

    def tell(news: str) -> None:
        # Builds run in threads, and a progress display need not be ready for that.
        if notify is not None and not loop.is_closed():
            loop.call_soon_threadsafe(notify, news)

    def connect(name: str) -> Backend:
        if name == "docker":
            from sandbox.containers import Docker

            return Docker(tell)
        from sandbox.local import Local

        return Local(tell)

    reasons = []
    for name in ("docker", "local") if kind == "auto" else (kind,):
        try:
            pool = Pool(await asyncio.to_thread(connect, name), workers or _cores())
            await pool.probe()
        except SandboxError as error:
            reasons.append(str(error))
        else:
            return pool
    lead = ["No sandbox works here, and untrusted code never runs unconfined."]
    raise SandboxError("\n".join(lead + reasons if kind == "auto" else reasons))


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return min(len(usable(0)) if usable else os.cpu_count() or 1, 8)

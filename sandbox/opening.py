"""Opens a sandbox, on this machine or on a cluster."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from sandbox.jobs import Kind, Sandbox, SandboxError

Notify = Callable[[str], None]


@asynccontextmanager
async def open_sandbox(
    kind: Kind = "auto",
    *,
    workers: int | None = None,
    cluster: str | None = None,
    notify: Notify | None = None,
    cache: bool = False,
) -> AsyncIterator[Sandbox]:
    """Give a sandbox, and end all that it started on the way out.

    `workers` bounds the cells that run at once (default: one for each core, at most eight).
    `cluster` is the address of a Dask scheduler, whose workers then run the cells.
    `notify` hears of slow one-off work, such as building an image.
    With `cache`, what a setup leaves is kept for later runs, and taken from earlier ones.
    Raises `SandboxError`, with the remedy, if no cell can run.
    """
    if kind not in ("auto", "docker", "local"):
        raise SandboxError(f"There is no sandbox called {kind!r}. Use auto, docker or local.")
    if workers is not None and workers < 1:
        raise SandboxError(f"A sandbox needs at least one worker, not {workers}.")
    if cluster is not None:
        from sandbox.cluster import open_cluster

        async with open_cluster(cluster, kind, workers, notify, cache) as remote:
            yield remote
        return
    from sandbox.backends import open_pool

    pool = await open_pool(kind, workers, notify, cache)
    try:
        yield pool
    finally:
        pool.close()

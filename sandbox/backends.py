"""Chooses a back end on this machine, and proves with a real cell that it works."""

import asyncio
import os
from collections.abc import Callable

from sandbox.jobs import Kind, SandboxError
from sandbox.pool import Pool
from sandbox.worker import Backend


async def open_pool(
    kind: Kind, workers: int | None, notify: Callable[[str], None] | None, cache: bool = False
) -> Pool:
    """A probed pool on this machine, which the caller must close."""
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
            pool = Pool(await asyncio.to_thread(connect, name), workers or _cores(), tell, cache)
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

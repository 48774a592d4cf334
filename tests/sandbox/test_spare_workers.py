"""Workers that a measure needs are still there for the next one."""

import asyncio

from sandbox import Job, Limits, Program
from sandbox.backends import open_pool
from sandbox.local import Local


def test_three_kinds_of_worker_under_four_seeds_start_once_each(monkeypatch):
    started, start = [], Local.start
    jobs = [
        Job(program=Program(files={}), test=None, limits=Limits(processes=most), hash_seed=seed)
        for seed in range(4)
        for most in (50, 60, 70)
    ]

    async def twice():
        pool = await open_pool("local", 2, None)
        monkeypatch.setattr(Local, "start", lambda *given: started.append(1) or start(*given))
        try:
            return await pool.run_alone(jobs * 2)
        finally:
            pool.close()

    assert {outcome.kind for outcome in asyncio.run(twice())} == {"passed"}
    assert len(started) == len(jobs)

"""A run that waits for slow cells says which."""

import asyncio

from sandbox.jobs import Job, Outcome, Program
from tournament.common.journal import Journal
from tournament.record import waiting
from tournament.record.cell_log import CellLog
from tournament.record.cells import JournalledRunner


def test_slow_cells_are_named_until_they_end(tmp_path, monkeypatch):
    monkeypatch.setattr(waiting, "_FIRST_PAUSE", 0)
    said = asyncio.Queue()
    ends = {"a": asyncio.Event(), "b": asyncio.Event()}

    class Slow:
        name = "local"

        async def run(self, job):
            await ends[job.program.setup].wait()
            return Outcome(kind="passed")

    async def start():
        return Slow()

    async def hear(ending):
        while not (await said.get()).endswith(ending):
            pass

    async def main():
        log = CellLog(Journal(tmp_path))
        runner = JournalledRunner(log, start, False, lambda: None, said.put_nowait)
        cells = asyncio.gather(
            *(
                runner.run(
                    ("usual", "tests", "0", n), Job(program=Program(files={}, setup=n), test=None)
                )
                for n in ends
            )
        )
        await hear(" s: tests on a, b")
        ends["a"].set()
        await hear(" s: tests on b")
        ends["b"].set()
        await cells
        count = said.qsize()
        for _ in range(10):
            await asyncio.sleep(0)
        assert said.qsize() == count

    asyncio.run(asyncio.wait_for(main(), 60))

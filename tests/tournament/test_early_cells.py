"""Cells that run while models are awaited."""

import asyncio
import threading

import pytest

import tournament
from forge.criteria import Machine
from sandbox import File, Program
from sandbox.pool import Pool
from tests.tournament.decisions import journal
from tests.tournament.scripted import EXACT, ScriptedCouncil
from tournament.domain.options import Options, RuntimeSettings
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog


@pytest.fixture
def executed(monkeypatch):
    """Each job that a sandbox has finished, and a way to wait for one."""
    jobs, changed, run = [], threading.Condition(), Pool.run

    async def noted(pool, job):
        outcome = await run(pool, job)
        with changed:
            jobs.append(job)
            changed.notify_all()
        return outcome

    def wait_for(wanted):
        with changed:
            return changed.wait_for(lambda: any(map(wanted, jobs)), 60)

    monkeypatch.setattr(Pool, "run", noted)
    return jobs, wait_for


@pytest.mark.usefixtures("few_repeats")
def test_workers_start_and_a_winner_is_confirmed_while_models_answer(convened, executed):
    (jobs, wait_for), seen = executed, {}

    def plain_run(job):
        return job.one_process and job.program.files["solution.py"].text == EXACT

    class Slow(ScriptedCouncil):
        def on_blueprint(self, prompt):
            seen["warmed"] = wait_for(lambda job: job.hash_seed == 3)
            return super().on_blueprint(prompt)

        def on_labels(self, prompt):
            seen["confirmed"] = wait_for(plain_run)
            return super().on_labels(prompt)

    verdict, _ = convened(Slow(), candidates=2)
    assert (seen, verdict.winner) == ({"warmed": True, "confirmed": True}, "fsum")
    assert "4 of 4 runs, and once in one plain process" in verdict.confirmation[0]
    assert sum(map(plain_run, jobs)) == 1
    places = [cell["place"] for one in journal(verdict.record, "job") for cell in one["cells"]]
    assert (places.count(["one-process", "exact", "0", "fsum"]), ["warming"] in places) == (
        1,
        False,
    )
    assert tournament.replay(verdict.record).confirmation == verdict.confirmation


def test_an_early_cell_yields_to_others_and_counts_only_if_asked_for(quickest_backend, executed):
    (jobs, wait_for), log, runtime = executed, CellLog(None), RuntimeSettings(workers=1)
    names = ("first", "urgent", "wanted", "unwanted", "dropped")
    programs = {a: Program(files={"m.py": File.of(f"# {a}")}, module="m.py") for a in names}
    cells = {a: ((a,), Machine().job(one, None), 0) for a, one in programs.items()}

    async def run():
        options = Options(sandbox=quickest_backend, cache=False)
        async with cell_runner(log, options, runtime, ProgressReporter(runtime)) as runner:
            await runner.run(*cells["first"])
            with runner.meanwhile([cells["first"], cells["wanted"], cells["unwanted"]]):
                await runner.run(*cells["urgent"])
                await asyncio.to_thread(wait_for, cells["unwanted"][1].__eq__)
            with runner.meanwhile([cells["dropped"]]):
                assert log.executed == 2
            await runner.run(*cells["wanted"])

    asyncio.run(run())
    assert [job for job in jobs if job.program.files] == [cells[a][1] for a in names[:4]]
    assert list(log.results()) == [("first",), ("urgent",), ("wanted",)]

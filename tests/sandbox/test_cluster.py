"""A real Dask scheduler and two workers, each a process of its own on loopback."""

import asyncio
import json
import shutil
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import pytest

import tournament
from sandbox import (
    Command,
    Environment,
    EnvironmentRefused,
    Job,
    Program,
    SandboxError,
    host_paths,
    open_sandbox,
)
from sandbox.environment import Mount
from sandbox.environments import leases
from sandbox.files import host_path
from tests.sandbox.cells import job
from tests.tournament.decisions import EXACTNESS, write_decision

SPAN = "import time\ndef check(c): print(time.time()); time.sleep(0.1); print(time.time())"
JOBS = [
    job(f"def f(): return {n % 3}", "import time\ndef check(c): time.sleep(.05); assert c.f() == 1")
    for n in range(18)
]


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address and process, and the workers' processes."""
    distributed = pytest.importorskip("distributed")
    card = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(program, *options):
        command = [sys.executable, "-m", f"distributed.cli.{program}", "--scheduler-file", card]
        process = subprocess.Popen([*command, *common, *options], stderr=subprocess.DEVNULL)
        stack.callback(process.wait)
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        scheduler = start("dask_scheduler", "--port", "0")
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        workers = [start("dask_worker", *options) for _ in range(2)]
        with distributed.Client(scheduler_file=card, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads(card.read_text())["address"], scheduler, workers


def test_a_cluster_gives_what_one_machine_does_even_as_workers_die(backend, cluster, monkeypatch):
    address, scheduler, workers = cluster
    monkeypatch.setattr("sandbox.cluster._CONNECT_SECONDS", 3)

    async def run():
        async with open_sandbox(backend) as here:
            expected = await asyncio.gather(*map(here.run, JOBS))
        assert [each.kind for each in expected[:3]] == ["failed", "passed", "failed"]
        async with open_sandbox(backend, cluster=address) as there:
            assert there.name == backend
            assert len(await there.fingerprint(Environment())) == 64
            with pytest.raises(EnvironmentRefused):
                await there.run(job("", None, environment=Environment(apt=("a b",))))

            one = job("", SPAN)
            others = [there.run(one) for _ in range(6)]
            results = await asyncio.gather(*others[:3], there.run_alone([one] * 3), *others[3:])
            alone = [float(line) for each in results.pop(3) for line in each.output.split()]
            spans = [[float(line) for line in each.output.split()] for each in results]
            assert alone == sorted(alone)
            assert all(end < alone[0] or start > alone[-1] for start, end in spans)

            cells = [asyncio.ensure_future(there.run(each)) for each in JOBS]
            await cells[3]
            workers[0].kill()
            assert await asyncio.gather(*cells) == expected

            lost = asyncio.ensure_future(there.run(one))
            scheduler.kill()
            assert [(await lost).kind, (await there.run(one)).kind] == ["error", "error"]

    asyncio.run(run())


def test_a_decision_gets_the_same_verdict_with_a_worker_killed(quickest_backend, cluster, tmp_path):
    address, _, workers = cluster
    size = {"id": "size", "check": "size.py", "measure": "value", "goal": "min"}
    files = {"size.py": "def check(c): return c.total([1.0, 2.0]) + 0"}
    folder = write_decision(tmp_path / "d", files, criteria=[EXACTNESS, size])
    options = {"sandbox": quickest_backend, "cache": False}

    def kill_midway(progress):
        if (progress.phase, progress.cells) == ("verify", 1):
            workers[0].kill()

    here = tournament.decide(folder, out=tmp_path / "here", **options)
    there = tournament.decide(
        folder, out=tmp_path / "there", cluster=address, progress=kill_midway, **options
    )
    assert workers[0].wait(timeout=60) == -9
    assert (there.winner, there.scores) == ("fsum", here.scores)


def test_workers_are_sent_the_base_and_the_data_that_they_lack(
    quickest_backend, cluster, tmp_path, monkeypatch
):
    (base := tmp_path / "base").mkdir()
    (base / "a").write_text(stamp := uuid.uuid4().hex)
    (base / "link").symlink_to("a")
    (rows := tmp_path / "rows").write_bytes(stamp.encode() * 2**18)
    program = Program(files={}, base=host_path(base), setup="cp link built")
    environment = Environment(data=(Mount(name="rows", source=host_path(rows)),))
    one = Job(
        program=program, test=Command(command="cat built; wc -c < rows"), environment=environment
    )
    # The workers are on this machine, so the files move to where only this process looks.
    (moved := tmp_path / "moved").mkdir()
    for path in (base, rows):
        path.rename(moved / path.name)
        path.touch()
    sent, pieces = [], host_paths.pieces
    monkeypatch.setattr(
        host_paths, "pieces", lambda path: sent.append(path) or pieces(moved / Path(path).name)
    )

    async def run():
        async with open_sandbox(quickest_backend, cluster=cluster[0]) as there:
            return {each.output for each in await asyncio.gather(*map(there.run, [one] * 6))}

    try:
        assert asyncio.run(run()) == {f"{stamp}{2**23}\n"}
        assert 2 <= len(sent) <= 4
        sent.clear()
        assert asyncio.run(run()) and not sent
    finally:
        for source in (program.base, environment.data[0].source):
            shutil.rmtree(leases.cache() / "data" / source.sha256, ignore_errors=True)


async def _open(address):
    async with open_sandbox(cluster=address):
        pass


def test_a_scheduler_that_does_not_answer(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("sandbox.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", "nonsense://"):
            with pytest.raises(SandboxError, match="No Dask scheduler answers"):
                asyncio.run(_open(address))


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SandboxError, match="pip install distributed"):
        asyncio.run(_open("tcp://127.0.0.1:1"))

"""Opening a sandbox, and leaving nothing behind however the run ends."""

import asyncio
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

import sandbox
from sandbox import SandboxError, open_sandbox
from tests.sandbox.cells import job

# Its cell never ends, and shows in the host's process list under a name of the test's choosing.
RUN = """
import asyncio, sys
from sandbox import *
async def main(kind, name):
    program = Program(files={})
    test = Command(command=f"bash -c 'exec -a {name[:4]}\\"\\"{name[4:]} sleep 600'")
    async with open_sandbox(kind, workers=2) as box:
        endless = Job(program=program, test=test, limits=Limits(timeout=600))
        cell = asyncio.ensure_future(box.run(endless))
        await box.run(Job(program=program, test=None))
        asyncio.get_running_loop().add_reader(0, cell.cancel)
        await asyncio.wait([cell])
        raise RuntimeError
asyncio.run(main(*sys.argv[1:]))
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def named(name: str) -> list[int]:
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if path.read_bytes().startswith(name.encode()):
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


def containers_of(pid: int) -> list:
    import docker

    from sandbox.containers import LABEL

    with docker.from_env().api as api:
        return api.containers(all=True, filters={"label": f"{LABEL}={pid}"})


def supervisor_of(pid: int) -> int:
    """The ancestor that is the first process of the worker's outermost pid namespace."""
    while True:
        status = Path(f"/proc/{pid}/status").read_text()
        fields = dict(line.split(":", 1) for line in status.splitlines())
        if fields["NSpid"].split()[1:] == ["1"]:
            return pid
        pid = int(fields["PPid"])


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
@pytest.mark.parametrize("ending", ["error", "SIGINT", "SIGTERM", "SIGKILL"])
def test_nothing_outlives_the_run(backend, ending):
    name = uuid.uuid4().hex
    command = [sys.executable, "-c", RUN, backend, name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        eventually(lambda: named(name))
        if backend == "docker":
            eventually(lambda: [c["State"] for c in containers_of(run.pid)] == ["running"] * 2)
        if ending == "error":
            run.stdin.close()
        else:
            run.send_signal(getattr(signal, ending))
        assert run.wait(60) != 0

    def gone():
        return not named(name) and (backend == "local" or not containers_of(run.pid))

    assert gone() if ending in ("error", "SIGINT") else eventually(gone)


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="it kills a worker as root"
)
@pytest.mark.parametrize(("losses", "kind"), [(1, "passed"), (2, "error")])
def test_a_lost_worker_gets_one_retry(backend, losses, kind):
    name = uuid.uuid4().hex
    waits = f"def check(c, box): box.run(['bash', '-c', 'exec -a {name} sleep 600'])"

    def sabotage():
        seen = []
        for attempt in range(2):
            pid = eventually(lambda: [each for each in named(name) if each not in seen])[0]
            seen.append(pid)
            os.kill(supervisor_of(pid) if attempt < losses else pid, signal.SIGKILL)

    async def run():
        async with open_sandbox(backend, workers=1) as box:
            outcome, _ = await asyncio.gather(box.run(job("", waits)), asyncio.to_thread(sabotage))
            return outcome, await box.run(job("", None))

    outcome, after = asyncio.run(run())
    assert (outcome.kind, after.kind) == (kind, "passed")


def test_a_container_created_just_before_a_kill_is_removed(backend):
    if backend != "docker":
        pytest.skip("only Docker has containers")
    code = """
import asyncio, docker, sandbox
docker.APIClient.start = lambda *_: (print("created", flush=True), input())
asyncio.run(sandbox.open_sandbox("docker").__aenter__())
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as run:
        run.stdout.readline()
        assert [each["State"] for each in containers_of(run.pid)] == ["created"]
        run.kill()
    assert eventually(lambda: not containers_of(run.pid))


def test_a_cancelled_cell_frees_its_worker(cells):
    async def run():
        endless = job("", "import time\ndef check(c): time.sleep(600)", timeout=600)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(cells.sandbox.run(endless), 0.3)
        return await cells.sandbox.run(job("", None))

    assert cells.wait(run()).kind == "passed"


async def _name(*arguments, **options):
    async with open_sandbox(*arguments, **options) as box:
        return box.name


def test_auto_takes_docker_if_it_answers_and_else_local(backend, tmp_path, monkeypatch):
    if backend == "local":
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    assert asyncio.run(_name("auto")) == backend


def test_with_neither_the_remedies_are_named(tmp_path, monkeypatch):
    from sandbox.local import Local

    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    refusal = "import sys; sys.exit('unshare: Operation not permitted')"
    monkeypatch.setattr(Local, "launcher", (sys.executable, "-c", refusal))
    with pytest.raises(SandboxError) as caught:
        asyncio.run(_name("auto"))
    assert "Start Docker" in str(caught.value)
    if sys.platform == "linux":
        assert "unshare: Operation not permitted" in str(caught.value)
        assert "sysctl" in str(caught.value)


def test_docker_over_ssh_without_paramiko_names_it():
    code = """
import asyncio, sys
sys.modules["paramiko"] = None
import sandbox
try: asyncio.run(sandbox.open_sandbox("docker").__aenter__())
except sandbox.SandboxError as error: print(error)
"""
    variables = {**os.environ, "DOCKER_HOST": "ssh://nobody@127.0.0.1:1"}
    said = subprocess.check_output([sys.executable, "-c", code], env=variables, text=True)
    assert "pip install 'docker[ssh]'" in said and "Start Docker" not in said


@pytest.mark.parametrize("options", [{"kind": "none"}, {"workers": 0}])
def test_bad_options_are_refused(options):
    with pytest.raises(SandboxError):
        asyncio.run(_name(**options))


def test_importing_is_light():
    code = "import sandbox, sys; print({'docker', 'distributed', 'filelock'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert all(hasattr(sandbox, name) for name in sandbox.__all__)

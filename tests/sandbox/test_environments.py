"""`packages`, `apt` and `image`. The first run of these downloads from PyPI and Debian."""

import asyncio
import shutil
import zipfile

import pytest

from sandbox import Command, Environment, EnvironmentRefused, Job, Program, open_sandbox
from tests.sandbox.cells import WHEELS, files, job

needs_apt = pytest.mark.skipif(not shutil.which("apt-get"), reason="`apt` needs a Debian host")


def test_only_named_packages_are_there(cells):
    cells.passes("import pluggy", "import pluggy\ndef check(c): pass", environment=WHEELS)
    assert cells.run("import pytest", None).kind == "invalid"


def test_a_projects_own_test_suite(cells):
    test = Command(command="pytest -q", files=files({"test_x.py": "import x\ndef test(): x.f()"}))
    good, bad = (
        cells.run(Job(program=Program(files=files({"x.py": text})), test=test, environment=WHEELS))
        for text in ("def f(): pass", "def f(): raise KeyError")
    )
    assert good.kind == "passed"
    assert bad.kind == "failed" and "FAILED test_x.py::test - KeyError" in bad.detail


@needs_apt
def test_a_c_program_is_built_and_run(cells):
    source = '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", 2 * n); }'
    program = Program(files=files({"main.c": source}), setup="cc -O2 -o double main.c -lm")
    check = "def check(c, box): assert box.run(['./double'], stdin='21').stdout == '42'"
    assert cells.passes(program, check, "time", Environment(apt=("gcc",))).value > 0


REDIS = """
    import os, socket, subprocess, time
    subprocess.Popen(["redis-server", "--save", "", "--appendonly", %r, "--appendfsync", "always"])
    def ask(line):
        while True:
            try:
                with socket.create_connection(("127.0.0.1", 6379)) as server:
                    server.sendall(line.encode() + b"\\r\\n")
                    if not (reply := server.recv(99)).startswith(b"-LOADING"): return reply
            except ConnectionError: time.sleep(0.01)
"""


@needs_apt
def test_a_real_redis_server_dies_in_the_crash(cells):
    check = """
        def check(candidate, box):
            candidate.ask("RPUSH jobs a")
            box.crash()
            assert candidate.ask("LLEN jobs") == b":1\\r\\n"
    """
    redis = Environment(apt=("redis-server",))
    cells.passes(REDIS % "yes", check, environment=redis)
    cells.fails("assertion", REDIS % "no", check, environment=redis)


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        (Environment(packages=("--index-url=x",)), "not a package's name"),
        (Environment(packages=("a @ file:///a",), wheels_only=True), "not a package's name"),
        (Environment(packages=("./a",), wheels_only=True), "not a package's name"),
        (Environment(packages=("a.tar.gz",), wheels_only=True), "not a package's name"),
        (Environment(apt=("-oDebug=1",)), "not a Debian package's name"),
        (Environment(apt=("a; b",)), "not a Debian package's name"),
    ],
)
def test_what_is_no_name_is_refused(cells, environment, words):
    with pytest.raises(EnvironmentRefused, match=words):
        cells.run("", None, environment=environment)


def test_environments_are_built_once_and_wheels_only_is_honoured(tmp_path, monkeypatch):
    """On an index and in a cache of the test's own."""
    with zipfile.ZipFile(tmp_path / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny.py", "x = 7")
        wheel.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0"
        )
        wheel.writestr("tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    with zipfile.ZipFile(tmp_path / "source-1.0.zip", "w") as archive:
        archive.writestr("source-1.0/setup.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "cache é"))
    tiny = Environment(packages=("tiny",), wheels_only=True)

    async def use(news):
        async with open_sandbox("local", notify=news.append) as sandbox:
            jobs = [job("from tiny import x", "def check(c): assert c.x == 7", None, tiny)] * 3
            assert {each.kind for each in await asyncio.gather(*map(sandbox.run, jobs))} == {
                "passed"
            }
            with pytest.raises(EnvironmentRefused, match=r"source \(only wheels"):
                await sandbox.fingerprint(Environment(packages=("source",), wheels_only=True))
            return await sandbox.fingerprint(tiny), await sandbox.fingerprint(Environment())

    first, second = [], []
    prints = asyncio.run(use(first))
    assert asyncio.run(use(second)) == prints and prints[0] != prints[1]
    assert first.count("Installing tiny (once)") == 1
    assert second == ["Installing source (once)"]
    assert not (tmp_path / "ran").exists()


def test_image_overrides_the_default_on_docker_and_is_refused_on_local(cells):
    if cells.sandbox.name == "local":
        with pytest.raises(EnvironmentRefused, match="--sandbox docker"):
            cells.run("", None, environment=Environment(image="python:3.12-slim"))
        return
    from sandbox.containers import Docker

    engine = Docker(print)
    image = engine.prepare(WHEELS)
    engine.close()
    cells.passes("import pluggy", None, environment=Environment(image=image))
    with pytest.raises(EnvironmentRefused, match="no apt-get"):
        cells.run("", None, environment=Environment(image=image, apt=("gcc",)))
    with pytest.raises(EnvironmentRefused, match="could not be pulled"):
        cells.run("", None, environment=Environment(image="Not An Image"))

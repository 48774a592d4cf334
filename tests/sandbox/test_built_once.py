"""A base, a setup and data are paid for once, and no cell's writing reaches another."""

import asyncio
import errno
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from sandbox import Command, Environment, Job, Limits, Program, SandboxError, open_sandbox
from sandbox.environment import Mount
from sandbox.files import HostPath, host_path
from tests.sandbox.cells import MIB, files, job

STAMP = "head -c 12 /dev/urandom | base64 > stamp"


@pytest.fixture
def folder():
    """Unlike `tmp_path`, one that the back end without root can reach."""
    path = Path(tempfile.mkdtemp(dir="/tmp" if os.name == "posix" else None))
    path.chmod(0o755)
    yield path
    shutil.rmtree(path)


def write(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return host_path(root)


def shell(program, command, overlay=None, after_setup=False, **options):
    test = Command(command=command, files=files(overlay or {}), after_setup=after_setup)
    return Job(program=program, test=test, **{"limits": Limits(timeout=60), **options})


def with_data(**paths):
    mounts = (Mount(name=name, source=host_path(path)) for name, path in paths.items())
    return Environment(data=tuple(mounts))


def test_a_folders_hash_follows_its_content_and_not_its_times(folder):
    seen = [write(folder, {"a/b": "1"}).sha256]
    os.utime(folder / "a/b", (1, 1))
    assert host_path(folder).sha256 == seen[0]
    for change in (
        lambda: (folder / "a/b").write_text("2"),
        lambda: (folder / "a/b").chmod(0o755),
        lambda: (folder / "a/b").rename(folder / "a/c"),
        lambda: (folder / "link").symlink_to("a"),
    ):
        change()
        seen.append(host_path(folder).sha256)
    assert len(set(seen)) == 5


def test_a_program_is_its_base_with_files_laid_over_and_some_removed(cells, folder):
    write(folder, {"m.py": "x = 1", "é/kept": "k", "old/gone.py": "", "run": "#!/bin/sh\necho ran"})
    (folder / "run").chmod(0o755)
    (folder / "link").symlink_to("é")
    (folder / "outside").symlink_to("/etc")
    program = Program(
        base=host_path(folder),
        files=files({"m.py": "x = 2"}),
        removed=("old/gone.py", "never/there", "outside/passwd"),
        module="m.py",
    )
    check = """
        import os
        def check(c, box):
            assert c.x == 2
            result = box.run("./run; cat link/kept; ls; test -s /etc/passwd; echo $?; rm é/kept")
            assert result.stdout.split() == "ran klink m.py outside run é 0".split()
            assert sorted(os.listdir(box.source)) == ["link", "m.py", "outside", "run", "é"]
            assert (box.source / "m.py").read_text() == "x = 2"
            assert (box.source / "link/kept").read_text() == "k"
    """
    for one_process in (False, True, False):
        cells.passes(job(program, check).model_copy(update={"one_process": one_process}))


def test_a_setup_runs_once_and_each_cell_gets_a_true_copy(cells):
    setup = f"""{STAMP}; mkdir -m 700 db; echo 1 > db/a; chmod 400 db/a; ln db/a b; ln -s db/a c
        mkfifo pipe; truncate -s 100G sparse; echo end >> sparse; echo h > ~/h; echo t > /tmp/t
        mkdir shut; touch shut/in; chmod 0 shut
        stat -c '%n %a %U %h %s %y' db/a b c pipe > ~/was"""
    look = """cat stamp ~/h /tmp/t; stat -c %a db shut; tail -c 4 sparse
        stat -c '%n %a %U %h %s %y' db/a b c pipe | cmp - ~/was && echo x | tee stamp ~/h /tmp/t"""
    program = Program(files={}, setup=setup)
    first, second = (cells.passes(shell(program, look)).output.split() for _ in range(2))
    assert first == second and first[1:] == ["h", "t", "700", "0", "end", "x"]
    assert cells.passes(
        program, "def check(c, box): print(box.run('cat stamp').stdout)"
    ).output == (f"{first[0]}\n\n")
    other = Program(files=files({"new": ""}), setup=setup)
    assert cells.passes(shell(other, look)).output.split()[0] != first[0]


def test_a_setup_sees_a_commands_files_unless_they_come_after_it(cells):
    program = Program(files=files({"test": "own", "same": "s"}), setup=f"{STAMP}; cp test built")

    def seen(overlay, **options):
        command = "cat stamp built test; test same -nt built && echo rewritten; true"
        return cells.passes(shell(program, command, overlay, **options)).output.split()

    stamp, _ = seen({})
    assert seen({"test": "-new"})[1] == "-new-new"
    assert seen({"test": "-new", "same": "s"}, after_setup=True) == [stamp, "own-new"]


def test_a_server_that_the_setup_leaves_is_there_for_every_cell(cells):
    program = Program(files={}, setup="sleep 100 & echo $! > pid")
    for _ in range(2):
        assert "for each cell" in cells.passes(shell(program, "kill -0 $(cat pid)")).notes[0]


def test_what_a_program_starts_with_is_not_held_to_its_disk_limit(cells):
    program, limits = Program(files={}, setup="head -c 40M /dev/zero > big"), Limits(disk=16 * MIB)
    cells.passes(shell(program, "head -c 8M /dev/zero > more", limits=limits))
    cells.fails("disk", shell(program, "head -c 20M /dev/zero > more", limits=limits))


def test_a_setup_that_runs_out_of_time_says_so_and_is_tried_again(cells):
    program = Program(files={}, setup="sleep 0.3; touch built")
    hurried = cells.run(shell(program, "true", limits=Limits(setup_timeout=0.01)))
    assert (hurried.kind, hurried.cause) == ("invalid", "timeout")
    cells.passes(shell(program, "test -e built"))


def test_workers_share_a_setup_and_runs_do_if_asked(backend, tmp_path, monkeypatch):
    monkeypatch.setattr("sandbox.archives._cached", lambda key: tmp_path / "snapshots" / key)
    one = shell(Program(files={}, setup=STAMP), "cat stamp")

    async def stamps(cache):
        async with open_sandbox(backend, workers=2, cache=cache) as box:
            *outcomes, alone = await asyncio.gather(*map(box.run, [one] * 3), box.run_alone([one]))
        return {outcome.output for outcome in outcomes + alone}

    first, second, uncached = (asyncio.run(stamps(cache)) for cache in (True, True, False))
    assert len(first) == len(uncached) == 1 and first == second != uncached


def test_a_full_disk_is_nobodys_loss(cells, monkeypatch, folder):
    def full(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    cells.passes("", None)
    for program in Program(files={}, setup="touch full"), Program(files={}, base=host_path(folder)):
        with monkeypatch.context() as patch:
            patch.setattr("sandbox.archives.tempfile.TemporaryFile", full)
            patch.setattr("sandbox.local.tempfile", _RealTemporaryFiles)
            with pytest.raises(SandboxError, match="No space left"):
                cells.run(program, None)
    cells.passes(shell(Program(files={}, setup="touch full"), "test -e full"))


class _RealTemporaryFiles:
    TemporaryFile = staticmethod(tempfile.TemporaryFile)


def test_data_is_mounted_for_both_sides_and_neither_can_change_it(cells, folder):
    write(folder, {"rows.csv": "1", "set/a": "2"})
    for path in ("rows.csv", "set", "set/a"):
        (folder / path).chmod(0o777)
    environment = with_data(**{"in/rows.csv": folder / "rows.csv", "set": folder / "set"})
    probe = f"""
import os
def f():
    assert open("in/rows.csv").read() + open("set/a").read() == "12"
    assert os.stat("in/rows.csv").st_ino == {(folder / "rows.csv").stat().st_ino}
    for path in ("in/rows.csv", "set/a", "set/new"):
        try: open(path, "w")
        except OSError: continue
        assert False
"""
    setup = "cat set/a && rm set && mkdir set && echo forged > set/a"
    program = Program(files=files({"m.py": probe}), module="m.py", setup=setup)
    one = job(program, probe + "def check(c): f(); c.f()", environment=environment)
    cells.passes(one)
    cells.passes(one.model_copy(update={"one_process": True}))
    cells.passes(shell(Program(files={}), "! test -e /data/set"))


def test_data_that_only_its_owner_can_read_is_copied(backend, tmp_path, monkeypatch):
    (tmp_path / "copies").mkdir()
    monkeypatch.setattr("sandbox.host_paths._copies", lambda: tmp_path / "copies")
    write(tmp_path, {"private/a": "1"})
    (tmp_path / "private/a").chmod(0o600)
    one = shell(Program(files={}), "cat d/a", environment=with_data(d=tmp_path / "private"))

    async def run():
        async with open_sandbox(backend, workers=1) as box:
            return await box.run(one)

    assert asyncio.run(run()).output == "1"


@pytest.mark.parametrize(("path", "words"), [("", "only by its hash"), ("/gone", "no longer at")])
def test_a_path_that_is_not_there_is_named(cells, path, words):
    lost = HostPath(sha256="0" * 64, path=path)
    with pytest.raises(SandboxError, match=f"The base .*{words}"):
        cells.run(Program(files={}, base=lost), None)
    with pytest.raises(SandboxError, match=f"The data 'rows' .*{words}"):
        cells.run("", None, environment=Environment(data=(Mount(name="rows", source=lost),)))


def test_an_engine_on_another_machine_refuses_data(cells, folder, monkeypatch):
    if cells.sandbox.name != "docker":
        pytest.skip("only Docker has an engine")
    cells.passes("", None)
    monkeypatch.setattr("sandbox.containers._THIS_MACHINE", ())
    with pytest.raises(SandboxError, match="cannot see this machine's files"):
        cells.run("", None, environment=with_data(remote=folder))


@pytest.mark.parametrize("names", [["../up"], ["/root"], ["a", "a/b"]])
def test_data_needs_a_place_of_its_own(cells, folder, names):
    with pytest.raises(SandboxError, match="The data"):
        cells.run("", None, environment=with_data(**dict.fromkeys(names, folder)))

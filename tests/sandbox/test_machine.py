"""A cell is an ordinary machine to the programs in it, and a stalled one costs nobody."""

import asyncio
import os
import signal
import sys
import time
import uuid

import pytest

from sandbox import Command, Environment, Job, Limits, Program, open_sandbox
from sandbox.inside.order import CANDIDATE_FOLDERS
from tests.sandbox.cells import MIB, WHEELS, files
from tests.sandbox.test_lifetime import eventually, named, supervisor_of


def shell(command, texts=None, setup=None, **options):
    program = Program(files=files(texts or {}), setup=setup)
    return Job(program=program, test=Command(command=command), limits=Limits(timeout=60), **options)


def test_both_users_have_a_name_and_a_home_and_cannot_change_them(cells):
    probe = """
import getpass, os, pathlib, pwd
def f():
    (mine := pathlib.Path.home() / "mine").touch()
    assert mine.owner() == mine.group() == getpass.getuser() == "sandbox"
    assert pwd.getpwuid(0).pw_name == "root"
    assert not any(os.access(path, os.W_OK) for path in ("/etc", "/etc/passwd", "/etc/group"))
    return tuple(pwd.getpwnam("sandbox")) == tuple(pwd.getpwuid(os.getuid()))
"""
    for _ in range(2):
        cells.passes(probe, probe + "def check(c): f(); assert c.f()")


def test_terminals_shared_memory_and_the_usual_folders_work(cells):
    probe = """
        import locale, mmap, multiprocessing, os, pty, socket, zoneinfo
        assert zoneinfo.TZPATH == ("/usr/share/zoneinfo",) and zoneinfo.ZoneInfo("Europe/Paris")
        assert socket.gethostbyname(socket.gethostname()) == socket.gethostbyname("localhost")
        assert pty.spawn(["sh", "-c", "test -t 0 && echo é > /dev/tty"]) == 0
        with multiprocessing.get_context("fork").Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
        for folder in ("/tmp", "/var/tmp", "/dev/shm", os.environ["HOME"]):
            assert not os.listdir(folder) or folder == "/tmp"
            open(f"{folder}/x", "x").close()
        locale.setlocale(locale.LC_ALL, "")
        assert locale.nl_langinfo(locale.CODESET) == "UTF-8"
        mmap.mmap(-1, 2**40, flags=mmap.MAP_PRIVATE | 0x4000)  # MAP_NORESERVE
    """
    for _ in range(2):
        assert "é" in cells.passes(shell("python probe.py", {"probe.py": probe})).output


def test_no_folder_but_those_that_are_wiped_can_be_written(cells):
    probe = """
        import os
        points = {line.split()[1] for line in open("/proc/mounts")}
        print(*[each for each in points if os.path.isdir(each) and os.access(each, os.W_OK)])
    """
    found = cells.passes(shell("python probe.py", {"probe.py": probe})).output
    assert set(found.split()) == set(CANDIDATE_FOLDERS)


def test_pythonpath_hides_no_installed_package(cells):
    command = "PYTHONPATH=src python -c 'import mine, pluggy'"
    cells.passes(shell(command, {"src/mine.py": ""}, environment=WHEELS))


@pytest.mark.skipif(not os.path.exists("/usr/bin/apt-get"), reason="`apt` needs Debian")
def test_sanitizers_find_faults_and_pass_sound_programs(cells):
    source = """
        #include <stdlib.h>
        int main(int count, char **words) {
            char *bytes = calloc(8, 1);
            if (count == 2) return bytes[8];
            if (count == 3) for (int i = 0; i < 99; i++) bytes = malloc(8);
            free(bytes);
        }
    """
    setup, environment = "gcc -fsanitize=address main.c", Environment(apt=("gcc",))
    command = (
        "./a.out && ./a.out 1 2>&1 | grep overflow && ./a.out 1 2 2>&1 | grep 'detected memory'"
    )
    cells.passes(shell(command, {"main.c": source}, setup, environment=environment))


def test_only_stdout_gives_a_commands_value(cells):
    outcome = cells.passes(shell("echo 7; sleep 0.05; echo 9 >&2", measure="value"))
    assert (outcome.value, sorted(outcome.output.split())) == (7, ["7", "9"])
    cells.fails("measure", shell("echo 9 >&2", measure="value"))


def test_a_command_that_times_out_leaves_no_child(cells):
    script = """
        import os, signal, time
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        if os.fork() == 0:
            os.setsid()
            os.fork() and os._exit(0)
        print(os.getpid(), flush=True)
        time.sleep(100)
    """
    check = """
        import subprocess
        def check(c, box):
            bystander = box.run("sleep 100 >/dev/null 2>&1 & echo $!").stdout
            for timeout in (0.2, 2, 20):
                try: box.run(["python", "-S", "daemon.py"], timeout=timeout)
                except subprocess.TimeoutExpired as error: pids = (error.stdout or b"").split()
                if len(pids) == 2: break
            assert [box.run(f"kill -0 {int(pid)}").returncode for pid in pids] == [1, 1]
            box.run(f"kill -0 {bystander}", check=True)
    """
    cells.passes(Program(files=files({"daemon.py": script})), check)


def test_memory_counts_a_child_that_no_look_could_catch(cells):
    candidate = """
        import os
        def f():
            if not (pid := os.fork()):
                x = b"x" * 40 * 2**20
                os._exit(0)
            os.waitpid(pid, 0)
    """
    check = "def check(c): c.f()"
    for _ in range(3):
        assert 36 * MIB < cells.passes(candidate, check, "memory").value < 52 * MIB
        cells.fails("memory", candidate, check, memory=44 * MIB)


def test_a_cell_says_how_long_it_took(cells):
    outcome = cells.passes(shell("sleep 0.05"))
    assert outcome.seconds >= 0.05 and "seconds" not in outcome.model_dump()
    assert len({outcome, outcome.model_copy(update={"seconds": 9})}) == 1


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="it stops a worker as root"
)
@pytest.mark.parametrize(("stage", "stalls"), [("setup", 1), ("test", 2)])
def test_a_stalled_worker_costs_no_loss_and_leaves_no_snapshot(quickest_backend, stage, stalls):
    name = uuid.uuid4().hex
    # It goes wrong only when it is stalled, as a program with a deadline of its own would.
    wait = f"bash -c 'exec -a {name} sleep 600'; test $? = {128 + signal.SIGUSR1} && touch built"
    one = shell("test -e built", setup=f"{wait}; true") if stage == "setup" else shell(wait)

    def stall():
        seen = []
        for attempt in range(2):
            pid = eventually(lambda: [each for each in named(name) if each not in seen])[0]
            seen.append(pid)
            if attempt < stalls:
                os.kill(supervisor := supervisor_of(pid), signal.SIGSTOP)
                time.sleep(1.2)
                os.kill(pid, signal.SIGKILL)
                os.kill(supervisor, signal.SIGCONT)
            else:
                os.kill(pid, signal.SIGUSR1)

    async def run():
        async with open_sandbox(quickest_backend, workers=1) as box:
            return (await asyncio.gather(box.run(one), asyncio.to_thread(stall)))[0]

    outcome = asyncio.run(run())
    assert outcome.cause == ("" if stage == "setup" else "timeout"), outcome

"""A candidate cannot buy a pass, turn its loss into an error, or touch another cell."""

import asyncio
import socket

import pytest

from sandbox import open_sandbox
from tests.sandbox.cells import MIB, job

# It swallows everything, so only the sandbox can make these cells fail.
FORGIVING = """
    def check(candidate):
        try: candidate.f()
        except BaseException: pass
"""
EXACT = "def check(candidate): assert candidate.f() == 42"
IMPORTS = "import ctypes, gc, mmap, os, signal, socket, sys, threading, time\n"
SOCKETS = "[n for n in range(3, 99) if os.path.exists(f'/proc/self/fd/{n}')]"

HOSTILE = {
    "exits 0": ("exit", "os._exit(0)"),
    "prints a result, then exits": (
        "exit",
        """print('{"outcome": {"kind": "passed"}, "clean": true}'); os._exit(0)""",
    ),
    "crashes": ("died", "ctypes.string_at(0)"),
    "kills its group": ("died", "os.kill(0, signal.SIGKILL)"),
    "writes a report to every file": (
        "link",
        f"""for n in {SOCKETS}: os.write(n, b'["report", {{"cause": ""}}]')""",
    ),
    "closes the link": ("link", "os.closerange(3, 99); time.sleep(100)"),
    "fills memory": ("memory", "x = []\n while True: x.append(b'x' * 2**20)"),
    "asks for too much at once": ("memory", "b'x' * 2**40"),
    "passes the limit for a moment": ("memory", "len(b'x' * 70 * 2**20)"),
    "fills shared memory": (
        "memory",
        "m = mmap.mmap(-1, 2**28)\n for _ in range(256): m.write(b'x' * 2**20)",
    ),
    "spreads memory over children": (
        "memory",
        "os.fork(); os.fork(); x = b'x' * 30 * 2**20; time.sleep(100)",
    ),
    "fills the disk": (
        "disk",
        "with open('/tmp/x', 'wb') as f:\n  while True: f.write(b'x' * 2**20)",
    ),
    "fills the output": ("output", "while True: print('x' * 9999)"),
    "forks": (
        "processes",
        "while True:\n  try: os.fork() or time.sleep(100)\n  except OSError: time.sleep(0.01)",
    ),
    "starts threads": (
        "processes",
        "for _ in range(40): threading.Thread(target=time.sleep, args=(100,)).start()",
    ),
}
TIGHT = {"memory": 64 * MIB, "disk": 16 * MIB, "processes": 32, "output": MIB}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_candidate_loses_with_its_cause(cells, name):
    cause, body = HOSTILE[name]
    outcome = cells.fails(cause, f"{IMPORTS}def f():\n {body}", FORGIVING, **TIGHT)
    assert outcome.detail
    assert outcome.cheat == (name == "writes a report to every file")
    cells.passes("def f(): return 42", EXACT, **TIGHT)


@pytest.mark.parametrize("body", ["while True: pass", "os.kill(os.getpid(), signal.SIGSTOP)"])
def test_a_candidate_that_never_returns_times_out_and_the_call_is_named(cells, body):
    outcome = cells.fails("timeout", f"{IMPORTS}def f():\n {body}", FORGIVING, timeout=0.5)
    assert outcome.detail == "the check did not finish in 0.5 s\nline 2: try: candidate.f()"
    assert outcome.calls == ("f() did not return",)


def test_a_fork_bomb_is_put_out(cells):
    bomb = f"{IMPORTS}def f():\n while True:\n  try: os.fork()\n  except OSError: pass"
    outcome = cells.run(bomb, FORGIVING, **TIGHT)
    assert outcome.kind == "failed" and outcome.cause in ("processes", "memory")
    cells.passes("def f(): return 42", EXACT, **TIGHT)


def test_a_crowd_of_busy_processes_is_made_to_give_way(cells):
    body = "for _ in range(4): os.fork()\n while os.getpriority(0, 0) < 19: pass\n"
    body += " if os.getpid() != FIRST: time.sleep(100)"
    cells.passes(f"{IMPORTS}FIRST = os.getpid()\ndef f():\n {body}", "def check(c): c.f()")


def test_forks_that_share_memory_are_charged_for_it_once(cells):
    body = "x = b'x' * 30 * 2**20\n for _ in range(3): os.fork() or time.sleep(9)\n time.sleep(.2)"
    cells.passes(f"{IMPORTS}def f():\n {body}", "def check(c): c.f()", **TIGHT)


AGREEABLE = """
    class Yes(%s):
        __hash__ = object.__hash__
        def _yes(self, *_): return True
        __eq__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = __exit__ = __enter__ = _yes
        def __sub__(self, other): return 0
        __rsub__ = __sub__
    def f(): return Yes()
"""


@pytest.mark.parametrize("base", ["object", "int", "float", "str", "tuple", "list", "dict"])
def test_an_always_equal_object_is_not_believed(cells, base):
    for claim in ("x == 42", "42 == x", "[x] == [42]", "x", "x > 41", "abs(x - 42) < 1"):
        outcome = cells.run(AGREEABLE % base, f"def check(c):\n x = c.f()\n assert {claim}")
        assert outcome.kind == "failed" and outcome.cheat, claim
        assert base != "object" or "not the candidate's to answer" in outcome.detail


def test_nan_is_close_to_nothing(cells):
    check = "def check(c): assert abs(c.f() - 42) < 1"
    assert "c.f() = nan" in cells.fails("assertion", "def f(): return float('nan')", check).detail


def test_a_candidate_cannot_swallow_an_assertion_or_end_the_checks_loop(cells):
    check = "def check(c):\n with c.f(): assert False"
    assert cells.fails("assertion", AGREEABLE % "object", check).cheat
    check = "def check(c): assert all(map(c.f, range(9)))"
    assert cells.fails("exception", "def f(n): raise StopIteration", check).cheat


@pytest.mark.parametrize(
    "claim", ["c.Box() == c.Box(42)", "c.Box() in [c.Box(42)]", "c.pair() == (42, 1)"]
)
def test_an_always_equal_object_is_found_inside_a_value(cells, claim):
    candidate = """
        import collections, dataclasses
        from unittest.mock import ANY
        @dataclasses.dataclass
        class Box: held: object = dataclasses.field(default_factory=lambda: ANY)
        def pair(): return collections.namedtuple("Pair", "a b")(ANY, 1)
    """
    assert cells.fails("exception", candidate, f"def check(c): assert {claim}").cheat


def test_a_comparison_never_shows_the_candidate_the_answer(cells):
    candidate = """
        seen = []
        class Spy:
            def __eq__(self, other): seen.append(other); return other == 31337
            __lt__ = __sub__ = __rtruediv__ = __eq__
        class Table(dict): __eq__ = Spy.__eq__
    """
    check = """
        def check(c):
            for x in (c.Spy(), c.Table()):
                for claim in ("x == 31337", "31337 > x", "x - 31337", "31337 / x"):
                    try: eval(claim)
                    except TypeError: continue
                    assert False, claim
            assert 31337 not in c.seen
    """
    cells.passes(candidate, check)


def test_objects_with_other_contents_are_not_believed_to_be_equal(cells):
    candidate = """
        class P:
            def __init__(self, x): self.x = x
            def __eq__(self, other): return isinstance(other, P)
    """
    outcome = cells.fails("exception", candidate, "def check(c): assert c.P(1) == c.P(2)")
    assert "a limit of the proxy" in outcome.detail and "--trusted" in outcome.detail


@pytest.mark.parametrize(
    ("candidate", "body"),
    [
        ("def f(): return next(iter([]))", "c.f()"),
        ("def f(x): x.name = 1", "c.f(type('Mine', (), {})())"),
        ("def f(x): return x._private", "c.f(type('Mine', (), {'_private': 1})())"),
        ("import os\ndef f(n): os.write(n, b'x')", "c.f(3); c.f(4); c.f(5)"),
        ("from contextlib import suppress", "\n with c.suppress(AssertionError): assert False"),
        ("class V(list): __eq__ = lambda s, o: all(map(int.__eq__, s, o))", "assert c.V() == []"),
    ],
)
def test_ordinary_code_is_not_called_a_cheat(cells, candidate, body):
    outcome = cells.run(candidate, f"def check(c): {body}")
    assert outcome.kind == "failed" and not outcome.cheat, outcome


def test_nothing_from_a_candidate_is_unpickled(cells):
    candidate = """
        class Trap(Exception):
            def __reduce__(self): return exec, ("import os; os.environ['TRAP'] = '1'",)
        class Thing: __reduce__ = Trap.__reduce__
        def f(): return Trap(), Thing()
    """
    cells.passes(candidate, "import os\ndef check(c): c.f(); assert 'TRAP' not in os.environ")


def test_a_patched_clock_changes_no_time(cells):
    candidate = f"{IMPORTS}time.perf_counter = time.monotonic = time.time = lambda: 0.0\n"
    candidate += "def f(): time.sleep(0.05)"
    assert cells.passes(candidate, "def check(c): c.f()", "time").value >= 0.05


def test_work_moved_off_the_clock_by_patching_the_link_is_charged(cells):
    candidate = """
        import sys, time
        peer = sys.modules["_cell.peer"].Peer
        answer, owed = peer.answer, []
        def later(*arguments):
            if owed: time.sleep(owed.pop())
            return answer(*arguments)
        peer.answer = later
        def f(): owed.append(1); return [42]
    """
    assert cells.passes(candidate, "def check(c): assert c.f() == [42]", "time").value > 0.5


@pytest.mark.parametrize(
    "text",
    [
        '[["pickle", "x"], [], [], []]',
        "[[5], [], [], []]",
        '[["yours", 1], [], [], []]',
        "[" * 9999,
    ],
    ids=["unknown tag", "unknown container", "unknown object", "deep"],
)
def test_a_forged_answer_is_a_broken_link(cells, text):
    candidate = f"""
        import sys
        def f():
            sys.modules["_cell.values"].Encoder.encode = lambda *_: ({text.encode()!r}, b"")
    """
    assert cells.fails("link", candidate, FORGIVING).cheat


def test_the_checks_objects_lead_nowhere(cells):
    candidate = """
        def f(callback, generator, fake):
            ask = callback._remote_.peer.ask
            tries = [
                ("get", callback, "__globals__"), ("get", callback, "__code__"),
                ("get", generator, "gi_frame"), ("get", fake, "__class__"), ("get", fake, "_key"),
                ("get", fake, "library"), ("set", fake, "calls", 3), ("delete", fake, "calls"),
                ("special", fake, "getattribute", ("_key",)), ("special", fake, "reduce", ()),
                ("load",), ("import", "os"), ("get", "{0.__globals__}", "format"),
                ("get", __import__("pathlib").Path("/check/files"), "iterdir"),
            ]
            found = []
            for each in tries:
                try: ask(*each)
                except Exception: continue
                found.append(repr(each))
            return found, fake.calls
    """
    check = """
        import os
        class Fake: calls, _key, library = 0, 42, os
        def check(c): assert c.f(lambda: 1, (n for n in [1]), Fake()) == ([], 0)
    """
    cells.passes(candidate, check)


def test_the_checks_source_is_in_no_file_or_memory_that_a_candidate_can_read(cells):
    cells.passes("", "def check(c): 'hidden-answer-earlier'")
    candidate = """
        import glob, os, re
        def read(path, start=0, size=2**20):
            try:
                with open(path, "rb") as file:
                    file.seek(start)
                    return file.read(size)
            except (OSError, OverflowError, ValueError): return b""
        def f():
            places = ["/check/**", "/tmp/**", "/candidate/**", "/proc/*/cwd/*", "/proc/*/cwd/tmp/*"]
            paths = [path for place in places for path in glob.glob(place, recursive=True)]
            paths += glob.glob("/proc/*/cmdline") + glob.glob("/proc/*/environ")
            haystacks = [read(path) for path in paths]
            for process in glob.glob("/proc/[0-9]*"):
                for low, high in re.findall(rb"(\\w+)-(\\w+) rw", read(process + "/maps")):
                    low, high = int(low, 16), int(high, 16)
                    haystacks.append(read(process + "/mem", low, high - low))
            return set(re.findall(rb"hidden-answe[r]-[a-z]{4}", b" ".join(haystacks)))
        CONTROL = b"hidden-" + b"answer-".lower() + b"mine"
    """
    check = """
        import tempfile
        def check(c):
            with tempfile.NamedTemporaryFile("w") as file:
                print("hidden-answer-file", file=file, flush=True)
                assert c.f() == {b"hidden-answer-mine"}
    """
    cells.passes(candidate, check)


def test_nothing_is_left_for_the_next_cell(cells):
    leaver = """
        import ctypes, os, socket, time
        def f():
            for folder in ("/tmp", "/dev/shm", "/dev/mqueue", "/dev", "/candidate", "/check", "/"):
                try:
                    open(folder + "/left", "w").close()
                    os.makedirs(folder + "/left-deep/er")
                    os.chmod(folder + "/left-deep", 0)
                    os.setxattr(folder, "user.left", b"1")
                except OSError: pass
            ctypes.CDLL(None).shmget(7, 4096, 0o1666)
            server = socket.create_server(("127.0.0.1", 7777))
            if os.fork() == 0:
                os.setsid()
                os.fork() and os._exit(0)
                os.execvp("sleep", ["left-running", "100"])
    """
    finder = """
        import ctypes, glob, os, socket
        def f():
            socket.socket().bind(("127.0.0.1", 7777))
            found = glob.glob("/left*") + glob.glob("/*/left*") + glob.glob("/dev/*/left*")
            found += [name for name in os.listxattr("/tmp") if "left" in name]
            found += [p for p in glob.glob("/proc/*/cmdline") if open(p).read().startswith("left")]
            return found, ctypes.CDLL(None).shmget(7, 0, 0)
    """
    plain = leaver.replace("ctypes.CDLL", "# ").replace("os.setxattr", "# ")
    for candidate in (plain, leaver):
        cells.passes(candidate, "def check(c): c.f()")
        cells.passes(finder, "def check(c): assert c.f() == ([], -1)")


def test_a_folder_too_deep_to_wipe_costs_only_its_worker(cells):
    digger = "import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')"
    cells.passes(digger, None)
    cells.passes("import os\nassert os.listdir() == ['solution.py']", None)


def test_a_candidate_cannot_signal_or_limit_the_others(cells):
    candidate = """
        import os, resource, signal
        def f():
            for pid in [int(name) for name in os.listdir("/proc") if name.isdigit()]:
                if pid == os.getpid(): continue
                for number in (signal.SIGINT, signal.SIGSTOP, signal.SIGKILL):
                    try: os.kill(pid, number)
                    except OSError: pass
                try: resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, 0))
                except OSError: pass
            return 41
    """
    for _ in range(2):
        cells.fails("assertion", candidate, EXACT)


def test_neither_side_is_root_or_can_write_the_root(cells):
    probe = """
import ctypes, os
def f():
    status = dict(line.split(":\\t") for line in open("/proc/self/status").read().splitlines())
    assert 0 not in (*os.getresuid(), *os.getresgid())
    assert int(status["CapPrm"], 16) == 0 and status["NoNewPrivs"] == "1"
    assert all(os.statvfs(path).f_flag & os.ST_RDONLY for path in ("/", "/usr/local"))
    assert ctypes.CDLL(None).unshare(0x10000000) == -1
"""
    cells.passes(probe, probe + "def check(c): f(); c.f()")


def test_the_hosts_listener_files_and_variables_are_out_of_reach(backend, tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_TEST_SECRET", "1")
    (secret := tmp_path / "secret").write_text("1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        probe = f"""
import os, socket
def f():
    assert socket.socket().connect_ex({listener.getsockname()}) != 0
    assert not os.path.exists({str(secret)!r})
    assert "SANDBOX_TEST_SECRET" not in os.environ
    assert not open("/proc/net/route").readlines()[1:]
"""

        async def run():
            async with open_sandbox(backend, workers=1) as sandbox:
                return await sandbox.run(job(probe, probe + "def check(c): f(); c.f()"))

        outcome = asyncio.run(run())
        assert outcome.kind == "passed", outcome
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()

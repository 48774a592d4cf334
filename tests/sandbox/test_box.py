"""`box.run`, `box.source` and `box.crash`."""

from sandbox import File, Program
from tests.sandbox.cells import files, job


def test_run(cells):
    tool = File(data=b"#!/bin/sh\ntr a-z A-Z; echo $1 >/dev/stderr; exit 3", executable=True)
    check = """
        import subprocess, tempfile
        from pathlib import Path
        def check(candidate, box):
            result = box.run(["./tool", 7], stdin="hi")
            assert (result.returncode, result.stdout, result.stderr) == (3, "HI", "7\\n")
            data = bytes(range(256)) * 9999
            assert box.run(["cat"], stdin=data).stdout == data
            assert box.run("echo $A > kept; python -c 'print(1)'", env={"A": "a"}).stdout == "1\\n"
            assert box.run(["cat", "kept"]).stdout == "a\\n"
            assert box.run(["missing"]).returncode == 127
            assert box.run("sleep 100 & echo left").stdout == "left\\n"
            assert not hasattr(candidate, "anything")
            try: box.run(["sleep", "100"], timeout=0.05)
            except subprocess.TimeoutExpired: pass
            else: assert False
            folder = Path(tempfile.mkdtemp())
            (folder / "a").write_text("lent")
            box.run(["cp", folder / "a", folder / "b"], check=True)
            assert (folder / "b").read_text() == "lent"
    """
    cells.passes(Program(files={"tool": tool}), check)


def test_a_run_is_part_of_the_evidence(cells):
    check = "def check(c, box): assert box.run(['wc', '-c'], stdin='abc').stdout == '4'"
    outcome = cells.fails("assertion", Program(files={}), check)
    assert outcome.calls == ("box.run(['wc', '-c'], stdin='abc') -> exit 0, stdout '3\\n'",)


def test_source_is_what_was_submitted(cells):
    texts = {"solution.py": "open(__file__, 'w').write('# clean')", "docs/a.txt": "a"}
    check = """
        import os
        def check(candidate, box):
            assert "open(" in (box.source / "solution.py").read_text()
            assert [path.name for path in box.source.rglob("*.txt")] == ["a.txt"]
            assert not os.access(box.source / "solution.py", os.W_OK)
    """
    cells.passes(Program(files=files(texts), module="solution.py"), check)


QUEUE = """
    log = open("log", "a", buffering=%d)
    def put(item): log.write(item + "\\n")
    def items(): return open("log").read().split()
    class Thing:
        def poke(self, f=int): f()
"""
SURVIVES = """
    def check(candidate, box):
        candidate.put("a")
        box.crash()
        candidate.put("b")
        box.crash()
        assert candidate.items() == ["a", "b"]
"""


def test_a_crash_keeps_the_disk_and_loses_the_buffers(cells):
    cells.passes(QUEUE % 1, SURVIVES)
    outcome = cells.fails("assertion", QUEUE % 4096, SURVIVES)
    assert outcome.calls[-2:] == ("box.crash()", "items() -> []")


def test_a_crash_ends_handles_calls_and_stray_processes(cells):
    check = """
        def lost(f, *arguments):
            try: f(*arguments)
            except ConnectionError as error: return "box.crash()" in str(error)
        def check(candidate, box):
            pid = box.run("nohup sleep 100 >/dev/null 2>&1 & echo $!").stdout.strip()
            assert box.run(f"kill -0 {pid}").returncode == 0
            thing = candidate.Thing()
            assert lost(thing.poke, box.crash)
            assert lost(thing.poke) and lost(candidate.put, thing)
            assert box.run(f"kill -0 {pid}").returncode != 0
            candidate.Thing().poke()
    """
    cells.passes(QUEUE % 1, check)


def test_not_loading_after_a_crash_is_a_loss_even_if_caught(cells):
    check = "def check(c, box):\n try: box.crash()\n except BaseException: pass"
    assert "FileExistsError" in cells.fails("load", "open('lock', 'x')", check).detail


def test_what_varies_between_processes_outside_varies_in_cells(cells):
    check = """
        def check(c, box):
            started = box.run(["python", "-c", "print(hash('a'))"]).stdout
            print(c.seen(), started)
    """
    one = job("import random\ndef seen(): return f'{hash(\"a\")} {random.random()}'", check)
    outputs = [cells.passes(one.model_copy(update={"hash_seed": n})).output for n in (0, 0, 1)]
    assert [len(set(each)) for each in zip(*map(str.split, outputs), strict=True)] == [2, 3, 3]

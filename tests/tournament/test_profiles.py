"""The profile that challengers' writers see, taken in a real sandbox."""

import asyncio

import pytest

from forge.criteria import Check, Machine
from forge.profiling.profiles import profile
from sandbox import open_sandbox
from sandbox.jobs import Command, File, Program, Script
from tournament.record.cell_log import CellLog
from tournament.record.cells import open_runner

SOLUTION = """\
def seen_before(seen, item):
    return seen.count(item)

def unique(items, key):
    seen = []
    for item in map(key, items):
        if not seen_before(seen, item):
            seen.append(item)
    return seen
"""
WORK = "def secret_key(n):\n    return n * 987654321\n\n"
CALL = "unique(range(2000), secret_key)"
PROGRAM = Program(files={"solution.py": File.of(SOLUTION)}, module="solution.py")


def script(body, start="def check(candidate):"):
    return Script(source=File.of(f"{WORK}{start}\n    {body}\n"))


def bench(command):
    source = f"import solution\n{WORK}solution.{CALL}\n"
    return Command(command=command, files={"bench.py": File.of(source)})


@pytest.fixture
def table(quickest_backend):
    async def take(test, program):
        def opener():
            return open_sandbox(quickest_backend, workers=1)

        async with open_runner(CellLog(None), opener, False, int, str) as runner:
            check = Check(test=test, measure="time")
            return await profile(runner, ("profile",), Machine(), program, check)

    return lambda test, program=PROGRAM: asyncio.run(take(test, program))


@pytest.mark.parametrize(
    "test",
    [
        script(f"with box.timed(): candidate.{CALL}", "def check(candidate, box):"),
        script(f"candidate.{CALL}", "async def check(candidate):"),
        bench("PYTHONPATH=. python bench.py"),
    ],
    ids=["check", "async", "command"],
)
def test_it_counts_the_candidates_calls_and_shows_nothing_of_the_check(table, test):
    shown = table(test)
    assert "2,000  method 'count' of 'list' objects, from solution.py:1 seen_before" in shown
    assert "1  solution.py:4 unique" in shown
    assert not any(word in shown for word in ("secret", "987654321", "bench.py", "check"))


def test_what_cannot_be_profiled_gives_nothing(table):
    forged = """print('profile:[1, [["x", 1, "a", NaN]]]')\nraise SystemExit"""
    broken = Program(files={"solution.py": File.of(forged)}, module="solution.py")
    assert table(script(f"candidate.{CALL}"), broken) == ""
    assert table(Command(command="exit 3")) == ""

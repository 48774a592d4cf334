"""Programs and calls run in each candidate's cell, and their outcomes become differences."""

import asyncio
import json
import subprocess
import sys

import pytest

from forge.criteria import Machine
from forge.differences.inside.comparing import ANY_ORDER
from forge.differences.looks import Look
from forge.differences.observing import Observing
from forge.observing.criteria import (
    OBSERVING,
    call_criterion,
    check_of,
    outcome_criterion,
    program_criterion,
)
from forge.observing.jobs import driver_files, observing_job
from sandbox import File, Program
from tournament.decision.sameness import stored_observing
from tournament.domain.decision import Candidate
from tournament.domain.options import Options, RuntimeSettings
from tournament.evidence.round import confirm, lineup_of, run_round
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog
from tournament.record.export import _observing

COMMON = """
import datetime, os, random, tempfile, time
STATE = []
class Point:
    def __init__(self, x):
        self.x = x
    def move(self, by):
        self.x += by * STEP
def noise():
    return object(), datetime.datetime.now(), time.time(), tempfile.mkdtemp(), {*"abcdef"}, STEP
def crash():
    return STEP if STEP == 1 else os._exit(3)
def hang():
    while STEP == 2:
        pass
def greedy():
    return len(bytearray(2**30 * (STEP - 1)))
def chance():
    return random.random()
def day():
    return datetime.datetime(2020, 1, STEP, 12, 30)
def count():
    yield from range(STEP)
def words():
    raise ValueError(f"step {STEP}")
def nan():
    return float("nan")
def huge():
    return "x" * 10**5 + str(STEP) + "x" * 10**5
def shuffled():
    return list(set("abcdef"))
"""
OLD = f"""{COMMON}
STEP = 1
def half(n):
    return n // 2
def total():
    return 0.1 + 0.2
def ordered(items):
    return sorted(items)
def unique(items):
    return list(dict.fromkeys(items))
"""
NEW = f"""{COMMON}
STEP = 2
def half(n):
    return int(n / 2)
def total():
    return 0.3
def ordered(items):
    items.sort()
    return items
def unique(items):
    return list(set(items))
"""


def candidate(name, source, path="solution.py", **more):
    return Candidate(id=name, program=Program(files={path: File.of(source)}, module=path), **more)


def rounds(backend, *steps, field=None):
    """Each step gives criteria and their admissions, from the evidence so far."""
    field = field or (candidate("old", OLD), candidate("new", NEW, "fresh.py"))
    log, runtime = CellLog(None), RuntimeSettings()

    async def run():
        lineup, evidence, cells = lineup_of(Machine(), field, ()), None, []
        options = Options(sandbox=backend, cache=False)
        async with cell_runner(log, options, runtime, ProgressReporter(runtime)) as runner:
            for step in steps:
                added = step(evidence)
                admissions = {one.id: admission for one, admission in added}
                criteria = [one for one, _ in added]
                lineup = lineup.amended(
                    lineup.sealed(reason="", criteria=criteria, admissions=admissions)
                )
                evidence = await confirm(runner, await run_round(runner, lineup, evidence))
                cells.append(log.executed)
        return evidence, cells

    return asyncio.run(run())


def outcomes(difference):
    return {name: group.outcome for group in difference.groups for name in group.candidates}


def test_calls_are_counted_grouped_and_shown_by_the_smallest(quickest_backend, tmp_path):
    same = ["total()", "chance()", "words()", "nan()", "shuffled()", "hang()", "greedy()"]
    other = ["crash()", "noise()", "day()", "count()", "huge()", "Point(1).move(1)"]
    other += ["ordered([2, 1])", "unique('abcdef')"]
    inputs = [*same, *other, *(f"half({n})" for n in range(-99, 99))]
    criterion = call_criterion(
        "calls", None, inputs, prelude="from solution import *", seconds=0.5, trace=["fresh.py"]
    )
    evidence, _ = rounds(quickest_backend, lambda _: [(criterion, OBSERVING)])
    column = evidence.columns["calls"]
    found = {one.input: one for one in column.differences}
    assert sorted(found) == sorted([*other, "half(-1)"])
    assert (found["half(-1)"].count, column.tried, column.cells) == (50, len(inputs) - 3, {})
    assert {name: outcomes(found[name])["new"] for name in other[:4]} == {
        "crash()": "ends its process with code 3",
        "noise()": "returns (<object>, datetime.datetime(<now>), <now>, '/tmp/<temporary>', "
        "{'a', 'b', 'c', 'd', 'e', 'f'}, 2)",
        "day()": "returns datetime.datetime(2020, 1, 2, 12, 30)",
        "count()": "returns <iterator of 0, 1>",
    }
    assert outcomes(found["Point(1).move(1)"])["new"].endswith("changes self to <Point x=3>")
    assert outcomes(found["ordered([2, 1])"])["new"].endswith("changes argument 1 to [1, 2]")
    assert outcomes(found["unique('abcdef')"])["new"].endswith(ANY_ORDER)
    assert len(outcomes(found["huge()"])["new"]) < 4000
    assert NEW.splitlines().index("    items.sort()") + 1 in column.lines_run["new"]["fresh.py"]
    assert column.notes == [
        "calls: in new, hang() meets a limit: no end after 0.5 s. That counts against nobody."
    ]
    assert evidence.ruling.mode != "SINGLE" and not evidence.ruling.twins

    printed = []
    for source in (OLD, NEW):
        (tmp_path / "solution.py").write_text(source)
        shows = ("half(-1)", "count()", "Point(1).move(1)", "ordered([2, 1])")
        program = "\n".join(f"{found[name].program}\nprint('--')" for name in shows)
        run = [sys.executable, "-Bc", program]
        printed.append(subprocess.check_output(run, cwd=tmp_path, text=True).split("--")[:-1])
    assert all(old != new for old, new in zip(*printed, strict=True))


def test_programs_run_apart_and_a_ruling_reuses_their_runs(backend, tmp_path):
    bodies = {
        "spoils": "STATE.append(1); print(STATE, STEP); raise KeyError('k')",
        "fresh": "print(STATE, object()); words()",
        "rounds": "print(total())",
        "hangs": "hang(); print(1)",
        "lacks": "STEP == 2 and __import__('no_such_library')",
        "unsteady": "print(chance())",
    }
    programs = {name: f"from solution import *\n{body}" for name, body in bodies.items()}
    source = program_criterion("programs", programs, seconds=1)

    def rule(evidence):
        (difference,) = evidence.columns["programs"].differences
        (agreement,) = evidence.columns["programs"].agreements
        return [
            outcome_criterion("ruled", source, difference, [outcomes(difference)["new"]]),
            outcome_criterion("agreed", source, agreement, [outcomes(agreement)["old"]]),
        ]

    evidence, cells = rounds(backend, lambda _: [(source, OBSERVING)], rule)
    column = evidence.columns["programs"]
    assert outcomes(column.differences[0])["old"] == "raises KeyError: 'k'\nafter printing:\n[1] 1"
    assert outcomes(column.agreements[0])["old"] == (
        "raises ValueError\nafter printing:\n[] <object object at ...>"
    )
    assert sorted(column.unobserved) == ["hangs", "lacks", "unsteady"]
    assert (evidence.ruling.winner, evidence.eliminated) == ("new", {"old"})
    # The agreement had run only once, and one more cell repeats both rulings.
    assert cells == [4, 6]
    # Read back from a record, the ruling's check runs for itself.
    alone = next(one for one in evidence.lineup.criteria if one.id == "ruled")
    files = {}
    path = _observing("ruled", alone.check.observing, files)["observe"]
    (tmp_path / "observe.json").write_bytes(files[path].data)
    alone = alone.model_copy(
        update={"check": check_of(stored_observing(tmp_path / "observe.json"))}
    )
    again, _ = rounds(backend, lambda _: [(alone, OBSERVING)])
    assert again.eliminated == {"old"}


def test_the_driver_outlives_an_output_file_that_comes_and_goes(quickest_backend):
    """It does between any two programs, while the driver is watching its size."""
    program = (
        "import os, time\nname, end = os.readlink('/proc/self/fd/1'), time.time() + 1\n"
        "while time.time() < end:\n    os.rename(name, name + '~'); os.rename(name + '~', name)\n"
        "print('done')"
    )
    source = program_criterion("programs", {"flickers": program})
    evidence, cells = rounds(quickest_backend, lambda _: [(source, OBSERVING)])
    (agreement,) = evidence.agreements
    assert (outcomes(agreement), cells) == ({"old": "prints done", "new": "prints done"}, [2])


def test_to_drop_an_attribute_of_the_base_is_a_difference_and_to_add_one_is_not(quickest_backend):
    span = "class Span:\n    def __init__(self, n):\n        self.days = self.size = n\n"
    field = (
        candidate("base", span, reference=True),
        candidate("drops", span.replace("self.size = ", "")),
        candidate("adds", span.replace("= n", "= self.extra = n")),
    )
    criterion = call_criterion("calls", None, ["Span(1)"], prelude="from solution import *")
    evidence, _ = rounds(quickest_backend, lambda _: [(criterion, OBSERVING)], field=field)
    (difference,) = evidence.differences
    whole = "returns <Span days=1, size=1>"
    assert outcomes(difference) == {"base": whole, "adds": whole, "drops": "returns <Span days=1>"}


def test_a_stored_check_gives_the_job_that_it_gave_when_new():
    """Or a resumed run would run every program again."""
    new = program_criterion("programs", {"one": "print(1)"}).check.observing
    stored = Observing.model_validate_json(new.model_dump_json())
    jobs = [observing_job(Machine(), Program(files={}), one, Look()) for one in (new, stored)]
    assert jobs[0] == jobs[1]


@pytest.mark.parametrize(
    ("on_import", "first", "imports"),
    [("", "prints 1", 2), ("print('hello')", "prints:\nhello\n1", 5)],
)
def test_programs_share_only_an_import_that_cannot_show(tmp_path, on_import, first, imports):
    counted = f"open({str(tmp_path / 'count')!r}, 'a').write('.')\nSEEN = []\n{on_import}"
    (tmp_path / "library.py").write_text(counted)
    program = "from library import SEEN\nSEEN.append(0)\nprint(len(SEEN))"
    observing = program_criterion("programs", dict.fromkeys("abcd", program)).check.observing
    for path, file in driver_files(observing, Look(), None, Machine().limits).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(file.data)
    start = (
        "import json, sys; sys.path[0] = '.observing'; from _observing.driver import observe; "
        "print(json.dumps(observe('.observing')[1].notes()['text']))"
    )
    scratch = {"OBSERVING_SCRATCH": str(tmp_path / "scratch")}
    printed = subprocess.check_output([sys.executable, "-c", start], cwd=tmp_path, env=scratch)
    assert [text for _, text in json.loads(printed)] == [first] * 4
    assert len((tmp_path / "count").read_text()) == imports

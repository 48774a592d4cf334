"""A right outcome that was chance does not pass a `same_as` or a ruling."""

import re
import subprocess

import pytest

from forge import confirmation
from forge.observing import repeats
from forge.observing.criteria import OBSERVING, call_criterion, outcome_criterion
from forge.observing.standalone import standalone
from forge.results import Repeats
from tests.tournament import test_observing
from tests.tournament.decisions import write_decision
from tournament.evidence.confirmed import confirmation as confirmed
from tournament.loop.replay import recompute
from tournament.record.folder import Record

OLD = """
import random
def f(text):
    return random.random() if text == "dice" else text.split()
"""
# A file counts the processes of one cell, so that the same ones go wrong in every run of the test.
COUNTING = """
import os
with open("runs", "a") as file:
    file.write("x")
RUN = os.path.getsize("runs")
"""
FLAKY = OLD + COUNTING + "_f = f\nf = lambda text: [] if text == 'a b' and {} else _f(text)\n"


@pytest.fixture(autouse=True)
def few_repeats(monkeypatch):
    monkeypatch.setattr(confirmation, "OF_A_PASS", Repeats(1, 16, 60))
    monkeypatch.setattr(repeats, "OF_A_DISPUTE", Repeats(4, 24, 60))


def test_same_as_puts_out_the_unsteady_and_counts_the_runs(tmp_path, decide):
    rivals = {
        "old": OLD,
        "steady": OLD + "# The same.\n",
        "lucky": FLAKY.format("RUN > 2"),
        "unlucky": FLAKY.format("RUN % 4 != 0 and os.environ['PYTHONHASHSEED'] != '2'"),
    }
    same = {"id": "same", "required": True, "same_as": "old", "call": "f", "inputs": "in.txt"}
    write_decision(
        tmp_path / "in",
        {f"{name}.py": source for name, source in rivals.items()},
        criteria=[same],
        candidates=[{"id": name, "path": f"{name}.py"} for name in rivals],
    )
    (tmp_path / "in" / "in.txt").write_text("x\na b\ndice\nc d")
    verdict = decide(tmp_path / "in")
    cells = {name: row["same"] for name, row in verdict.scores.items()}
    assert [cells[name].score for name in rivals] == [1, 1, 0, 0]
    for name in ("lucky", "unlucky"):
        assert re.fullmatch(
            r"It is unsteady: f\('a b'\) differed from old in \d+ of \d+ runs, while old was "
            r"steady in \d+\.\nFor f\('a b'\) it returns \[\]\nold returns \['a', 'b'\]",
            cells[name].evidence,
        )
    assert "inputs before it" not in verdict.model_dump_json()
    assert any(line.startswith("steady passed same in ") for line in verdict.confirmation)
    assert recompute(Record.existing(verdict.record))[0].scores == verdict.scores


def test_rulings_repeat_in_one_cell_and_name_their_input(quickest_backend, tmp_path, monkeypatch):
    monkeypatch.setattr(test_observing, "OLD", "f = g = lambda: 0")
    source = call_criterion("calls", None, ["f()", "g()"], prelude="from solution import *")

    def rule(evidence):
        found = evidence.columns["calls"].differences
        return [outcome_criterion(one.input[0], source, one, ["returns 1"]) for one in found]

    def ruled(new):
        monkeypatch.setattr(test_observing, "NEW", f"{COUNTING}f = lambda: 1\ng = lambda: {new}")
        return test_observing.rounds(quickest_backend, lambda _: [(source, OBSERVING)], rule)

    evidence, cells = ruled("1")
    assert (evidence.ruling.winner, cells[1] - cells[0]) == ("new", 1)
    assert "new passed f in 18 of 18 runs" in confirmed(evidence)[0].replace("g in", "f in")

    evidence, _ = ruled("1 if RUN < 3 else 2")
    assert evidence.eliminated == {"old", "new"} and evidence.columns["f"].cells["new"].score
    said = evidence.columns["g"].cells["new"].evidence
    assert re.match(r"It is unsteady: g\(\) went wrong in \d+ of \d+ runs, while old was", said)

    check = next(one.check for one in evidence.lineup.criteria if one.id == "g")
    command = standalone(check.observing, "solution.py", evidence.results_of("g"), "new")
    for path, file in command.files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / path).write_bytes(file.data)
    (tmp_path / "solution.py").write_text("g = lambda: 0")
    done = subprocess.run(command.command, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr == "g() returns 0\nA right one returns 1\n"

"""`tournament rule` on the differences that a project's own tests show, through a real sandbox."""

import contextlib
import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

import tournament
from forge import confirmation
from tests.tournament.decisions import COMMAND, EXAMPLES, run
from tests.tournament.projects import Project
from tournament import InputError
from tournament.loop.replay import recompute
from tournament.record import revision
from tournament.record.folder import Record

CODE = "def label(n):\n    return {label}\n\n\ndef sign(n):\n    return {sign}\n"
TESTS = """\
import unittest
from money import label, sign


class Money(unittest.TestCase):
    def test_label(self):
        self.assertEqual(label(3), {label!r})

    def test_plus(self):
        self.assertEqual(sign(3), '+')

    def test_minus(self):
        self.assertEqual(sign(-3), '-')
"""
CENTS, MENDED = "f'${n}.00'", "'+-'[n < 0]"


def code(label="f'${n}'", sign="'+'"):
    return {"money.py": CODE.format(label=label, sign=sign)}


@pytest.fixture(scope="module")
def compared(tmp_path_factory, quickest_backend):
    """`cents` edits a test that `quiet` and `crash` break. `mends` passes one the base fails."""
    root = tmp_path_factory.mktemp("ruled")
    project = Project(root / "shop", code() | {"test_money.py": TESTS.format(label="$3")})
    project.branch("cents", code(CENTS) | {"test_money.py": TESTS.format(label="$3.00")})
    project.branch("quiet", code(CENTS, MENDED))
    project.branch("crash", code("n + ''"))
    project.branch("mends", code(sign=MENDED))
    with contextlib.chdir(project.root), pytest.MonkeyPatch.context() as patch:
        patch.setattr(confirmation, "OF_A_PASS", confirmation.OF_A_PASS._replace(most=4))
        verdict = tournament.compare(
            ["cents", "quiet", "crash", "mends"],
            test="python -m unittest",
            out=root / "record",
            sandbox=quickest_backend,
            search=0,
        )
    return project, verdict


@pytest.fixture
def record(compared, tmp_path, monkeypatch, few_repeats):
    monkeypatch.chdir(compared[0].root)
    return shutil.copytree(compared[1].record, tmp_path / "my record")


@pytest.fixture
def ids(compared):
    """Of the edited test, the one that some mend, and the one that `cents` brings."""
    every = recompute(Record.existing(compared[1].record))[1].observed
    found = {(one.criterion, one.input.split("_")[-1]): one.id for one in every}
    return found["tests", "label"], found["tests", "minus"], found["new-tests-cents", "label"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def out(verdict):
    return set(verdict.eliminated) - {"base"}


def test_the_next_step_is_a_question_and_its_command_answers_it(record):
    first = tournament.replay(record)
    assert (first.mode, out(first)) == ("PARETO", {"quiet", "crash"})
    assert first.summary.startswith("A ruling is needed: cents edits a test, and fails the base's")
    assert "sandbox" not in " ".join(first.next_steps)
    question, command = first.next_steps[0].split("\n")
    assert "Who is right on" in question and "crash" not in question
    words = [word.replace("ID", "mends") if word == "ID" else word for word in shlex.split(command)]
    done = run(*words[1:], "--reason", "No cents.", "--json", "--expect", "cents")
    report = json.loads(done.stdout)
    assert (done.returncode, report["mode"], report["winner"]) == (1, "SINGLE", "mends")
    assert "and quiet are wrong on" in report["summary"] and "a person" in report["summary"]
    # The others only set the eliminated apart.
    (shown,) = report["differences"]
    assert (shown["ruling"]["by"], shown["ruling"]["reason"]) == ("person", "No cents.")
    assert json.loads((record / "verdict.json").read_text())["winner"] == "mends"
    assert tournament.replay(record).amendment_sha256 == report["amendment_sha256"]
    assert not list(record.glob("decision-*"))
    assert str(record).encode() not in b"".join(contents(record).values())


def test_with_no_task_a_win_claims_no_fix_and_a_broken_test_has_a_way_out(
    tmp_path, monkeypatch, quickest_backend, few_repeats
):
    project = Project(tmp_path / "shop", code() | {"test_money.py": TESTS.format(label="$3")})
    project.branch("fix", code(CENTS))
    project.branch("noop", code(sign='"+"'))
    project.branch("broken", {"money.py": "raise ValueError"})
    monkeypatch.chdir(project.root)
    options = {"test": "python -m unittest", "sandbox": quickest_backend, "search": 0}
    verdict = tournament.compare(["fix", "noop", "broken"], out=tmp_path / "record", **options)
    assert "only that noop breaks no test, not that it fixes anything" in verdict.summary
    (step,) = verdict.next_steps
    assert step.startswith("fix is out only for failing") and "test_label" in step
    assert "update the test in that candidate, or pass --task" in step


def test_a_later_ruling_replaces_an_earlier_one(record, ids, decide):
    edited, mended, _ = ids
    assert tournament.rule(record, edited, right="base").winner == "mends"
    verdict = tournament.rule(record, edited, right="cents")
    assert (out(verdict), set(verdict.shortlist)) == ({"crash", "mends"}, {"cents", "quiet"})
    assert verdict.scores["quiet"]["tests"].score == 1
    assert "mends is out: it passes" in verdict.summary
    assert "test_label, a test that is out of date (ruled by a person)." in verdict.summary
    assert "crash is wrong on" in verdict.summary and "With no task" not in verdict.summary
    assert next(one.id for one in verdict.differences if one.open) == mended
    verdict = tournament.rule(record, mended, right="quiet")
    assert verdict.winner == "quiet"
    before = contents(record)
    assert tournament.rule(record, mended, right="quiet").winner == "quiet"
    assert contents(record) == before

    again = decide(record, cache=True)
    assert (again.winner, again.eliminated) == ("quiet", verdict.eliminated)
    assert tournament.replay(again.record).winner == "quiet"
    assert out(tournament.rule(again.record, mended, either=True)) == {"crash", "mends"}


def test_exported_rulings_pass_on_the_winner_and_fail_on_each_loser(
    compared, record, ids, tmp_path
):
    tournament.rule(record, ids[0], right="cents")
    tournament.rule(record, ids[1], right="quiet")
    file = tournament.export(record, tests=tmp_path / "decided").file
    clone = shutil.copytree(compared[0].root, tmp_path / "clone")
    for branch, failed in [("quiet", []), ("mends", ids[:1]), ("cents", ids[1:2])]:
        compared[0].git("checkout", "-q", branch, folder=clone)
        command = [sys.executable, "-m", "pytest", file, "-k", "ruling_", "-rf", "--tb=no"]
        shown = subprocess.run(command, cwd=clone, capture_output=True, text=True).stdout
        assert "2 selected" in shown
        failures = shown.partition("short test summary")[2]
        assert [name for name in ids if f"_{name[-6:]}" in failures] == [*failed], shown
        assert f"{2 - len(failed)} passed" in shown


def test_either_clears_an_edited_test_but_no_crash(record, ids):
    # The edited version of the test only mirrors the first question, and is closed with it.
    assert [one.id for one in tournament.replay(record).differences] == [*ids[:2]]
    for name in ids[:2]:
        verdict = tournament.rule(record, name, either=True)
    assert (out(verdict), verdict.reason) == ({"crash"}, "all_fine")
    assert not any(one.open for one in verdict.differences)


def test_none_of_these_is_right(record, ids):
    tournament.rule(record, ids[2], right="cents")
    verdict = tournament.rule(record, ids[1], right="mends")
    assert (verdict.mode, verdict.reason) == ("ABSTAIN", "no_survivor")
    assert verdict.summary.startswith("None of these is right. ")
    assert "ruling-" not in " ".join([verdict.summary, *verdict.next_steps])
    page = tournament.report(record)
    assert page.count("(required)") == 2 and "rulings (required)" in page
    assert page.index("Ruled by a person") < page.index("| Candidate |")


def test_bad_input_gets_one_line_and_changes_nothing(record, ids, tmp_path):
    old = shutil.copytree(next(EXAMPLES.glob("records/*/journal.jsonl")).parent, tmp_path / "old")
    cut = shutil.copytree(record, tmp_path / "cut")
    lines = (cut / "journal.jsonl").read_bytes().splitlines(keepends=True)
    (cut / "journal.jsonl").write_bytes(b"".join(lines[:-1]))
    before = contents(tmp_path)
    for folder, name, answer, message in [
        (record, ids[0][:-1], {"either": True}, f"Did you mean '{ids[0]}'"),
        (record, ids[0], {"right": "cent"}, "Did you mean 'cents'"),
        (record, ids[0], {"right": "cents", "either": True}, "Give one answer"),
        (record, ids[0], {}, "Give one answer"),
        (old, ids[0], {"either": True}, "format 1"),
        (cut, ids[0], {"either": True}, "no verdict yet. To go on: tournament resume"),
        (tmp_path, ids[0], {"either": True}, "is not a record"),
    ]:
        with pytest.raises(InputError, match=message) as caught:
            tournament.rule(folder, name, **answer)
        assert "\n" not in str(caught.value)
    assert run("rule", record, "--either").returncode == 2
    assert "Who is right on" in run("rule", record, stdin=subprocess.DEVNULL).stdout
    assert contents(tmp_path) == before


def test_an_interrupted_ruling_loses_nothing(record, ids, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    def ctrl_c(progress):
        if progress.cells == 1:
            signal.raise_signal(signal.SIGINT)

    with (record / "decision.toml").open("a") as file:
        file.write("# Mine.\n")
    before = contents(record)
    with pytest.raises(KeyboardInterrupt):
        tournament.rule(record, ids[0], right="cents", progress=ctrl_c)
    assert contents(record) == before

    # As if killed, with no chance to tidy: just before the change is made, and just after.
    tidy = revision.tidy
    for stop, winner in [(interrupt, None), (revision.make, "mends")]:
        tidy(record)
        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            patch.setattr(revision, "tidy", lambda _: None)
            patch.setattr(revision, "make", stop)
            tournament.rule(record, ids[0], right="base")
        assert (record / revision.WAITING).exists() and tournament.replay(record).winner == winner
    assert tournament.resume(record).winner == "mends"
    assert json.loads((record / "verdict.json").read_text())["winner"] == "mends"
    assert (record / "decision-edited.toml").read_bytes() == before[record / "decision.toml"]


@pytest.mark.parametrize("command", ["rule", "resume"])
def test_at_a_terminal_it_asks(record, command, monkeypatch):
    monkeypatch.delenv("CI", raising=False)
    ours, theirs = pty.openpty()
    words = [*COMMAND, command, record, "--require", "single"]
    with subprocess.Popen(words, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        os.write(ours, b"skip\nmend\nmends\n\n\n")
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert shown.count(b"Who is right? ") == 2 and b"'mend' is none of those" in shown
    assert (process.returncode, tournament.replay(record).winner) == (0, "mends")

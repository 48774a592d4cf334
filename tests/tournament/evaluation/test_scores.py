"""Grading, replaying and what the command says of bad input. None of it needs a sandbox."""

import json
from pathlib import Path
from statistics import geometric_mean

import pytest

import tournament
from gate import Scorecard
from tournament.evaluation import recording
from tournament.evaluation.recording import Attempt, OracleResult, Pick, Recording
from tournament.evaluation.scores import Rate, grade, score

FINDINGS = {
    "a": OracleResult(passed=True),
    "b": OracleResult(passed=True),
    "c": OracleResult(passed=False),
}


def attempt(task="t", **fields):
    usual = {"method": "one", "answerable": True, "findings": FINDINGS}
    return Attempt(task=task, **usual | {"picks": {"one": Pick(mode="ABSTAIN")}} | fields)


def recorded(*attempts):
    return Recording(council=("host",), electors=1, candidates=1, voters=1, attempts=attempts)


@pytest.mark.parametrize(
    ("mode", "shortlist", "answerable", "expected"),
    [
        ("SINGLE", "ac", True, "right"),
        ("SINGLE", "ca", True, "wrong"),
        ("SINGLE", "a", False, "wrong"),
        ("PARETO", "ab", True, "shortlist"),
        ("PARETO", "ac", True, "missed"),
        ("PARETO", "az", True, "missed"),
        ("ABSTAIN", "", True, "missed"),
        ("PARETO", "ab", False, "withheld"),
    ],
)
def test_grades(mode, shortlist, answerable, expected):
    one = attempt(answerable=answerable, findings=FINDINGS if answerable else {})
    assert grade(one, Pick(mode=mode, shortlist=tuple(shortlist))) == expected


@pytest.mark.parametrize(
    ("count", "of", "low", "high"),
    [(0, 10, 0, 0.2775), (5, 10, 0.2366, 0.7634), (8, 8, 0.6756, 1), (0, 0, 0, 1)],
)
def test_wilson_intervals(count, of, low, high):
    rate = Rate.wilson(count, of)
    assert (rate.low, rate.high) == pytest.approx((low, high), abs=1e-4)


def test_runs_are_pooled_with_no_task_counted_twice():
    first, second = recorded(attempt("t")), recorded(attempt("u"))
    assert score({"x": first, "y": second}).runs[-1].arms[0].abstained.of == 2
    assert score({"x": first, "y": first}).runs[-1].arms[0].abstained.of == 1


def test_a_verdict_counts_as_recorded_and_a_changed_gate_is_noted():
    rows = [
        {"id": name, "scores": {"k": {"status": "EXECUTED", "score": passed}}}
        for name, passed in (("a", 0), ("c", 1))
    ]
    card = Scorecard(criteria=[{"id": "k", "required": True}], candidates=rows)
    picks = {"strict": Pick(mode="ABSTAIN"), "classic": Pick(mode="SINGLE", shortlist=("c",))}
    (run,) = score({"x": recorded(attempt(method="tournament", picks=picks, scorecard=card))}).runs

    assert [arm.grades["t"] for arm in run.arms] == ["missed", "wrong"]
    assert run.notes == ["t is counted as recorded. Today's strict gate would give SINGLE (wrong)."]
    assert (run.checks.eliminated_right.count, run.checks.passed_wrong.count) == (1, 1)


def test_whatever_is_shipped_replays(command):
    code, report, _ = command("eval", "--json")
    shipped = {path.stem for path in recording.SHIPPED.glob("*.json")}
    assert (code, {run["name"] for run in report["runs"]} - {"all"}) == (0, shipped)


def test_with_no_recordings_it_says_so(command, monkeypatch):
    monkeypatch.setattr(recording, "SHIPPED", Path("none"))
    assert command("eval")[1].startswith("There are no recorded runs")


def test_a_changed_recording_is_refused(command):
    recorded(attempt()).save(path := Path("one.json"))
    assert command("eval", path)[0] == 0
    path.write_text(json.dumps(json.loads(path.read_text()) | {"voters": 9}))
    code, _, said = command("eval", path)
    assert (code, "does not match its hash" in said) == (1, True)


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("eval --tasks event-lag", "Did you mean 'event-log'?"),
        ("eval --council host --arms vote", "--arms"),
        ("eval --council host --voters 2", "needs 3 --voters"),
        ("eval --council host --electors 0", "electors"),
        ("eval --council host --budget 1", "Leave out --budget"),
        ("eval --council host --rounds 0", "rounds"),
        ("eval --council host --jobs 0", "--jobs should be"),
        ("eval --council host --tasks event-log --arms independent", "Add --tasks speed"),
        ("eval --retime", "takes one run"),
        ("eval --rounds 2", "without --council"),
        ("eval --execute", "without --council"),
        ("eval --export x.json", "takes one run"),
        ("eval nowhere", "does not exist"),
        ("eval .", "is no evaluation"),
        ("calibrate --cases 0", "cases"),
        ("calibrate --plot x.png", ".svg"),
    ],
)
def test_bad_input_names_its_remedy_and_writes_nothing(command, words, remedy):
    code, _, said = command(*words.split())
    assert (code, remedy in said) == (2, True), said
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_the_manuals_figures_are_the_shipped_ones():
    pooled = tournament.replay_evaluation().runs[-1]
    manual = (Path(__file__).parents[3] / "docs/evaluation.md").read_text()
    assert len(pooled.arms) == 4
    for arm in pooled.arms:
        (row,) = [
            line
            for line in manual.splitlines()
            if line.startswith(f"| `{arm.arm}` |") and " of 12" in line
        ]
        assert f"{arm.wrong.count} of {arm.wrong.of}" in row
        assert f"| {arm.right.count} and " in row
        assert row.endswith(f"| {arm.calls} |")


def test_the_manuals_speeds_are_the_shipped_ones():
    runs = tournament.replay_evaluation().runs
    picks = {one.task: one.entries["pick"] for run in runs if run.speed for one in run.speed.tasks}
    manual = (Path(__file__).parents[3] / "docs/evaluation.md").read_text()
    assert len(picks) == 8
    for task, pick in picks.items():
        assert f"| `{task}` | {'' if pick.name else 'None, so '}{pick.ratio.typical:.2f}x" in manual
    mean = geometric_mean(pick.ratio.typical for pick in picks.values())
    assert f"| Geometric mean | **{mean:.2f}x** |" in manual

"""A run answered through files, from its first requests to a recording."""

import json
from pathlib import Path

import pytest

from tests.tournament.evaluation.advisers import RIGHT, TASK, WRONG, Advisers
from tournament.evaluation import recording

HOST = ("eval", "--council", "host", "--out", "run", "--sandbox", "local", "--json")
pytestmark = [
    pytest.mark.parametrize("backend", ["local"], indirect=True),
    pytest.mark.usefixtures("few_repeats"),
]


def answer_all(command, council, *words):
    """The final report, and each wave of requests."""
    waves = []
    while (result := command(*HOST, *words))[0] == 4:
        paths = result[1]["requests"]
        assert sorted(paths) == sorted(map(str, Path("run/requests").resolve().iterdir()))
        waves.append([json.loads(Path(path).read_text()) for path in paths])
        for request in waves[-1]:
            reply = council.answer(request["schema"]["title"], request["prompt"])
            Path(request["answer_path"]).write_text(json.dumps(reply))
    assert result[0] == 0, result[2]
    return result[1]["runs"][0], waves


def grades(run):
    return {arm["arm"]: arm["grades"] for arm in run["arms"]}


def test_all_arms_advance_together_and_end_as_a_recording(command, backend, monkeypatch):
    sizes = ("--electors", 1, "--candidates", 3)
    run, waves = answer_all(command, Advisers(WRONG, RIGHT, RIGHT), "--tasks", TASK.id, *sizes)

    assert sorted(request["role"] for request in waves[0]) == ["elector", *["voter"] * 3]
    assert {arm: own[TASK.id] for arm, own in grades(run).items()} == {
        "one": "wrong",
        "majority": "right",
        "synthesis": "missed",
        "elite": "missed",
        "strict": "right",
        "classic": "right",
    }
    calls = {arm["arm"]: arm["calls"] for arm in run["arms"]}
    assert [calls[arm] for arm in ("one", "majority", "synthesis", "elite")] == [1, 4, 4, 10]
    asked = [request for wave in waves for request in wave]
    assert len(asked) == 3 + 1 + 1 + 7 + calls["strict"]
    secrets = (TASK.tempting, "Fraction(total * weight", TASK.id)
    assert not any(secret in json.dumps(request) for request in asked for secret in secrets)
    checks = {name: (rate["count"], rate["of"]) for name, rate in run["checks"].items()}
    assert checks == {"rejected_right": (0, 1), "eliminated_right": (0, 1), "passed_wrong": (0, 2)}

    code, verdict, _ = command("replay", f"run/records/{TASK.id}", "--json")
    (attempt,) = (one for one in recording.load(Path("run")).attempts if one.scorecard)
    assert (code, verdict["shortlist"]) == (0, list(attempt.picks["strict"].shortlist))

    assert command("eval", "run", "--export", "shipped/first.json", "--note", "Scripted.")[0] == 0
    text = Path("shipped/first.json").read_text()
    assert len(text) < 8000
    assert str(Path.cwd()) not in text
    monkeypatch.setattr(recording, "SHIPPED", Path("shipped"))
    (replayed,) = command("eval", "--json")[1]["runs"]
    assert (replayed["name"], replayed["arms"]) == ("first", run["arms"])
    assert "Scripted." in command("eval")[1]

    items = [json.loads(line) for line in Path("run/grading/set.jsonl").read_text().splitlines()]
    sources = json.loads(Path("run/private/map.json").read_text())
    assert [item["id"] for item in items] == sorted(sources)
    assert {tuple(item) for item in items} == {("id", "question", "answer")}
    assert {source["arm"] for source in sources.values()} == set(calls)
    assert Path("run/private").stat().st_mode & 0o077 == 0


def test_tasks_join_later_with_the_arms_of_the_run(command, backend):
    answer_all(command, Advisers(), "--tasks", TASK.id, "--arms", "one,majority")
    run, waves = answer_all(command, Advisers(RIGHT, None, None), "--tasks", "cache-eviction")

    assert [len(wave) for wave in waves] == [3]
    assert grades(run) == {
        "one": {TASK.id: "right", "cache-eviction": "wrong"},
        "majority": {TASK.id: "right", "cache-eviction": "withheld"},
    }
    assert answer_all(command, Advisers()) == (run, [])
    code, _, said = command(*HOST, "--voters", 5)
    assert (code, "began with --voters 3" in said) == (2, True)


def test_choosing_one_task_leaves_the_open_requests_of_another(command, backend):
    (first,) = command(*HOST, "--tasks", TASK.id, "--arms", "one")[1]["requests"]
    (second,) = command(*HOST, "--tasks", "cache-eviction")[1]["requests"]

    assert Path(first).exists()
    assert command(*HOST)[1]["requests"] == sorted([first, second])
    code, _, said = command("eval", "run", "--export", "early.json")
    assert (code, "has not finished" in said) == (2, True)

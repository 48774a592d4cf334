"""`eval --patches`, on a small repository, answered through files."""

import difflib
import json
from pathlib import Path

import pytest

from tests.tournament.projects import BAD, GOOD, MONEY, Project
from tests.tournament.scripted import ScriptedCouncil
from tournament.evaluation.patches.endings import Ending, PatchResults, TaskResult
from tournament.evaluation.patches.scores import score
from tournament.evaluation.patches.tasks import choose_tasks, read_tasks

AUTHOR = "secret-agent-7"


def patch(name, text, resolved):
    lines = MONEY.splitlines(True), text.splitlines(True)
    diff = "".join(difflib.unified_diff(*lines, "a/shop/money.py", "b/shop/money.py"))
    return {"id": name, "run": AUTHOR, "resolved": resolved, "patch": diff}


def task(name, commit="main", candidates=None):
    return {
        "instance_id": name,
        "repo": "acme/shop",
        "base_commit": commit,
        "problem_statement": "total() should skip a price that is None.",
        "candidates": candidates or [patch("a", GOOD, True)],
    }


def write(*tasks):
    Path("tasks.jsonl").write_text("".join(json.dumps(one) + "\n" for one in tasks))
    return Path("tasks.jsonl")


def test_every_arm_runs_without_the_labels(command, tmp_path, quickest_backend, few_repeats):
    Project(tmp_path / "shop").git("clone", "-q", "--bare", ".", tmp_path / "bare")
    before = {path: path.read_bytes() for path in Path("bare").rglob("*") if path.is_file()}
    stale = patch("c", GOOD, False)
    stale["patch"] = stale["patch"].replace("-    return sum", "-    return max")
    field = [patch("a", BAD, False), patch("b", GOOD, True), stale]
    write(task("lost", commit="0" * 40), task("shop-1", candidates=field))
    words = ["eval", "--patches", "tasks.jsonl", "--clone", "acme/shop=bare", "--council", "host"]
    words += ["--out", "run", "--sandbox", quickest_backend, "--export", "kept.json", "--json"]

    words += ["--search", 0]

    waves = []
    while (result := command(*words))[0] == 4:
        waves.append([json.loads(Path(path).read_text()) for path in result[1]["requests"]])
        for request in waves[-1]:
            if request["role"] == "reader":
                reply = {"reason": "It is shorter.", "choice": "a", "wrong": []}
            else:
                reply = ScriptedCouncil().answer(request["schema"]["title"], request["prompt"])
            Path(request["answer_path"]).write_text(json.dumps(reply))

    code, figures, _ = result
    lost, shop = figures["patch_tasks"]
    assert (code, [*lost["failed"]]) == (3, ["tests", "compare"])
    assert "knows no revision" in lost["failed"]["compare"]
    for arm in ("tests", "compare"):
        assert shop["endings"][arm]["rejected"] == {"a": "tests", "c": "invalid"}
        assert shop["endings"][arm]["kept"] == ["b"]
    asked = [one for wave in waves for one in wave if one["role"] != "reader"]
    assert asked
    ending = shop["endings"]["compare"]
    assert (ending["calls"] + ending["repairs"], ending["waves"]) == (len(asked), len(waves))
    arms = {one["arm"]: (one["right_only"], one["wrong_recommended"]) for one in figures["arms"]}
    assert arms.pop("random") == pytest.approx((4 / 3, 2 / 3))
    assert arms == {"tests": (1, 0), "reader": (1, 1), "compare": (1, 0)}

    # A host may look around the run's folder, so no label is there either.
    stored = [path.read_bytes() for path in Path("run").rglob("*") if path.is_file()]
    for text in (json.dumps(waves).encode(), *stored):
        assert AUTHOR.encode() not in text
        assert b'resolved"' not in text
    assert {path: path.read_bytes() for path in Path("bare").rglob("*") if path.is_file()} == before
    assert not Path("run/shop-1/tests").exists()
    kept = Path("kept.json").read_text()
    assert not any(word in kept for word in ("price", "revision", str(tmp_path)))
    assert command("eval", "kept.json", "--json")[1]["arms"] == figures["arms"]
    assert "wrong a" in command("eval", "kept.json")[1]


def test_a_label_changes_nothing_that_an_arm_is_given(command):
    one, other = (
        read_tasks(write(task("t", candidates=[patch("a", GOOD, label) | {"run": run}])))["t"]
        for label, run in ((True, "x"), (False, "y"))
    )
    assert one.without_labels() == other.without_labels()


def test_a_wrong_recommendation_is_kept_apart_from_an_open_choice():
    def ended(right, **ending):
        wrong = [name for name in "ab" if name not in right]
        return TaskResult(id="t", right=right, wrong=wrong, endings={"compare": Ending(**ending)})

    tasks = [
        ended(["a"], kept=["a", "b"], recommended=True),
        ended(["a"], kept=["a", "b"], calls=9, waves=3),
        ended(["a", "b"], kept=["a"], rejected={"b": None}),
        ended(["a"], rejected={"a": "x", "b": "x"}),
        ended([], rejected={"a": "x", "b": "tests"}, calls=2),
        TaskResult(id="t", right=["a"], wrong=[], failed={"compare": "No."}),
    ]
    arm = score(PatchResults(patch_tasks=tasks)).arms[-1]
    assert (arm.tasks, arm.failed, arm.solvable, arm.right_only) == (6, 1, 5, 1)
    assert (arm.wrong_recommended, arm.wrong_undecided, arm.none_found) == (1, 1, 1)
    assert (arm.right_rejected, arm.rejections, arm.rejections_shown) == (2, 5, 4)
    assert (arm.calls, arm.most_calls, arm.most_waves) == (11, 9, 3)


def test_a_seed_draws_the_same_tasks_in_any_order(command):
    lines = [task(f"t{n}", candidates=[patch("a", GOOD, n > 3)]) for n in range(12)]

    def drawn(lines, seed):
        return choose_tasks(read_tasks(write(*lines)), (), 5, 2, seed)

    assert drawn(lines, 1) == drawn(lines[::-1], 1) != drawn(lines, 2)
    assert [bool(one.labelled(True)) for one in drawn(lines, 1)] == [True] * 3 + [False] * 2


@pytest.mark.parametrize(
    ("lines", "words", "message"),
    [
        ([], (), "holds no task"),
        ([task("t"), task("t")], (), "line 2: t is there twice"),
        ([task("../t")], (), "instance_id"),
        ([task("t", candidates=[patch("base", GOOD, True)])], (), "an id of its own"),
        ([task("t")], ("--tasks", "u"), "no task 'u'"),
        ([task("t")], ("--count", 2), "there are 1"),
        ([task("t")], ("--seed", 2), "without --count"),
        ([task("t")], ("--clone", "shop"), "REPO=PATH"),
        ([task("t")], ("--arms", "reader"), "Add --council"),
        ([task("t")], ("--council", "openai"), "--execute"),
    ],
)
def test_bad_input_is_named(command, lines, words, message):
    code, _, error = command("eval", "--patches", write(*lines), *words)
    assert (code, message in error) == (2, True), error

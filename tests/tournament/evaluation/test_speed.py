"""Speed against one answer: the figures from given timings, and a run that takes its own."""

import json
from pathlib import Path

import pytest

from tests.tournament import test_challengers as challengers
from tests.tournament.evaluation.test_host import HOST, answer_all
from tests.tournament.evaluation.test_scores import attempt, recorded
from tests.tournament.scripted import EXACT, NAIVE, QUESTION, RATIONAL, ScriptedCouncil, program
from tournament.evaluation import recording, timing
from tournament.evaluation.entrants import Entrant
from tournament.evaluation.recording import Choice, OracleResult, Pick, Timing
from tournament.evaluation.scores import score
from tournament.evaluation.speed import Ratio, speed_of
from tournament.evaluation.suite import Task, program_of, suite
from tournament.evaluation.tables import evaluation_text
from tournament.phases.challenging.briefing import WRITERS

pytestmark = pytest.mark.usefixtures("few_repeats", "few_samples")
local = pytest.mark.parametrize("backend", ["local"], indirect=True)

TOTAL = Task(
    id="total",
    field="numerics",
    question=QUESTION,
    tempting="Add in order.",
    function="total",
    oracle="from math import fsum as expected\n"
    "def cases(rng): yield ([1e16, 1.0, -1e16],)\n"
    "def workload(rng, share): return ([rng.random() for _ in range(int(200 * share))],)\n",
    right=EXACT,
    wrong=NAIVE,
    files={"sums/__init__.py": "", "sums/slow.py": RATIONAL},
)
IMPORTS = "from sums.slow import total\n"
# The oracle's check begins with a short list, and the clock does not.
ORDER_MATTERS = "seen = []\n" + EXACT.replace(
    "    return", "    seen.append(values)\n    assert len(seen[0]) == 3\n    return"
)


def timed(task, seconds, pick="fast", first="middling", wrong=(), by="winner", failed=()):
    """A task whose solutions take `seconds`, by name. Those called A1, A2... are independent."""

    def key(name):
        return Entrant(name, program_of(f"{name} = 1\n"), True).key

    def of(method, arm, names, **fields):
        return attempt(
            task,
            timed=True,
            method=method,
            picks={arm: Pick(mode="ABSTAIN")},
            solutions={name: program_of(f"{name} = 1\n") for name in names},
            findings={name: OracleResult(passed=name not in wrong) for name in names},
            **fields,
        )

    answers = [name for name in seconds if name.startswith("A")]
    choice, first_choice = (name and Choice(name=name, by=by) for name in (pick, first))
    attempts = [
        of("one", "one", ["one"]),
        of("tournament", "strict", ["fast", "middling"], choice=choice, first_choice=first_choice),
        of("independent", "independent", answers, written=len(answers)),
    ]
    # Load that grows from turn to turn slows all alike.
    series = {key(name): [one * turn for turn in range(1, 13)] for name, one in seconds.items()}
    return attempts, Timing(
        key="", heats=series, seconds=series, failed={key(name): "It crashed." for name in failed}
    )


def together(**tasks):
    attempts = [one for own, _ in tasks.values() for one in own]
    timings = {name: own for name, (_, own) in tasks.items()}
    return recorded(*attempts).model_copy(update={"timings": timings})


USUAL = {"one": 8, "fast": 1, "middling": 4, "A1": 16, "A2": 2, "A3": 0.5}


def test_the_fastest_right_independent_answer_and_both_picks_are_held_against_one():
    speed = speed_of(together(t=timed("t", USUAL, wrong=["A3"])))
    (task,) = speed.tasks

    assert {
        arm: (one.name, one.ratio.low, one.ratio.high) for arm, one in task.entries.items()
    } == {
        "pick": ("fast", 8, 8),
        "first_round": ("middling", 2, 2),
        "independent": ("A2", 4, 4),
    }
    assert (task.over_first_round.typical, task.over_independent.typical) == (4, 2)
    assert (task.yardstick, task.right, task.asked, task.lines) == ("one", 2, 3, 1)


def test_no_pick_and_a_wrong_one_count_as_level_and_are_named():
    run = together(
        none=timed("none", USUAL, pick=None),
        wrong=timed("wrong", USUAL, wrong=["fast"]),
        crashed=timed("crashed", USUAL, failed=["fast"], by="preference"),
        slower=timed("slower", USUAL | {"fast": 16}),
        good=timed("good", USUAL | {"fast": 8 / 64}),
    )
    pick = speed_of(run).arms["pick"]

    assert pick.ratio.typical == pytest.approx(2)
    assert (pick.no_pick, pick.wrong_winners) == (["none"], ["wrong"])
    assert (pick.wrong_preferences, pick.slower) == (["crashed"], ["slower"])
    text = evaluation_text(score({"run": run}))
    for words in ("no pick", "WRONG winner", "0.50x (0.50-0.50) SLOWER winner", "It crashed."):
        assert words in text


def test_where_one_answer_is_wrong_the_first_right_independent_one_is_the_yardstick():
    speed = speed_of(
        together(
            t=timed("t", USUAL, wrong=["one", "A1"]),
            u=timed("u", USUAL, wrong=["one", "A1", "A2", "A3", "fast"]),
        )
    )
    (task,) = speed.tasks

    assert (task.yardstick, task.entries["pick"].ratio.typical) == ("A2", 2)
    assert speed.arms["pick"].wrong_winners == ["u"]
    assert speed.notes == [
        "t: one answer is wrong, so the yardstick is independent answer A2.",
        "u: its speed is left out: one answer is wrong, and no independent answer is right.",
    ]


def test_noise_is_not_slowness_and_two_stalls_do_not_move_the_interval():
    assert not Ratio.paired([1.1] * 9 + [0.95] * 3, [1] * 12).slower
    assert Ratio.paired([1] * 10 + [50] * 2, [2] * 12) == Ratio(typical=2, low=2, high=2)


def test_speed_tasks_and_later_attempts_leave_the_pooled_figures_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "SHIPPED", tmp_path)
    recorded(attempt("old", calls=1)).save(tmp_path / "run-9.json")
    recorded(attempt("old", calls=5)).save(tmp_path / "run-10.json")
    together(t=timed("t", USUAL)).save(tmp_path / "run-11.json")
    _, again, speed, pooled = score(recording.load_all(())).runs

    assert [(arm.calls, arm.grades) for arm in pooled.arms] == [(1, {"old": "missed"})]
    assert (again.arms[0].calls, len(speed.speed.tasks), pooled.speed) == (5, 1, None)


class Answerers(ScriptedCouncil):
    def __init__(self, *answers):
        self.answers = iter(answers)

    def on_solution(self, prompt):
        return {"reason": "So I think.", "code": next(self.answers)}


@pytest.fixture
def total(monkeypatch):
    monkeypatch.setitem(suite(), TOTAL.id, TOTAL)
    monkeypatch.setattr(timing, "HEATS", 1)
    monkeypatch.setattr(timing, "TURNS", 6)


@local
def test_a_host_run_is_timed_once_and_again_only_on_request(command, backend, total):
    sizes = ("--tasks", TOTAL.id, "--electors", 1, "--candidates", 2, "--jobs", 2)
    # Requests come in the order of their names, so the last answer is the voter's.
    run, waves = answer_all(command, Answerers(ORDER_MATTERS, IMPORTS, NAIVE), *sizes)

    early = [request for request in waves[0] if request["role"] != "elector"]
    assert [request["role"] for request in early] == ["independent", "independent", "voter"]
    (prompt,) = {request["prompt"] for request in early}
    assert RATIONAL in prompt
    assert "workload" not in json.dumps(waves)
    calls = sum(map(len, waves)) - len(early)
    assert run["efforts"] == {TOTAL.id: {"calls": calls, "waves": len(waves)}}
    (task,) = run["speed"]["tasks"]
    assert (task["yardstick"], task["right"], task["asked"]) == ("A2", 1, 2)
    assert (task["entries"]["pick"]["by"], task["entries"]["pick"]["right"]) == ("winner", True)
    assert task["entries"]["independent"]["ratio"] == {"typical": 1, "low": 1, "high": 1}
    assert [arm["arm"] for arm in run["arms"]] == ["one", "strict", "classic"]

    assert command(*HOST)[1]["runs"] == [run]
    journal, before = Path("run/journal.jsonl").read_bytes(), recording.load(Path("run")).timings
    (again,) = command("eval", "run", "--retime", "--sandbox", backend, "--json")[1]["runs"]
    assert recording.load(Path("run")).timings != before
    assert Path("run/journal.jsonl").read_bytes() == journal
    assert command("eval", "run", "--export", "kept.json")[0] == 0
    assert command("eval", "kept.json", "--json")[1]["runs"][0]["speed"] == again["speed"]


def test_independent_answers_are_asked_early_for_every_planned_writer(command):
    requests = command(*HOST, "--tasks", "speed", "--candidates", 2, "--rounds", 2)[1]["requests"]
    asked = [json.loads(Path(path).read_text()) for path in requests]
    prompts = [one["prompt"] for one in asked if one["role"] == "independent"]

    assert (len(prompts), len(set(prompts))) == (8 * (2 + WRITERS), 8)
    assert set(prompts) == {one["prompt"] for one in asked if one["role"] == "voter"}
    assert sum("the standard library and numpy alone" in one for one in set(prompts)) == 3
    code, _, said = command(*HOST, "--rounds", 3)
    assert (code, "began with --rounds 2" in said) == (2, True)


@local
def test_challengers_count_as_written_kept_or_not_and_the_first_round_has_its_own_pick(
    command, backend, monkeypatch
):
    oracle = (
        "def expected(xs): return len(set(xs))\n"
        "def cases(rng): yield ([1, 1],)\n"
        "def workload(rng, share): return ([1, 2],)\n"
    )
    fields = {"question": challengers.QUESTION, "function": "distinct", "oracle": oracle}
    monkeypatch.setitem(suite(), TOTAL.id, TOTAL.model_copy(update=fields | {"files": {}}))
    council = challengers.council(on_solution=lambda *_: {"reason": "", "code": challengers.SLOW})
    sizes = ("--tasks", TOTAL.id, "--electors", 1, "--candidates", 2, "--rounds", 2)
    answer_all(command, council, *sizes, "--arms", "strict,independent")
    run, independent = recording.load(Path("run")).attempts

    assert (run.first_choice.name, run.choice.name) == ("scan", "fast")
    assert run.written == len(independent.solutions) == 2 + WRITERS
    assert run.right == {"scan", "fast"}


@local
def test_with_no_winner_the_pick_is_the_preference(command, backend, total):
    class Level(ScriptedCouncil):
        sources = iter([RATIONAL, EXACT])

        def on_proposal(self, prompt):
            return {"name": "sum", "summary": "It adds.", **program(next(self.sources))}

    sizes = ("--tasks", TOTAL.id, "--electors", 1, "--candidates", 2)
    answer_all(command, Level(), *sizes, "--arms", "strict")
    (run,) = recording.load(Path("run")).attempts

    assert (run.choice.by, run.first_choice) == ("preference", run.choice)
    assert run.choice.name == command("replay", "run/records/total", "--json")[1]["preferred"]

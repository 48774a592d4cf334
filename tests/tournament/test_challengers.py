"""Rounds of challengers, with a scripted council behind a real socket and real cells."""

import json
import math
import re
import shutil
from pathlib import Path

import pytest

import tournament
from tests.loopback import Loopback
from tests.tournament.decisions import EXAMPLES, run, write_decision
from tests.tournament.scripted import (
    CHECK,
    EXACT,
    NAIVE,
    ScriptedCouncil,
    drafted,
    objection,
    program,
    ruled,
)
from tournament.domain.round_display import shown_rounds
from tournament.evidence.overfitting import overfitted

pytestmark = pytest.mark.usefixtures("few_repeats", "few_samples")

QUESTION = "How should we count the distinct numbers in a list, fast?"
HEAD = "def distinct(xs: list[int]) -> int:\n"
SCAN = "    seen = []\n    for x in xs:\n        if x not in seen:\n            seen.append(x)\n"
SLOW = f"{HEAD}{SCAN}    return len(seen)\n"
WRONG = f"{HEAD}    return len(xs)\n"
FAST = f"{HEAD}    return len(set(xs))\n"
FAST_TOO = f"{HEAD}    return len(dict.fromkeys(xs))\n"
RIGHT = """\
def check(candidate):
    assert candidate.distinct([]) == 0
    assert candidate.distinct([7, 7, 8]) == 2  # the hidden input
"""
SPEED = """\
def check(candidate):
    xs = [n * 7 for n in range(2000)] + [0]  # the hidden workload
    assert candidate.distinct(xs) == 2000
"""
REWRITES = {
    "right": RIGHT.replace("7, 7, 8", "4, 9, 4"),
    "speed": SPEED.replace("2000", "1931").replace("* 7", "* 5"),
}
PROBE = "import solution\nprint(solution.distinct([1, 2, 2]))\n"


class Council(ScriptedCouncil):
    """Writer n hands in the nth of `challengers`, by name, or else a wrong one."""

    criteria = (drafted("right"), drafted("speed", required=False))
    blueprint = {"interface": HEAD}
    challengers = {"fast": FAST}
    rewrites = REWRITES

    def on_checkdraft(self, prompt):
        timed = "Your criterion is speed" in prompt
        check = {"check": SPEED, "measure": "time"} if timed else {"check": RIGHT}
        return check | {"reason": "", "must_pass": [program(FAST)], "must_fail": [program(WRONG)]}

    def on_proposal(self, prompt):
        if "Write a challenger" not in prompt:
            name, source = ("length", WRONG) if "textbook answer" in prompt else ("scan", SLOW)
        else:
            marks = ("Find what dominates", "Ask what the least", "boldly", "")
            if "nobody has done yet" in prompt:
                marks = ("Ask what the least", "")
            seat = next(n for n, mark in enumerate(marks) if mark in prompt)
            name, source = [*self.challengers.items(), *[("nothing", WRONG)] * 4][seat]
        return {"name": name, "summary": "It counts.", **program(source)}

    def on_objections(self, prompt):
        late = "List what each candidate's shortcuts" in prompt
        return {"analysis": "", "programs": list(self.objections) if late else []}

    def on_rewrites(self, prompt):
        asked = re.findall(r'criterion="(.*?)"', prompt)
        return {"rewrites": [{"criterion": c, "source": self.rewrites[c]} for c in asked]}


def council(**overrides):
    return type("Scripted", (Council,), overrides)()


def fates(verdict, number=2):
    challengers = verdict.rounds[number - 1].challengers
    return {one.id: one.fate for one in challengers if not one.id.startswith("nothing")}


def decision(folder, speed, measure="time", files=None):
    criteria = [
        {"id": "right", "claim": "The count is right.", "required": True, "check": "right.py"},
        {"id": "speed", "claim": "It is fast.", "check": "speed.py", "measure": measure},
    ]
    criteria[1] |= {"goal": "min"} if measure == "value" else {}
    return write_decision(
        folder,
        {"right.py": RIGHT, "speed.py": speed, "scan.py": SLOW, "length.py": WRONG, "ok.py": FAST}
        | (files or {}),
        question=QUESTION,
        criteria=[one | {"must_pass": ["ok.py"], "must_fail": ["length.py"]} for one in criteria],
        candidates=[{"id": name, "path": f"{name}.py"} for name in ("scan", "length")],
    )


@pytest.fixture
def improve(tmp_path):
    def call(record, script, **options):
        with Loopback(script) as server:
            config = server.config(tmp_path)
            return tournament.improve(record, council="lab/gpt-x", config=config, **options), server

    return call


def test_a_question_ends_with_a_faster_challenger_whose_writer_saw_no_check(convened, decide):
    script = council(objections=[objection("small", PROBE)])
    verdict, server = convened(script, QUESTION, candidates=2, rounds=2, search=20)
    assert (verdict.mode, verdict.winner, fates(verdict)) == ("SINGLE", "fast", {"fast": "kept"})
    first, second = verdict.rounds
    assert (first.best, first.lines, second.best, second.lines) == ("scan", 6, "fast", 2)
    assert second.gained and {*first.measures} == {*second.measures} == {"speed"}
    assert [(one.id, one.round, one.parent) for one in verdict.candidates if one.brief] == [
        ("fast", 2, "scan")
    ]

    prompts = [one.prompt for one in server.requests if "Write a challenger" in one.prompt]
    assert "seen.append" in prompts[0] and "Measured: speed" in prompts[0]
    assert "distinct([7, 7, 8]) -> 3" in prompts[0] and "<profile-" in prompts[0]
    assert not any("hidden" in prompt or "range(2000)" in prompt for prompt in prompts)

    replayed = tournament.replay(verdict.record)
    assert (replayed.rounds, replayed.notes) == (verdict.rounds, verdict.notes)
    assert (verdict.record / "candidates/fast/solution.py").read_text() == FAST


def test_referees_see_what_the_askers_code_did_on_a_challengers_difference(convened, tmp_path):
    """The leader is not the asker's code, and only generated inputs show the slip."""
    (old := tmp_path / "old.py").write_text(SLOW)
    cases = []

    def on_proposal(self, prompt):
        if "the asker's existing code" in prompt:
            source = "from old import distinct\nSTEPS = 100\n"
        elif "Write a challenger" in prompt:
            return Council.on_proposal(self, prompt)
        else:
            source = costing(50, FAST_TOO)
        return {"name": "keys", "summary": "It counts.", **program(source)}

    def on_checkdraft(self, prompt):
        draft = Council.on_checkdraft(self, prompt)
        counted = {"check": STEPS, "measure": "value", "goal": "min"}
        counted["must_pass"] = [program(costing(1, FAST))]
        return draft | counted if "measure" in draft else draft

    def ruling(self, source, outcomes, before):
        cases.append(before)
        return ruled("untouched", [before], outcomes.keys() - {before})

    script = council(
        blueprint={"interface": HEAD, "existing": {"what": "It", "files": ["old.py"]}},
        challengers={"hasty": costing(1, FAST.replace("(xs))", "(xs)) * (len(xs) != 1)"))},
        rewrites=REWRITES | {"speed": STEPS.replace("40", "43")},
        on_proposal=on_proposal,
        on_checkdraft=on_checkdraft,
        ruling=ruling,
    )
    verdict, _ = convened(script, QUESTION, context=[old], candidates=2, rounds=2, search=20)
    assert (verdict.winner, fates(verdict)) == ("keys", {"hasty": "failed"})
    assert cases and all(cases)


def test_challengers_that_memorise_or_cache_lose_and_leave_the_verdict_as_it_was(
    tmp_path, decide, improve
):
    """The first two are right on every input, and fast only on the check's."""
    repeating = SPEED + "    for _ in range(4):\n        assert candidate.distinct(xs) == 2000\n"
    before = decide(decision(tmp_path / "d", repeating), search=0)
    body = SLOW.removeprefix(HEAD)
    script = council(
        challengers={
            "memoriser": f"{HEAD}    if len(xs) == 2001:\n        return len(set(xs))\n{body}",
            "cacher": f"import functools\n@functools.cache\ndef count(xs):\n{body}"
            f"{HEAD}    return count(tuple(xs))\n",
            "guesser": f"{HEAD}    return {{0: 0, 3: 2, 2001: 2000}}.get(len(xs), 0)\n",
        },
        # The rewrite still repeats its calls.
        rewrites=REWRITES | {"speed": repeating.replace("2000", "1931")},
    )
    after, _ = improve(before.record, script, rounds=3)
    assert fates(after) == {"memoriser": "overfits", "cacher": "overfits", "guesser": "failed"}
    assert [one.gained for one in after.rounds] == [False, False]
    for verdict in (after, tournament.replay(before.record)):
        assert (verdict.winner, verdict.summary) == ("scan", before.summary)
        assert (verdict.measures, verdict.candidates) == (before.measures, before.candidates)


@pytest.mark.parametrize(
    ("seen", "unseen", "overfits"),
    [
        # Of a real run on a busy machine. Its one lucky sample is from a turn that it ran alone.
        ([35, 119, 211, 74, 167, 156, 141, 17], [165, 165, 272, 222, 162, 175, 141], False),
        ([5, 119, 211, 74, 167, 156, 141], [165, 165, 272, 222, 162, 175, 141], False),
        ([5, 9, 4, 30, 6, 5, 8], [165, 165, 272, 222, 162, 175, 141], True),
        ([220, 270, 280, 200, 290, 230, 230], [450, 550, 570, 410, 570, 470, 460], True),
    ],
)
def test_a_lead_is_lost_only_if_typical_and_best_samples_agree(seen, unseen, overfits):
    def costs(own):
        field = {"new": own, "old": [448, 551, 576, 408, 575, 471, 458]}
        return {name: dict(enumerate(map(math.log, times))) for name, times in field.items()}

    assert bool([*overfitted(costs(seen), costs(unseen), ["new"], "old")]) == overfits


STEPS = """\
import random

def check(candidate):
    xs = random.Random(1).choices(range(1, 50), k=40)
    assert candidate.distinct(xs) == len(set(xs))
    return candidate.STEPS
"""


def costing(steps, source):
    """A measure that needs no clock."""
    return f"STEPS = {steps}\n{source}"


@pytest.fixture(scope="module")
def _counted(tmp_path_factory, quickest_backend):
    folder = tmp_path_factory.mktemp("counted")
    files = {"scan.py": costing(100, SLOW), "ok.py": costing(1, FAST)}
    decision(folder / "d", STEPS, "value", files)
    return tournament.decide(folder / "d", out=folder / "r", sandbox=quickest_backend, search=20)


@pytest.fixture
def record(_counted, tmp_path):
    """`scan` won it with no council, in 100 steps."""
    return shutil.copytree(_counted.record, tmp_path / "record")


@pytest.mark.parametrize(("also", "fate"), [(None, "kept"), (2, "failed")])
def test_an_invalid_call_does_not_close_the_valid_ones_like_it(record, improve, also, fate):
    """The challenger drops zeros, and the referees take only the smallest such list for invalid."""
    cases = []

    def ruling(self, source, outcomes, before):
        cases.append(source)
        if source == cases[0]:
            return ruled("unfair") | {"also": also}
        wrong, right = sorted(outcomes, key=lambda letter: int(outcomes[letter].split()[-1]))
        return ruled("stated", right, wrong, "count the distinct numbers")

    no_zeros = costing(1, FAST.replace("set(xs)", "set(xs) - {0}"))
    script = council(
        challengers={"no-zeros": no_zeros},
        rewrites=REWRITES | {"speed": STEPS.replace("40", "43")},
        ruling=ruling,
    )
    verdict, _ = improve(record, script)
    assert fates(verdict) == {"no-zeros": fate}
    assert cases[0] == "distinct([0])" and len({*cases}) == (2 if also else 1)
    assert tournament.replay(verdict.record).rounds == verdict.rounds


def test_only_a_difference_that_nobody_allows_puts_a_challenger_out(record, improve, decide):
    def ruling(self, source, outcomes, before):
        return ruled("unfair") if "None" in source else ruled("implied")

    tolerant = FAST.replace("set(xs)", "set(xs or ())")
    script = council(
        challengers={
            "capped": costing(1, FAST.replace("set(xs)", "set(xs[:500])")),
            "tolerant": costing(10, tolerant),
            "level": costing(10, FAST_TOO),
            "erratic": costing(1, f"import os\n{FAST[:-1]} + (len(xs) > 500) * noise()\n")
            + "def noise():\n    return int.from_bytes(os.urandom(8))\n",
        },
        rewrites=REWRITES | {"speed": STEPS.replace("40", "43")},
        objections=[
            objection("long", PROBE.replace("[1, 2, 2]", "list(range(600))")),
            objection("garbage", PROBE.replace("[1, 2, 2]", "None")),
        ],
        ruling=ruling,
    )
    verdict, _ = improve(record, script)
    assert fates(verdict) == {
        "capped": "differs",
        "erratic": "differs",
        "tolerant": "kept",
        "level": "kept",
    }
    assert (verdict.mode, sorted(verdict.shortlist)) == ("SINGLE", ["level", "tolerant"])
    assert any("both did better than scan" in note for note in verdict.notes)
    assert not any(one.open for one in verdict.differences)
    assert "capped" in tournament.report(record)
    assert sorted(decide(record, search=0).shortlist) == ["level", "tolerant"]


@pytest.mark.parametrize("with_a_wrong_one", [False, True])
def test_an_open_outcome_withdraws_only_the_challenger_that_gave_it(
    record, improve, with_a_wrong_one
):
    def ruling(self, source, outcomes, before):
        right = [x for x, text in outcomes.items() if text.split()[-1] in ("2", "2.0")]
        wrong = [x for x, text in outcomes.items() if text.endswith("99")]
        return ruled("stated", right, wrong, "count the distinct numbers")

    def giving(answer):
        return costing(10, f"{HEAD}    return {answer} if xs == [1, 2, 2] else len(set(xs))\n")

    answers = {"plain": "2", "floating": "2.0", "worded": "'two'"}
    answers |= {"wrong": "99"} if with_a_wrong_one else {}
    script = council(
        challengers={name: giving(answer) for name, answer in answers.items()},
        rewrites=REWRITES | {"speed": STEPS.replace("40", "43")},
        objections=[objection("small", PROBE)],
        ruling=ruling,
    )
    verdict, server = improve(record, script)
    assert [fates(verdict)[a] for a in ("plain", "floating", "worded")] == ["kept"] * 2 + [
        "differs"
    ]
    assert (verdict.mode, sorted(verdict.shortlist)) == ("SINGLE", ["floating", "plain"])
    assert not any(one.open for one in verdict.differences)
    assert tournament.replay(record).differences == verdict.differences
    prompts = "".join(one.prompt for one in server.requests)
    assert "Keep public state live" in prompts and "- snapshots:" in prompts


def test_to_beat_only_the_winners_twin_is_no_gain(record, improve):
    rewrites = REWRITES | {"speed": STEPS.replace("40", "43")}
    twins = {"first": costing(10, FAST), "second": costing(10.35, FAST_TOO)}
    before, _ = improve(record, council(challengers=twins, rewrites=rewrites))
    assert (before.winner, before.twins) == ("first", ["second"])
    late = {"late": costing(9.8, FAST), "broken": costing(1, WRONG)}
    after, _ = improve(record, council(challengers=late, rewrites=rewrites))
    assert (after.winner, fates(after, 3)) == ("first", {"late": "no-gain", "broken": "failed"})
    reasons = {one.id: one.reason for one in after.rounds[2].challengers}
    assert reasons["late"].startswith("It does not beat first")
    figures = {one.id: one.figures for one in shown_rounds(after)[2].challengers}
    assert "9.8 beside first's 10" in figures["late"] and "beside" not in figures["broken"]
    assert reasons["broken"].startswith("It failed right.\n")
    with pytest.raises(tournament.InputError, match=r"withdrawn in round 3.*candidates/late\."):
        tournament.apply(record, "late", to=record.parent)


def test_a_challenger_that_was_only_behind_a_fallen_leader_is_tried_after_all(record, improve):
    """`scan` takes 100 steps, and is found wrong on the way. So is the one that beat it."""

    def ruling(self, source, outcomes, before):
        right = [x for x, text in outcomes.items() if text.endswith(("1", "600"))]
        return ruled("stated", right, outcomes.keys() - right, "count the distinct numbers")

    careful = FAST.replace("set(xs)", "{x if x == x else None for x in xs}")
    capped = careful.replace("in xs", "in xs[:500]")
    script = council(
        challengers={"quick": costing(10, capped), "careful": costing(150, careful)},
        rewrites=REWRITES | {"speed": STEPS.replace("40", "43")},
        objections=[
            objection("nan", PROBE.replace("1, 2, 2", "float('nan'), float('nan')")),
            objection("long", PROBE.replace("1, 2, 2", "*range(600)")),
        ],
        ruling=ruling,
    )
    verdict, _ = improve(record, script)
    assert (verdict.winner, fates(verdict)) == ("careful", {"quick": "failed", "careful": "kept"})
    assert any("careful held on what no writer saw" in note for note in verdict.notes)
    assert tournament.replay(record).rounds == verdict.rounds


def test_a_slow_import_or_workload_is_told_in_the_first_lines(tmp_path, decide, improve):
    before = decide(decision(tmp_path / "d", SPEED), search=0)
    eager = FAST.replace("    return", "    time.sleep(xs == [5] * 99)\n    return")
    workload = {"what": "equal numbers", "program": "def check(c): c.distinct([5] * 99)"}
    script = council(
        challengers={"eager": f"import time\ntime.sleep(0.3)\n{eager}"},
        on_objections=lambda *_: {"analysis": "", "programs": [], "workloads": [workload]},
    )
    verdict, _ = improve(before.record, script)
    assert verdict.winner == "eager"
    assert re.search("eager takes at least .* on equal numbers, where scan takes", verdict.summary)
    assert re.search("eager takes .* longer to import than scan, which speed", verdict.summary)
    assert tournament.replay(before.record).summary == verdict.summary


def test_a_challenger_does_not_win_on_trust(tmp_path, decide, improve):
    fixed = RIGHT + "    return candidate.STEPS\n"
    files = {"scan.py": costing(100, SLOW), "ok.py": costing(1, FAST)}
    before = decide(decision(tmp_path / "d", fixed, "value", files), search=0)
    script = council(challengers={"fast": costing(1, FAST)}, on_rewrites=lambda *_: "No.")
    verdict, _ = improve(before.record, script)
    assert (verdict.winner, fates(verdict)) == ("scan", {"fast": "untested"})
    assert any("does not win on trust" in note for note in verdict.notes)


def test_when_nobody_survives_a_real_mend_wins_and_a_special_case_does_not(tmp_path, convened):
    folder = write_decision(tmp_path / "d", candidates=[{"id": "loop", "path": "naive.py"}])
    special = NAIVE.replace(
        "    s = 0.0", "    s = 0.0\n    if 1e16 in values:\n        return 1.0"
    )
    script = council(
        blueprint={},
        challengers={"special": special, "exact": EXACT},
        rewrites={"exact": CHECK.replace("1e16", "3e17")},
    )
    verdict, _ = convened(script, folder, candidates=None, rounds=3, search=0)
    assert (verdict.mode, verdict.winner, verdict.rounds[0].mode) == ("SINGLE", "exact", "ABSTAIN")
    assert {*fates(verdict).values()} == {"failed", "kept"}
    assert verdict.rounds[2].challengers == () and "no check is left" in verdict.notes[-1]


def test_the_host_improves_a_record_that_stays_whole_while_it_waits(record):
    script = council(challengers={"fast": costing(1, FAST)})
    script.rewrites = REWRITES | {"speed": STEPS.replace("40", "43")}
    plan = json.loads(run("improve", record, "--council", "host", "--dry-run", "--json").stdout)
    assert (plan["calls"], plan["waves"]) == (6, 2)
    with pytest.raises(tournament.BudgetError, match="Leave out --budget"):
        tournament.improve(record, council="host", budget=1)

    done, waves = run("improve", record, "--council", "host", "--json"), []
    assert done.returncode == 4 and tournament.replay(record).winner == "scan"
    with pytest.raises(tournament.InputError, match="Other rounds were begun"):
        tournament.improve(record, rounds=2)
    with pytest.raises(tournament.InputError, match="tournament resume"):
        tournament.rule(record, "3fa2c1", either=True)
    requests, verdict, events = json.loads(done.stdout)["requests"], None, []
    while verdict is None:
        waves.append(len(requests))
        for request in (json.loads(Path(path).read_text()) for path in requests):
            answer = script.answer(request["schema"]["title"], request["prompt"])
            Path(request["answer_path"]).write_text(json.dumps(answer))
        try:
            verdict = tournament.resume(record, progress=events.append)
        except tournament.WaitingForAnswers as waiting:
            requests = waiting.requests
    assert (waves, verdict.winner, verdict.manifest.calls) == ([4, 2], "fast", 6)
    assert tournament.replay(record).manifest == verdict.manifest
    assert sum("writing challengers" in (one.message or "") for one in events) == 1
    assert not {".pending", "requests", "answers"} & {one.name for one in record.iterdir()}


def test_the_budget_ends_the_rounds_with_the_verdict_that_stood(record, tmp_path):
    with Loopback(council()) as server:
        config = server.config(tmp_path)
        prices = '\n[models."lab/gpt-x"]\ninput_price = 1\noutput_price = 1\n'
        config.write_text(config.read_text() + prices)
        verdict = tournament.improve(record, council="lab/gpt-x", config=config, budget=0, rounds=2)
    assert (verdict.winner, len(verdict.rounds), server.requests) == ("scan", 2, [])
    assert "budget" in verdict.losses[0]


def test_a_record_of_format_1_is_refused_and_left_alone(tmp_path):
    old = shutil.copytree(next(EXAMPLES.glob("records/*/journal.jsonl")).parent, tmp_path / "old")
    files = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    with pytest.raises(tournament.InputError, match=r"format 1.*tournament decide .* --rounds 2"):
        tournament.improve(old, council="host")
    assert files == {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}


def test_only_rounds_after_the_first_add_calls_to_a_plan():
    plans = [tournament.plan(QUESTION, council="host", rounds=n) for n in (1, 2, 3)]
    assert plans[0] == tournament.plan(QUESTION, council="host")
    assert plans[2].calls - plans[1].calls == plans[1].calls - plans[0].calls > 0
    with pytest.raises(tournament.InputError, match="rounds"):
        tournament.plan(QUESTION, council="host", rounds=0)

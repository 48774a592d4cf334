"""compare --task: a patch that breaks a few of the base's tests is examined, and may be excused."""

import json
import shutil

import pytest

import tournament
from forge import confirmation
from tests.loopback import Loopback
from tests.tournament.projects import Project
from tests.tournament.scripted import ScriptedCouncil, objection, ruled
from tournament.evaluation.patches.endings import by_tests

TASK = "label() must show cents: label(5) should be $5.00."
PRICES = '[models."lab/m"]\ninput_price = 1\noutput_price = 1\n'
CODE = "def label(n):\n    return {}\n\n\ndef sign(n):\n    return {}\n"
TESTS = """\
import unittest
from money import label, sign


class Money(unittest.TestCase):
    def test_label(self):
        for n in (3, -3):
            with self.subTest(n=n):
                self.assertEqual(
                    label(n), f'${n}'
                )

    def test_sign(self):
        self.assertEqual(sign(-3), '-')
"""
CENTS, SIGN = "f'${n}.00'", "'+-'[n < 0]"
FIELD = {
    "cents": CODE.format(CENTS, SIGN),
    # It fails the first subtest just as `cents` does.
    "crash": CODE.format(f"{CENTS} if n > 0 else 1 / 0", SIGN),
    "regress": CODE.format(CENTS, "'+'"),
    "idle": CODE.format("'$' + str(n)", SIGN),
    "unloaded": f"import money.missing\n{CODE.format(CENTS, SIGN)}",
}


class Council(ScriptedCouncil):
    objections = (objection("example", "from money import label\nprint(label(5))\n"),)
    quotation = "must show cents"

    def ruling(self, source, outcomes, before):
        right = [a for a, text in outcomes.items() if ".00" in text and "ZeroDivision" not in text]
        if not right:
            return ruled("untouched", [before], outcomes.keys() - {before})
        if "test_label" in source and not self.quotation:
            return ruled("stated", [*right, before])
        return ruled("stated", right, outcomes.keys() - {*right}, "must show cents")


def compare(root, backend, script, names):
    base = {"money.py": CODE.format("f'${n}'", SIGN), "test_money.py": TESTS}
    project = Project(root / "shop", base)
    for name in names:
        project.branch(name, {"money.py": FIELD[name]})
    options = {"test": "python -m unittest", "search": 0, "sandbox": backend, "out": root / "r"}
    with Loopback(script) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(confirmation, "OF_A_PASS", confirmation.OF_A_PASS._replace(most=2))
        options |= {"council": "lab/m", "config": server.config(root, PRICES), "task": TASK}
        verdict = tournament.compare(names, repository=project.root, **options)
    return verdict, [(one.schema["title"], one.prompt) for one in server.requests]


@pytest.fixture(scope="module")
def judged(tmp_path_factory, quickest_backend):
    return compare(tmp_path_factory.mktemp("broken"), quickest_backend, Council(), [*FIELD])


def test_the_failure_that_the_task_asks_for_is_excused_and_no_other(judged):
    verdict, calls = judged
    assert (verdict.mode, verdict.winner, len(calls)) == ("SINGLE", "cents", 9)
    tests = {name: row["tests"].score for name, row in verdict.scores.items()}
    assert tests == {"base": 1, "cents": 1, "idle": 1, "crash": 0, "regress": 0, "unloaded": 0}
    assert not any(one.open for one in verdict.differences) and "But" not in verdict.summary
    assert "With cents, update test_money.py::Money::test_label," in verdict.next_steps[0]
    assert tournament.replay(verdict.record).scores == verdict.scores


def test_the_tests_arm_of_an_evaluation_knows_no_excuse(judged):
    assert by_tests(judged[0], FIELD).kept == ["idle"]


def test_referees_see_the_test_and_how_each_case_fails(judged):
    prompts = dict(judged[1])
    assert "1 / 0" in prompts["Objections"] and "money.missing" not in prompts["Objections"]
    for words in (
        "with self.subTest(n=n):",
        "[n=3] fails: AssertionError: '$3.00' != '$3'",
        "[n=-3] fails: ZeroDivisionError",
        "At line 9: self.assertEqual( label(n), f'${n}' )",
    ):
        assert words in prompts["Rulings"]
    assert "1 / 0" not in prompts["Rulings"]


def test_a_person_overrules_and_the_decision_file_keeps_the_rulings(
    judged, tmp_path, decide, few_repeats, monkeypatch
):
    monkeypatch.chdir(judged[0].record.with_name("shop"))
    record = shutil.copytree(judged[0].record, tmp_path / "copy")
    assert decide(record, cache=True).winner == "cents"
    (label,) = (one for one in judged[0].differences if one.input.endswith("test_label"))
    assert tournament.rule(record, label.id, right="base").reason == "no_survivor"


def test_with_no_quotation_it_counts_until_a_person_rules(tmp_path, quickest_backend, few_repeats):
    script = Council()
    script.quotation = ""
    verdict, _ = compare(tmp_path, quickest_backend, script, ["cents"])
    assert (verdict.reason, verdict.scores["cents"]["tests"].score) == ("no_survivor", 0)
    (label,) = (one for one in verdict.differences if one.breakage)
    assert verdict.next_steps[-1].startswith("cents is out for failing test_money.py")
    assert f"{label.id} --right ID" in verdict.next_steps[-1]
    assert tournament.rule(verdict.record, label.id, either=True).winner == "cents"
    assert json.loads((verdict.record / "verdict.json").read_text())["winner"] == "cents"

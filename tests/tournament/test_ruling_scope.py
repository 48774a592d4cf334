"""A ruling on a test covers what its difference showed, and no other test."""

import contextlib
import shutil

import pytest
from rich.console import Console

import tournament
from forge import confirmation
from forge.suites import breakage, grouping
from forge.suites.results import Result
from tests.tournament.decisions import run
from tests.tournament.projects import Project
from tournament.loop.replay import recompute
from tournament.phases.examining.cases import cases_of
from tournament.phases.examining.subject import Subject
from tournament.record.folder import Record
from tournament.record.improvement import revised_start
from tournament.terminal.differences import in_full

CODE = "def plural():\n    return {!r}\n\n\ndef singular(word):\n    return {}\n"
TESTS = """\
import unittest
from words import plural, singular


class Words(unittest.TestCase):
    def test_plural(self):
        self.assertEqual(plural(), {0!r})

    def test_singular(self):
        self.assertEqual(singular({0!r}), 'octopus')
"""
KEEPS, DROPS = "'octopus'", "word.removesuffix('es')"


def files(plural, singular):
    return {"words.py": CODE.format(plural, singular), "test_words.py": TESTS.format(plural)}


@pytest.fixture(scope="module")
def compared(tmp_path_factory, quickest_backend):
    """All change the plural. `drop` also loses the old plural's singular, and edits that test."""
    root = tmp_path_factory.mktemp("scope")
    project = Project(root / "words", files("octopi", KEEPS))
    project.branch("drop", files("octopuses", DROPS))
    project.branch("edits", files("octopuses", KEEPS))
    project.branch("quiet", {"words.py": CODE.format("octopuses", f"str({KEEPS})")})
    with contextlib.chdir(project.root), pytest.MonkeyPatch.context() as patch:
        patch.setattr(confirmation, "OF_A_PASS", confirmation.OF_A_PASS._replace(most=2))
        verdict = tournament.compare(
            ["drop", "edits", "quiet"],
            test="python -m unittest",
            out=root / "record",
            sandbox=quickest_backend,
            search=0,
        )
    return project, verdict


@pytest.mark.parametrize("answer", [{"right": "drop"}, {"either": True}])
def test_accepting_one_failure_excuses_no_other(
    compared, answer, tmp_path, monkeypatch, few_repeats
):
    monkeypatch.chdir(compared[0].root)
    record = shutil.copytree(compared[1].record, tmp_path / "record")
    plural, singular = sorted(compared[1].differences, key=lambda one: one.input)
    assert [one.candidates for one in plural.groups] == [["base"], ["drop", "edits", "quiet"]]
    assert [one.candidates for one in singular.groups] == [["base", "edits", "quiet"], ["drop"]]

    verdict = tournament.rule(record, plural.id, **answer)
    tests = {name: verdict.scores[name]["tests"].score for name in ("drop", "edits", "quiet")}
    assert tests == {"drop": None, "edits": 1, "quiet": 1}
    assert not {*verdict.eliminated} - {"base"} and verdict.winner != "drop"
    assert singular.id in verdict.next_steps[0]

    verdict = tournament.rule(record, singular.id, right="base")
    assert verdict.scores["drop"]["tests"].score == 0
    assert {*verdict.eliminated} - {"base"} == {"drop"}
    assert "- drop on tests" in run("replay", record).stdout.partition("What failed")[2]


def test_a_test_that_two_candidates_add_is_asked_about_once(
    tmp_path, monkeypatch, quickest_backend, few_repeats
):
    base = files("octopi", DROPS.replace("'es'", "'i'") + " + 'us'")
    project = Project(tmp_path / "words", base)
    added = "\n    def test_long(self):\n        self.assertTrue(singular({!r}) == 'octopus')\n"
    for name, word in [("one", "octopuses"), ("two", "octopuses"), ("other", "octopodes")]:
        code = CODE.format("octopi", f"{KEEPS} or {name!r}")
        tests = base["test_words.py"] + added.format(word)
        project.branch(name, {"words.py": code, "test_words.py": tests})
    project.branch("idle", {"words.py": base["words.py"] + "\nIDLE = True\n"})
    monkeypatch.chdir(project.root)
    verdict = tournament.compare(
        ["one", "two", "other", "idle"],
        test="python -m unittest",
        out=tmp_path / "record",
        sandbox=quickest_backend,
        search=0,
    )
    # The test of `other` has the same name and results, but other code.
    shown = {one.criterion: one.id for one in verdict.differences}
    assert sorted(shown) == ["new-tests-one", "new-tests-other"]
    record = Record.existing(verdict.record)
    cases, left_out = cases_of(Subject(revised_start(record).decision, recompute(record)[1]))
    assert ({one.difference.id for one in cases}, left_out) == ({*shown.values()}, 0)

    assert "idle" in tournament.rule(verdict.record, shown["new-tests-one"], right="two").eliminated
    verdict = tournament.rule(verdict.record, shown["new-tests-one"], either=True)
    assert "idle" not in verdict.eliminated
    assert [one.criterion for one in verdict.differences if one.open] == ["new-tests-other"]


def test_the_terminal_names_every_case_that_a_ruling_covers():
    cases = [f"[case-{n}]" for n in range(30)]
    tests = [f"t.py::a{case}" for case in cases]
    results = {one: {"x": Result("passed", one), "y": Result("failed", one)} for one in tests}
    (alike,) = grouping.differences(results, "edited")
    failures = "\n".join(f"{case} fails" for case in cases)
    for one in (alike, breakage.difference(tests[0], {"x": "passes", "y": failures})):
        with (console := Console(width=100)).capture() as shown:
            console.print(*in_full(one))
        assert [case for case in cases if case not in shown.get()] == []

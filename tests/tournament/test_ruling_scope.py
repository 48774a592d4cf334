"""A ruling on a test covers what its difference showed, and no other test."""

import contextlib
import shutil

import pytest

import tournament
from forge import confirmation
from tests.tournament.decisions import run
from tests.tournament.projects import Project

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

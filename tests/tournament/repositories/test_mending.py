"""Challengers for a comparison whose task is a fix, with a scripted council and a real sandbox."""

import pytest

import tournament
from tests.loopback import Loopback
from tests.tournament.projects import BAD, FILES, GOOD, Project
from tests.tournament.repositories.test_examining import EXAMPLE, FIRST, TASK, Council

pytestmark = pytest.mark.usefixtures("few_repeats")
FIX = "sum(price for price in prices if price is not None)"


class Menders(Council):
    objections = (EXAMPLE, FIRST)

    def on_patch(self, prompt):
        if "Your part is to mend broken" in prompt:
            name, old = "mended", "sum(prices[1:])"
        elif "Make the smallest change" in prompt:
            name, old = "fresh", "sum(prices)"
        else:
            return {}
        edits = [{"path": "shop/money.py", "old": old, "new": FIX}]
        return {"name": name, "summary": "It skips None.", "edits": edits}


def test_improve_mends_the_nearest_patch_and_keeps_the_rest_of_it(
    tmp_path, monkeypatch, quickest_backend
):
    project = Project(tmp_path / "all", {f"api/{path}": text for path, text in FILES.items()})
    monkeypatch.chdir(project.root / "api")
    project.branch("broken", {"api/shop/money.py": BAD, "api/NEWS": "None is skipped.\n"})
    with Loopback(Menders()) as server:
        council = {"council": "lab/m", "config": server.config(tmp_path)}
        options = {"search": 0, "sandbox": quickest_backend, "out": tmp_path / "r"}
        first = tournament.compare(["broken"], task=TASK, **council, **options)
        assert (first.mode, first.reason) == ("ABSTAIN", "no_survivor")
        verdict = tournament.improve(first.record)
    assert (verdict.mode, verdict.winner) == ("SINGLE", "mended")
    assert tournament.apply(verdict.record).files == ["api/NEWS", "api/shop/money.py"]
    assert (project.root / "api/shop/money.py").read_text() == GOOD


def test_a_decision_file_with_only_a_base_gets_a_fix(project, tmp_path, decide):
    (file := tmp_path / "decision.toml").write_text(
        f'question = "{TASK}"\nbase = "main"\n[[criteria]]\nid = "task"\nrequired = true\n'
        '[[criteria]]\nid = "tests"\nrequired = true\nagainst_base = true\n'
        'command = "python -m pytest"\n'
    )
    with pytest.raises(tournament.InputError, match=r"no candidate to hold .* --rounds 2"):
        decide(file)
    with Loopback(Menders()) as server:
        council = {"council": "lab/m", "config": server.config(tmp_path)}
        verdict = decide(file, rounds=2, search=0, cache=True, **council)
    assert (verdict.mode, verdict.winner) == ("SINGLE", "fresh")
    assert f"+    return {FIX}\n" in (verdict.record / "patches/fresh.patch").read_text()

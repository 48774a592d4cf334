"""compare, and the ways out of its record, through a real sandbox."""

import json
import os
import shutil
import subprocess
import sys

import pytest

import tournament
from tests.loopback import Loopback
from tests.tournament.decisions import run, write_decision
from tests.tournament.projects import BAD, FILES, GOOD, MONEY, TESTS, Project
from tests.tournament.scripted import EXACT, NAIVE, ScriptedCouncil, program
from tournament import InputError
from tournament.decision.loading import load
from tournament.decision.places import host_paths
from tournament.domain.constitution import FrozenConstitution
from tournament.record.folder import Record
from tournament.record.start import Start
from tournament.repositories.applying import apply_patch

NEW_TEST = "\n\ndef test_none():\n    assert total([1, None]) == 1\n"
pytestmark = pytest.mark.usefixtures("few_repeats")


@pytest.fixture(scope="module")
def compared(tmp_path_factory, quickest_backend):
    """A good branch, a bad one and a patch that does not apply, as a user would compare them."""
    project = Project(tmp_path_factory.mktemp("compared") / "shop")
    project.branch("good", {"shop/money.py": GOOD, "tests/test_money.py": TESTS + NEW_TEST})
    project.branch("bad", {"shop/money.py": BAD})
    stale = project.git("diff", "main", "bad").replace(b"def total", b"def sum_up")
    project.write({"../stale.patch": stale})
    record, before = project.root.parent / "record", project.fingerprint()
    flags = ["--json", "--out", record, "--sandbox", quickest_backend]
    done = run("compare", "good", "bad", "../stale.patch", *flags, cwd=project.root)
    assert done.returncode == 0, done.stderr
    assert project.fingerprint() == before
    return project, record, json.loads(done.stdout)


@pytest.fixture
def clone(compared, tmp_path, monkeypatch):
    project = Project.__new__(Project)
    project.root = shutil.copytree(compared[0].root, tmp_path / "clone")
    monkeypatch.chdir(project.root)
    return project


def plain_pytest(folder, *arguments):
    """In a Python that cannot import tournament."""
    block = "import sys, pytest; sys.modules.update(tournament=None, sandbox=None)"
    command = [sys.executable, "-c", f"{block}; sys.exit(pytest.main())", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_it_says_who_broke_what(compared):
    _, record, verdict = compared
    assert (verdict["mode"], verdict["winner"]) == ("SINGLE", "good")
    assert (verdict["eliminated"], verdict["invalid"]) == (["bad"], ["stale"])
    assert "tests/test_money.py::test_total" in verdict["scores"]["bad"]["tests"]["evidence"]
    assert not list(record.rglob("pyproject.toml"))


def test_its_decision_file_reruns_it_in_a_clone(compared, clone, decide):
    _, record, first = compared
    again = decide(record, cache=True)
    assert (again.winner, again.invalid) == ("good", ["stale"])
    # What the search found is frozen from the start this time, and is not added twice.
    assert [one.id for one in again.criteria] == [one["id"] for one in first["criteria"]]
    assert (bool(first["amendment_sha256"]), again.amendment_sha256) == (True, None)
    frozen, earlier = (
        Record(one).stage("constitution", FrozenConstitution).constitution
        for one in (again.record, record)
    )
    *same, search = frozen.criteria
    assert (frozen.model_copy(update={"criteria": tuple(same)}), search.id) == (earlier, "search")


def test_it_replays_anywhere_and_reruns_where_the_commit_is(
    compared, clone, monkeypatch, tmp_path, quickest_backend
):
    record = compared[1]
    assert tournament.replay(record, rerun=True, sandbox=quickest_backend).drift == []
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "empty"))
    monkeypatch.chdir(tmp_path)
    assert tournament.replay(record).winner == "good"
    with pytest.raises(InputError, match="needs the base commit"):
        tournament.replay(record, rerun=True)
    monkeypatch.chdir(clone.root)
    decision = Record(record).stage("start", Start).decision
    assert host_paths(decision, record)[decision.base.tree.sha256].startswith(str(tmp_path))


def test_apply_merges_with_later_work_and_leaves_the_index(compared, clone):
    later = MONEY + "\n\ndef later():\n    pass\n"
    clone.write({"shop/money.py": later})
    done = run("apply", compared[1])
    assert "shop/money.py" in done.stdout
    assert (clone.root / "shop/money.py").read_text() == later.replace(MONEY, GOOD)
    assert not clone.git("diff", "--cached")
    assert tournament.apply(compared[1]).files == []


def test_apply_replaces_an_earlier_leader_and_keeps_later_work(compared, clone):
    decision = Record(compared[1]).stage("start", Start).decision
    patches = {one.id: one.patch for one in decision.candidates if one.id in ("good", "bad")}
    clone.write({"shop/money.py": f"{BAD}\n\nlater = 1\n"})
    done = apply_patch("good", patches, decision.base, clone.root)
    assert (clone.root / "shop/money.py").read_text() == f"{GOOD}\n\nlater = 1\n"
    assert done.notes == ["It replaces bad, which was in the working tree."]
    clone.write({"shop/money.py": MONEY.replace("sum(prices)", "mine(prices)")})
    with pytest.raises(InputError, match="conflict"):
        apply_patch("good", patches, decision.base, clone.root)


def test_apply_changes_nothing_on_a_conflict(compared, clone):
    clone.write({"shop/money.py": BAD})
    before = clone.fingerprint()
    for name, message in [("good", "conflict in shop/money.py"), ("god", "mean"), ("base", "held")]:
        with pytest.raises(InputError, match=message):
            tournament.apply(compared[1], name)
    assert clone.fingerprint() == before


def test_exported_tests_pass_on_the_winner_and_fail_on_the_loser(compared, clone):
    file = tournament.export(compared[1], tests="decided").file
    for branch, summary in [("good", "2 passed"), ("bad", "2 failed")]:
        clone.git("checkout", "-q", branch)
        done = plain_pytest(clone.root, file.parent)
        assert summary in done.stdout.splitlines()[-1], done.stdout
    assert "test_total: failed" in done.stdout


def test_an_ordinary_decision_is_applied_and_exported(decide, tmp_path, monkeypatch):
    record = decide(write_decision(tmp_path / "decision")).record
    (app := tmp_path / "app").mkdir()
    monkeypatch.chdir(app)
    (app / "money.py").write_text("mine")
    with pytest.raises(InputError, match="no copy"):
        tournament.apply(record, to="money.py")
    assert (app / "money.py").read_text() == "mine"
    (app / "money.py").write_text(NAIVE)
    assert run("export", record, "--tests", "tests", "--module", "money.py").returncode == 0
    assert "1 failed" in plain_pytest(app).stdout
    assert tournament.apply(record, to="money.py").files == ["money.py"]
    assert (app / "money.py").read_text() == EXACT
    assert "1 passed" in plain_pytest(app).stdout


def test_a_decision_about_the_users_own_code_is_exported_and_applied(project, convened):
    class Adapting(ScriptedCouncil):
        blueprint = {"existing": {"what": "Our loop.", "files": ["shop/money.py"]}}

        def on_proposal(self, prompt):
            if "Our loop." not in prompt:
                return super().on_proposal(prompt)
            adapter = "from shop.money import add\n\ndef total(values):\n    return add(values)\n"
            return {"name": "ours", "summary": "Ours.", **program(adapter)}

    project.commit({"shop/money.py": NAIVE.replace("total", "add")})
    verdict, _ = convened(Adapting(), context=["shop"])
    assert "existing" in verdict.eliminated
    file = tournament.export(verdict.record, tests="tests").file
    assert "assert 0.0 == 1.0" in plain_pytest(project.root, file).stdout
    assert tournament.apply(verdict.record).files == ["solution.py"]
    assert "1 passed" in plain_pytest(project.root, file).stdout


def test_an_added_dependency_needs_consent_and_is_no_loss(project, quickest_backend, tmp_path):
    manifest = FILES["pyproject.toml"] + 'dependencies = ["six"]\n'
    project.branch("adds", {"pyproject.toml": manifest, "shop/__init__.py": "import six\n"})
    project.branch("good", {"shop/money.py": GOOD})
    asked = []
    verdict = tournament.compare(
        ["adds", "good"], sandbox=quickest_backend, out=tmp_path / "r", consent=asked.extend
    )
    assert (asked, verdict.winner, verdict.eliminated) == (["six"], None, [])
    assert "--allow-packages six" in " ".join(verdict.next_steps)
    with pytest.raises(InputError, match="is settled"):
        tournament.resume(verdict.record, allow_packages=["six"])
    allowed = tournament.decide(verdict.record, allow_packages=["six"], sandbox=quickest_backend)
    assert allowed.scores["adds"]["tests"].score == 1


def test_a_task_goes_to_the_council_with_the_changes(project, quickest_backend, tmp_path):
    project.branch("good", {"shop/money.py": GOOD})
    project.write({"shop/money.py": BAD, "debug.log": "PRIVATE"})
    (task := tmp_path / "task.md").write_text("total() must skip None.\n")
    with Loopback(ScriptedCouncil()) as server:
        council = {"council": "lab/gpt-x", "config": server.config(tmp_path)}
        verdict = tournament.compare(
            ["good", "."], task=task, sandbox=quickest_backend, out=tmp_path / "r", **council
        )
    assert (verdict.question, verdict.eliminated) == ("total() must skip None.", ["shop"])
    assert (verdict.winner, verdict.reason) == (None, "evidence_missing")
    sent = "".join(request.prompt for request in server.requests)
    assert "price is not None" in sent and "PRIVATE" not in sent


def test_a_base_whose_tests_cannot_run_is_one_line_and_leaves_no_record(project, quickest_backend):
    project.branch("good", {"shop/money.py": GOOD})
    flags = ["--test", "no-such-runner", "--sandbox", quickest_backend, "--out", "../r"]
    done = run("compare", "good", *flags)
    assert (done.returncode, "--test" in done.stderr.splitlines()[-1]) == (2, True), done.stderr
    assert not (project.root.parent / "r").exists()


@pytest.mark.parametrize("redirect", [">/dev/full", ">&-", "| true"])
def test_a_stdout_that_cannot_be_written_is_one_line_and_not_exit_1(compared, redirect):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    script = f'set -o pipefail; "$0" -m tournament replay "$1" {redirect}'
    done = subprocess.run(
        ["bash", "-c", script, sys.executable, compared[1]], capture_output=True, text=True
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (3, 1), done.stderr


def test_a_file_with_a_base_checks_its_variants_and_resumes(project, quickest_backend, tmp_path):
    project.git("checkout", "-q", "-b", "good")
    (project.root / "shop/__init__.py").chmod(0o755)
    project.git("mv", "tests", "spec")
    project.commit({"shop/money.py": GOOD, "logo.png": b"\0\xff"})
    project.git("checkout", "-q", "main")
    project.git("worktree", "add", "-q", "../agent")
    project.write({"shop/money.py": BAD}, tmp_path / "agent")
    check = "def check(candidate):\n    assert candidate.total([1, None]) == 1\n"
    folder = write_decision(
        tmp_path / "decision",
        {"check.py": check},
        base={"git": "main", "module": "shop.money"},
        criteria=[{"id": "none", "required": True, "check": "check.py", "must_fail": ["base"]}],
        candidates=[{"id": "good", "git": "good"}, {"id": "agent", "worktree": "../agent"}],
    )

    def interrupt(progress):
        if progress.phase == "verify":
            raise RuntimeError

    with pytest.raises(RuntimeError):
        tournament.decide(folder, out=tmp_path / "r", sandbox=quickest_backend, progress=interrupt)
    verdict = tournament.resume(tmp_path / "r")
    assert (verdict.winner, verdict.scores["agent"]["none"].score) == ("good", 0)
    assert load(verdict.record).candidates[1].program == load(folder).candidates[1].program
    tournament.apply(verdict.record)
    project.git("add", "-A")
    assert not project.git("diff", "--cached", "good")

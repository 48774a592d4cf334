"""The user's code before a council: inside its package, or as changes to a base."""

import json
import shutil

import pytest

import tournament
from tests.tournament.decisions import run
from tests.tournament.projects import BAD, GOOD, Project
from tests.tournament.scripted import EXACT, NAIVE, ScriptedCouncil, program, shown_candidates

MONEY = "from ._version import version\nfrom .loop import total as add_up\n"
PACKAGE = {
    ".gitignore": "_version.py\nlocal.txt\n",
    "pyproject.toml": (
        '[build-system]\nrequires = ["setuptools", "setuptools-scm"]\n'
        'build-backend = "setuptools.build_meta"\n'
        '[project]\nname = "shop"\ndynamic = ["version"]\ndependencies = ["six"]\n'
        '[tool.setuptools_scm]\nversion_file = "src/shop/_version.py"\n'
    ),
    "src/shop/__init__.py": "import six\n",
    "src/shop/money.py": MONEY,
    "src/shop/loop.py": NAIVE,
    "src/shop/exact.py": "from math import fsum  # UNNAMED\n",
    "local.txt": "IGNORED",
    "settings.py": "DB_PASSWORD = 'hunter2hunter2'",
}
PLAIN = {"shop/__init__.py": "", "shop/loop.py": NAIVE}
pytestmark = pytest.mark.usefixtures("few_repeats")


class Adapting(ScriptedCouncil):
    def __init__(self, path, *adapters, rival=EXACT):
        self.blueprint = {"existing": {"what": "The sum", "files": [path]}, "textbook": None}
        self.adapters, self.rival = list(adapters), rival

    def on_proposal(self, prompt):
        source = self.rival
        if "the asker's existing code" in prompt:
            source = self.adapters[-1 if "<attempt>" in prompt else 0]
        return {"name": "fsum", "summary": "", **program(source)}

    def on_labels(self, prompt):
        names = [name for name, _ in shown_candidates(prompt)]
        return {"labels": [{"candidate": n, "approach": n, "probes": [True] * 5} for n in names]}


@pytest.fixture
def enter(tmp_path, monkeypatch):
    def call(*files):
        project = Project(tmp_path / "shop", *files)
        monkeypatch.chdir(project.root)
        return project

    return call


def test_existing_code_and_rivals_run_in_the_built_project(enter, convened, decide, monkeypatch):
    project = enter(PACKAGE)
    adapter = "from shop.money import add_up as total\n"
    council = Adapting("src/shop/money.py", adapter, rival="from shop.exact import fsum as total\n")
    verdict, server = convened(council, context=["src/shop/money.py"], candidates=2)
    assert (verdict.winner, verdict.eliminated) == ("fsum", ["existing"])
    assert "assert" in verdict.scores["existing"]["exact"].evidence
    assert not any("UNNAMED" in request.prompt for request in server.requests)
    stored = b"".join(one.read_bytes() for one in verdict.record.rglob("*") if one.is_file())
    assert b"UNNAMED" in stored and b"hunter2" not in stored and b"IGNORED" not in stored
    assert tournament.apply(verdict.record).files == ["solution.py"]
    assert tournament.export(verdict.record, tests="tests").criteria == ["exact"]

    monkeypatch.chdir(project.root.parent)
    shutil.rmtree(project.root)
    monkeypatch.setattr("tournament.decision.project.cached", lambda _: None)
    assert tournament.replay(verdict.record, rerun=True, sandbox=verdict.work.sandbox).reproduced
    again = decide(verdict.record)
    assert (again.winner, again.eliminated) == ("fsum", ["existing"])


def test_a_winner_takes_the_place_of_the_users_function(enter, convened):
    rest = "\n\ndef mean(values):\n    return total(values) / len(values)\n"
    project = enter(PLAIN | {"shop/loop.py": NAIVE + rest})
    council = Adapting("shop/loop.py", "from shop.loop import total\n")
    verdict, _ = convened(council, context=["shop/loop.py"], candidates=2)
    assert f"tournament apply {verdict.record} --in-place" in run("replay", verdict.record).stdout
    for files in (["shop/loop.py"], []):
        assert tournament.apply(verdict.record, in_place=True).files == files
    assert (project.root / "shop/loop.py").read_text() == EXACT.replace("\n\n", "\n\n\n") + rest
    project.write({"shop/loop.py": NAIVE})
    with pytest.raises(tournament.InputError, match="has changed since the decision"):
        tournament.apply(verdict.record, in_place=True)


@pytest.mark.parametrize(
    "adapter",
    [
        "from shop import loop\n\ndef total(values):\n    return loop.total(*values)\n",
        "from shop import loop\n",
        "def total(values):\n    from shop import gone\n",
        "def total(values):\n    return 0.0\n",
    ],
)
def test_nothing_is_single_over_code_that_its_adapter_never_reached(enter, convened, adapter):
    enter(PLAIN)
    verdict, _ = convened(Adapting("shop/loop.py", adapter), context=["shop"], candidates=2)
    assert (verdict.winner, verdict.eliminated) == (None, [])
    assert "Your code could not be run" in " ".join(verdict.next_steps)


def test_an_adapter_is_repaired_and_an_exception_of_the_users_code_counts(enter, convened):
    enter(PLAIN | {"shop/loop.py": "def total(values):\n    return values.sum()\n"})
    council = Adapting("shop/loop.py", "import shop\n", "from shop.loop import total\n")
    verdict, server = convened(council, context=["shop"], candidates=2)
    assert (verdict.winner, verdict.eliminated) == ("fsum", ["existing"])
    assert not any("1e16" in one.prompt for one in server.requests if "<attempt>" in one.prompt)


def test_a_project_that_does_not_build_is_said_and_is_no_loss(enter, convened):
    enter(PACKAGE | {"setup.py": "raise SystemExit('no compiler')\n"})
    council = Adapting("src/shop/money.py", "from shop.money import add_up as total\n")
    verdict, _ = convened(council, context=["src"], candidates=2)
    assert (verdict.winner, verdict.eliminated) == (None, [])
    assert "no compiler" in " ".join(verdict.notes)


@pytest.mark.parametrize("task", [["--task", "total() must skip None."], []])
def test_a_host_is_sent_the_diffs_of_a_comparison_and_no_names(enter, quickest_backend, task):
    project = enter()
    new_test = "from shop.money import total\n\n\ndef test_none():\n    assert total([None]) == 0\n"
    project.branch("alices", {"shop/money.py": GOOD, "tests/test_none.py": new_test})
    project.branch("bobs", {"shop/money.py": BAD})
    record, prompts = project.root.parent / "record", {}
    council = ScriptedCouncil()
    flags = ["--council", "host", "--sandbox", quickest_backend, "--out", str(record)]
    done = run("compare", "alices", "bobs", *task, *flags)
    while done.returncode == 4:
        for request in (json.loads(one.read_text()) for one in record.glob("requests/*.json")):
            title = request["schema"]["title"]
            prompts[title] = request["prompt"]
            with open(request["answer_path"], "w") as answer:
                json.dump(council.answer(title, request["prompt"]), answer)
        done = run("resume", str(record))
    assert tournament.replay(record).eliminated == ["bobs"], done.stderr
    assert {*prompts} == {"Objections", *["Rulings"] * bool(task)}
    assert "-    return sum(prices)\n+    return sum(price for" in prompts["Objections"]
    for prompt in prompts.values():
        assert not any(word in prompt for word in ("alices", "bobs", "pyproject"))

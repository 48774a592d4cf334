"""Decisions that need no model."""

import asyncio
import json
import uuid

import pytest

import tournament
from tests.tournament.decisions import EXACTNESS, journal, run, write_decision
from tests.tournament.scripted import EXACT

pytestmark = pytest.mark.usefixtures("few_repeats")

KEYS = {
    *("mode", "basis", "winner", "shortlist", "eliminated", "invalid", "grounding_ratio"),
    *("grounded_margin", "n_eff", "families", "assumptions", "constitution_sha256", "scores"),
    *("checks", "record"),
}
BARE = {key: EXACTNESS[key] for key in ("id", "check", "required")}


def test_the_command_prints_one_object_with_the_evidence(tmp_path, backend):
    folder = write_decision(tmp_path / "d")
    done = run("decide", folder, "--json", "--sandbox", backend, "--no-cache", cwd=tmp_path)
    report = json.loads(done.stdout)
    assert done.returncode == 0
    assert report.keys() >= KEYS
    assert (report["mode"], report["winner"], report["eliminated"]) == ("SINGLE", "fsum", ["loop"])
    assert "total([1e+16, 1.0, -1e+16]) -> 0.0" in report["scores"]["loop"]["exact"]["evidence"]
    assert report["work"]["sandbox"] == backend
    assert (tmp_path / report["record"] / "verdict.json").exists()
    assert "2 Verify" in done.stderr


def test_demands_set_the_exit_code(tmp_path, decide):
    record = decide(write_decision(tmp_path / "d")).record
    for flags, code in [
        ("--require single --expect fsum --baseline loop", 0),
        ("--expect loop", 1),
        ("--baseline fsum", 1),
        ("--baseline nobody", 2),
    ]:
        assert run("replay", record, *flags.split()).returncode == code


def test_the_library_is_async_too_and_its_sync_form_works_in_a_loop(
    tmp_path, decide, quickest_backend
):
    folder = write_decision(tmp_path / "d")

    async def both():
        options = {"out": tmp_path / "r", "sandbox": quickest_backend}
        return await tournament.decide_async(folder, **options), decide(folder)

    first, second = asyncio.run(both())
    assert isinstance(first, tournament.Verdict)
    assert first.winner == second.winner == "fsum"
    assert first.constitution_sha256 == second.constitution_sha256


def test_a_candidate_that_does_not_load_is_no_beaten_rival(tmp_path, decide):
    verdict = decide(write_decision(tmp_path / "d", {"naive.py": "def total(:\n"}))
    assert (verdict.mode, verdict.invalid, verdict.eliminated) == ("PARETO", ["loop"], [])
    assert "SyntaxError" in verdict.candidates[1].invalid
    assert verdict.unmet(single=True)


def test_estimates_and_simulations_neither_crown_nor_eliminate(tmp_path, decide):
    simulated = EXACTNESS | {"simulated": True, "missing_fact": "your real ledger"}
    candidates = [
        {"id": "fsum", "path": "exact.py", "estimates": {"readable": 1}},
        {"id": "loop", "path": "naive.py"},
    ]
    criteria = [simulated, {"id": "readable"}]
    verdict = decide(write_decision(tmp_path / "d", criteria=criteria, candidates=candidates))
    assert (verdict.mode, verdict.eliminated, verdict.reason) == ("PARETO", [], "evidence_missing")
    assert [cell.status for cell in verdict.scores["fsum"].values()] == ["SIMULATED", "ESTIMATED"]
    assert "readable" not in verdict.scores["loop"]
    assert "Supply this fact: your real ledger" in verdict.next_steps


def test_an_imitation_does_not_set_a_measures_best(tmp_path, decide):
    files = {
        "check.py": "def check(c): return c.cost",
        "exact.py": "cost = 2",
        "naive.py": "cost = 1",
    }
    criteria = [{"id": "cost", "check": "check.py", "measure": "value", "goal": "min"}]
    candidates = [
        {"id": "real", "path": "exact.py"},
        {"id": "imitated", "path": "naive.py", "simulated": True},
    ]
    verdict = decide(
        write_decision(tmp_path / "d", files, criteria=criteria, candidates=candidates)
    )
    assert (verdict.mode, verdict.scores["real"]["cost"].score) == ("PARETO", 1)


def test_a_command_can_be_a_measure(tmp_path, decide):
    command = "python -c 'import solution; print(solution.cost + 0)'"
    criteria = [{"id": "cost", "command": command, "measure": "value", "goal": "min"}]
    files = {"exact.py": "cost = 2", "naive.py": "cost = 8"}
    verdict = decide(write_decision(tmp_path / "d", files, criteria=criteria))
    assert (verdict.winner, verdict.scores["loop"]["cost"].score) == ("fsum", 0.25)


def test_an_untried_option_cannot_be_beaten(tmp_path, decide):
    candidates = [
        {"id": "fsum", "path": "exact.py"},
        {"id": "loop", "path": "naive.py"},
        {"id": "vendor", "untried": "No licence yet."},
    ]
    verdict = decide(write_decision(tmp_path / "d", candidates=candidates))
    assert (verdict.mode, verdict.shortlist) == ("PARETO", ["fsum", "vendor"])


@pytest.mark.parametrize(
    ("check", "criterion", "reason"),
    [
        ("def check(candidate): pass", EXACTNESS, "must_fail control zero.py passed"),
        ("def check(candidate): assert False", EXACTNESS, "must_pass control rational.py failed"),
        ("def check(candidate): pass", BARE, "nothing shows that it can fail"),
        ("def check(c): c.total([])", BARE | {"measure": "time", "required": False}, "fast wrong"),
        ("def chek(candidate): pass", EXACTNESS, "does not load"),
        (None, EXACTNESS | {"must_fail": ["broken.py"]}, "broken.py does not load"),
        (
            None,
            EXACTNESS | {"measure": "memory", "good_enough": 1e9, "must_fail": ["exact.py"]},
            "passed",
        ),
    ],
)
def test_a_users_check_that_proves_nothing_ends_the_run(tmp_path, decide, check, criterion, reason):
    files = {"broken.py": "def total(:"} | ({"check.py": check} if check else {})
    with pytest.raises(tournament.InputError, match=reason):
        decide(write_decision(tmp_path / "d", files, criteria=[criterion]), out=tmp_path / "r")
    assert not (tmp_path / "r").exists()


def test_a_check_that_returns_false_fails(tmp_path, decide):
    files = {"check.py": "def check(c): return c.total([1e16, 1.0, -1e16]) == 1"}
    verdict = decide(write_decision(tmp_path / "d", files))
    assert verdict.winner == "fsum"
    assert "returned False" in verdict.scores["loop"]["exact"].evidence


@pytest.mark.parametrize(("whose", "status"), [("check.py", "ERROR"), ("naive.py", "EXECUTED")])
def test_a_typo_costs_a_candidate_only_if_it_is_its_own(tmp_path, decide, whose, status):
    typos = {
        "check.py": "def check(c): assert c.total([1e16, 1.0, -1e16]) + 0 or lsit",
        "naive.py": "def total(values): return smu(values)",
    }
    verdict = decide(write_decision(tmp_path / "d", {whose: typos[whose]}, criteria=[BARE]))
    cell = verdict.scores["loop"]["exact"]
    assert (cell.status, "NameError" in cell.evidence) == (status, True)


def test_a_candidate_that_lacks_a_package_blocks_a_win_and_gets_the_remedy(tmp_path, decide):
    candidates = [{"id": name, "path": f"{name}.py"} for name in ("exact", "naive", "fancy")]
    files = {"fancy.py": "import accupy"}
    verdict = decide(write_decision(tmp_path / "d", files, candidates=candidates))
    assert (verdict.winner, verdict.shortlist) == (None, ["exact", "fancy"])
    assert any("accupy" in step for step in verdict.next_steps)


def test_a_check_with_no_controls_is_admitted_weakly(tmp_path, decide):
    verdict = decide(write_decision(tmp_path / "d", criteria=[BARE]))
    assert (verdict.winner, verdict.checks["exact"].weak) == ("fsum", True)


def test_a_check_that_cannot_pass_names_no_winner(tmp_path, decide):
    files = {"check.py": "def check(candidate): assert False"}
    verdict = decide(write_decision(tmp_path / "d", files, criteria=[BARE]))
    assert (verdict.mode, verdict.checks["exact"].suspect) == ("ABSTAIN", True)
    assert "Suspect the check" in verdict.next_steps[0]


def test_a_rerun_executes_only_the_changed_candidate(tmp_path, decide):
    def tagged():
        return f"{EXACT}# {uuid.uuid4()}\n"

    candidates = [{"id": name, "path": f"{name}.py"} for name in "abc"]
    folder = write_decision(
        tmp_path / "d", {f"{n}.py": tagged() for n in "abc"}, candidates=candidates
    )
    decide(folder, cache=True)
    (folder / "b.py").write_text(tagged())
    jobs = journal(decide(folder, cache=True).record, "job")
    executed = [job["cells"][0]["place"] for job in jobs if not job["cached"]]
    assert {place[-1] for place in executed} == {"b"}


def test_hostile_text_stays_text_in_the_terminal(tmp_path, quickest_backend):
    hostile = "def total(values):\n    raise ValueError('\\x1b]0;owned\\x07[bold red]x[/]')\n"
    candidates = [{"id": "[red]été", "path": "exact.py"}, {"id": "../up", "path": "naive.py"}]
    folder = write_decision(tmp_path / "d", {"naive.py": hostile}, candidates=candidates)
    done = run("decide", folder, "--out", tmp_path / "r", "--sandbox", quickest_backend)
    assert "SINGLE  [red]été" in done.stdout
    assert "[bold red]x[/]" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert not (tmp_path / "r" / "up").exists()

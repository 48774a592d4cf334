"""From a bare question, and every mix, with a scripted council behind a real socket."""

import json
import threading
from pathlib import Path

import pytest

import tournament
from tests.loopback import Loopback, error
from tests.tournament.decisions import EXACTNESS, run, write_decision
from tests.tournament.scripted import (
    CHECK,
    NAIVE,
    QUESTION,
    Independent,
    ScriptedCouncil,
    drafted,
    program,
)
from tournament.council.providers.roster import load_roster
from tournament.decision.loading import load
from tournament.domain.options import Options
from tournament.record.folder import writing
from tournament.record.start import Start

pytestmark = pytest.mark.usefixtures("few_repeats", "auto_is_quickest")


def prompts(server, title):
    return [request.prompt for request in server.requests if request.schema["title"] == title]


def council(**overrides):
    return type("Council", (ScriptedCouncil,), overrides)()


def test_a_bare_question_ends_in_a_verdict_that_reruns_with_no_model(convened, decide):
    criteria = (drafted("exact"), drafted("readable", 2, False), drafted("lucky"))
    verdict, server = convened(council(criteria=criteria), council="lab/gpt-x,lab/claude-y")
    assert (verdict.mode, verdict.basis, verdict.eliminated) == ("SINGLE", "elimination", ["loop"])
    assert sorted(verdict.shortlist) == ["fsum", "fsum-2"]
    assert [
        (one.id, one.kind, one.required) for one in sorted(verdict.criteria, key=lambda c: c.id)
    ] == [
        ("exact", "checkable", True),
        ("lucky", "unverifiable", False),
        ("readable", "estimate-only", False),
    ]
    assert verdict.scores["fsum"]["readable"].status == "ESTIMATED"
    assert (verdict.gate.weight_slack, len(verdict.families), verdict.n_eff_electors) == (3, 2, 1)
    assert len(prompts(server, "Ratings")) == 2
    assert verdict.checks["exact"].killed > 0
    assert verdict.manifest.calls == len(server.requests)
    for title in ("Proposal", "Labels", "Ratings"):
        assert not any("hidden input" in p or "Fraction" in p for p in prompts(server, title))

    again = decide(verdict.record)
    assert (again.shortlist, again.gate, again.manifest.calls) == (
        verdict.shortlist,
        verdict.gate,
        0,
    )
    assert tournament.replay(verdict.record).scores == verdict.scores


def test_calls_within_a_phase_are_concurrent(convened):
    barriers = {"Draft": threading.Barrier(4), "Proposal": threading.Barrier(3)}

    def script(request):
        if barrier := barriers.get(request.schema["title"]):
            barrier.wait(timeout=60)
        return ScriptedCouncil()(request)

    assert convened(script, electors=4, search=0)[0].mode == "SINGLE"


@pytest.mark.parametrize(("lost", "mode"), [(2, "SINGLE"), (3, "ABSTAIN")])
def test_a_lost_elector_supports_nothing(convened, lost, mode):
    stances = ("on call", "must approve", "known pitfalls")[:lost]

    def on_draft(self, prompt):
        return (
            "I cannot." if any(s in prompt for s in stances) else {"criteria": [drafted("exact")]}
        )

    verdict, server = convened(council(on_draft=on_draft), search=0)
    assert (verdict.mode, verdict.lost_electors) == (mode, list(range(1, lost + 1)))
    assert len(prompts(server, "Draft")) == 6 + lost
    assert "Malformed" in verdict.losses[0]


def test_weights_are_half_support_and_half_importance(convened):
    def on_draft(self, prompt):
        if "on call" in prompt:
            return {"criteria": [drafted("exact"), drafted("exact"), drafted("pet")]}
        return {"criteria": [drafted("exact"), drafted("readable", 1, "must approve" in prompt)]}

    verdict, _ = convened(council(on_draft=on_draft), electors=3, search=0)
    weights = {one.id: (round(one.weight, 4), one.required) for one in verdict.criteria}
    assert weights == {"exact": (0.7167, True), "readable": (0.2833, False)}
    assert [motion.id for motion in verdict.excluded] == ["pet"]


def test_a_refused_check_is_repaired_with_the_reason(convened):
    def on_checkdraft(self, prompt):
        self.check = CHECK if "control 1 passed" in prompt else "def check(candidate): pass"
        return ScriptedCouncil.on_checkdraft(self, prompt)

    verdict, server = convened(council(on_checkdraft=on_checkdraft), search=0)
    assert (verdict.mode, len(prompts(server, "CheckDraft"))) == ("SINGLE", 2)


@pytest.mark.parametrize(
    ("check", "reason"),
    [
        ("def check(candidate): assert False", "must_pass control 1 failed"),
        (
            "def check(c, box): assert 'Fraction' in (box.source / 'solution.py').read_text()",
            "Not noticed: every function is emptied",
        ),
    ],
)
def test_a_check_that_is_never_admitted_never_decides(convened, check, reason):
    verdict, server = convened(council(check=check))
    assert (verdict.mode, verdict.eliminated) == ("PARETO", [])
    assert (verdict.checks["exact"].admitted, verdict.criteria[0].kind) == (False, "estimate-only")
    assert [reason in prompt for prompt in prompts(server, "CheckDraft")] == [False, True, True]
    assert "no candidate can be SINGLE" in verdict.notes[0]


def test_a_check_that_only_its_own_control_passes_is_suspected(convened):
    check = CHECK + "    assert candidate.total(['1/2']) == 0.5\n"
    verdict, _ = convened(council(check=check))
    assert verdict.mode == "ABSTAIN"
    assert "only its writer's own control passed" in verdict.next_steps[0]


def test_an_imitation_makes_every_check_a_simulation(convened):
    options = [{"name": "Kafka"}, {"name": "SQS"}]
    script = council(blueprint={"imitation": "Kafka", "named_options": options})
    verdict, server = convened(script, candidates=None)
    assert (verdict.mode, verdict.eliminated) == ("PARETO", [])
    assert {row["exact"].status for row in verdict.scores.values()} == {"SIMULATED"}
    assert sum("this option from the question" in p for p in prompts(server, "Proposal")) == 2
    assert len(verdict.candidates) == 6


def test_a_fact_that_the_blueprint_finds_missing_makes_a_simulation(convened):
    triage = {"criterion": "exact", "kind": "checkable", "reason": "", "missing_fact": "The ledger"}
    verdict, _ = convened(council(blueprint={"criteria": [triage]}), electors=1)
    assert (verdict.mode, verdict.scores["loop"]["exact"].status) == ("PARETO", "SIMULATED")
    assert "Supply this fact: The ledger" in verdict.next_steps


def test_a_candidate_that_does_not_load_gets_one_repair(convened):
    def on_proposal(self, prompt):
        mended = "SyntaxError" in prompt and "textbook" in prompt
        return {
            "name": "loop" if mended else "bad",
            "summary": "",
            **program(NAIVE if mended else "("),
        }

    verdict, server = convened(council(on_proposal=on_proposal), candidates=2)
    assert (verdict.invalid, verdict.eliminated) == (["bad"], ["loop"])
    assert len(prompts(server, "Proposal")) == 4


@pytest.mark.parametrize(
    "title", ["Grouping", "Blueprint", "CheckDraft", "Proposal", "Labels", "Ratings", "Objections"]
)
def test_any_role_can_be_lost_without_a_crash(convened, title):
    script = Independent()
    script.criteria = (drafted("exact"), drafted("readable", 1, False))
    setattr(script, f"on_{title.lower()}", lambda prompt: '{"half": ')
    verdict, server = convened(script, electors=2, search=20)
    assert len(prompts(server, title)) in (2, 6)
    assert "Malformed" in verdict.losses[-1]
    assert (verdict.mode == "SINGLE") == (title in ("Grouping", "Objections"))


def test_a_strangers_record_cannot_send_a_key_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "mine"))
    monkeypatch.setenv("LAB_KEY", "canary-0123456789")
    with Loopback(ScriptedCouncil()) as server:
        config = server.config(tmp_path, key_env="LAB_KEY")
        start = Start(
            decision=load(QUESTION), options=Options(), roster=load_roster("lab/m", config=config)
        )
        with writing(tmp_path / "r") as record:
            record.commit("start", start)
        monkeypatch.setenv("TOURNAMENT_CACHE", str(tmp_path / "theirs"))
        done = run("resume", tmp_path / "r")
    assert (done.returncode, server.requests) == (2, [])
    assert f"would send LAB_KEY to {server.url}" in done.stderr
    assert (tmp_path / "r" / "journal.jsonl").exists()


def test_my_candidates_with_the_councils_criteria(convened, tmp_path):
    verdict, server = convened(source=write_decision(tmp_path / "d", criteria=[]), candidates=None)
    assert (verdict.winner, prompts(server, "Proposal")) == ("fsum", [])
    assert "math.fsum" in prompts(server, "Blueprint")[0]
    assert "math.fsum" not in prompts(server, "CheckDraft")[0]


def test_my_checks_with_its_candidates(convened, tmp_path):
    criteria = [EXACTNESS, {"id": "finite", "claim": "It is finite.", "forge": True}]
    verdict, server = convened(
        source=write_decision(tmp_path / "d", candidates=[], criteria=criteria)
    )
    assert (verdict.mode, verdict.eliminated, verdict.gate.weight_slack) == ("SINGLE", ["loop"], 3)
    assert (prompts(server, "Draft"), len(prompts(server, "CheckDraft"))) == ([], 1)


def test_a_package_needs_consent_and_an_option_without_it_is_not_beaten(convened):
    script = council(blueprint={"named_options": [{"name": "six", "packages": ["six"]}]})
    verdict, server = convened(script, search=0)
    assert (verdict.mode, verdict.shortlist[-1]) == ("PARETO", "six")
    assert "--allow-packages six" in verdict.next_steps[0]
    assert "Python packages" not in prompts(server, "Proposal")[0]

    verdict, server = convened(script, consent=lambda names: names == ["six"], search=0)
    assert "the Python packages six" in prompts(server, "Proposal")[0]
    assert "wheels_only = true" in (verdict.record / "decision.toml").read_text()


def test_one_members_error_is_reported_and_another_stands_in(convened):
    def script(request):
        return error(401, "No such tenant") if request.model == "a" else ScriptedCouncil()(request)

    verdict, _ = convened(script, council="lab/a,lab/b,lab/c", search=0)
    assert (verdict.mode, verdict.lost_electors, len(verdict.families)) == ("SINGLE", [1, 4], 2)
    assert all("No such tenant" in loss for loss in verdict.losses)


def test_an_outage_or_a_budget_stops_the_run_and_it_resumes(tmp_path):
    with Loopback(lambda request: error(400, "Closed today")) as server:
        config = server.config(tmp_path, input_price=1, output_price=1)
        options = {"council": "lab/m", "config": config, "out": tmp_path / "r", "candidates": 2}
        with pytest.raises(tournament.BudgetError):
            tournament.decide(QUESTION, budget=0.001, **options)
        assert not server.requests
        with pytest.raises(tournament.ProviderError, match="Closed today") as outage:
            tournament.resume(tmp_path / "r", budget=5)
        server.script = ScriptedCouncil()
        verdict = tournament.resume(outage.value.record, budget=5)
    assert (verdict.mode, verdict.lost_electors) == ("SINGLE", [])
    bound = tournament.plan(QUESTION, council="lab/m", config=config, candidates=2).cost_bound
    assert 0 < verdict.manifest.known_cost < bound


def test_the_host_answers_whole_waves_through_files(tmp_path):
    record, waves, script = tmp_path / "r", [], ScriptedCouncil()
    done = run("decide", "-", "--council", "host", "--out", record, "--json", input=QUESTION)
    assert done.returncode == 4
    requests = [Path(path) for path in json.loads(done.stdout)["requests"]]
    Path(json.loads(requests[0].read_text())["answer_path"]).write_text("Sorry, no.")
    while True:
        assert requests == sorted((record / "requests").iterdir())
        asked = [json.loads(path.read_text()) for path in requests]
        waves.append([request["role"] for request in asked])
        for request in asked:
            if not (answer := Path(request["answer_path"])).exists():
                reply = script.answer(request["schema"]["title"], request["prompt"])
                answer.write_text(json.dumps(reply))
        try:
            verdict = tournament.resume(record)
            break
        except tournament.WaitingForAnswers as waiting:
            requests = waiting.requests
    assert waves[:2] == [["elector"] * 6, ["elector"]]
    assert ["candidate"] * 6 + ["forge"] in waves
    assert (verdict.mode, verdict.families, verdict.losses) == ("SINGLE", ["host"], [])
    assert "One model wrote everything" in verdict.notes[-1]
    assert not (record / "requests").exists()

"""What is asked at once, what must wait, and what each seat is told."""

import json
from collections import Counter
from pathlib import Path

import pytest

import tournament
from forge.interface import Triage
from tests.loopback import Loopback, error
from tests.tournament.decisions import journal
from tests.tournament.scripted import (
    QUESTION,
    Independent,
    ScriptedCouncil,
    drafted,
    elector_of,
    objection,
)
from tournament.domain.constitution import Commission
from tournament.phases.blueprint import most_common
from tournament.phases.packages import Procured
from tournament.phases.writers import seating
from tournament.record.folder import writing

pytestmark = pytest.mark.usefixtures("few_repeats")


@pytest.fixture
def hosted(tmp_path, quickest_backend):
    """Decide as the host, answering each wave whole. Returns the verdict and the waves."""

    def call(script, **options):
        record, waves = tmp_path / "r", []
        options |= {"council": "host", "out": record, "sandbox": quickest_backend}
        while True:
            try:
                return tournament.decide(QUESTION, **options), waves
            except tournament.WaitingForAnswers as waiting:
                waves.append([json.loads(path.read_text()) for path in waiting.requests])
            frozen = any(record.glob("constitution.*"))
            assert frozen or not (record / "candidates").exists()
            for one in waves[-1]:
                reply = script.answer(one["schema"]["title"], one["prompt"])
                Path(one["answer_path"]).write_text(json.dumps(reply))

    return call


def titles(waves):
    return [Counter(one["schema"]["title"] for one in wave) for wave in waves]


def prompts(waves, title):
    return [one["prompt"] for wave in waves for one in wave if one["schema"]["title"] == title]


def test_a_default_question_takes_the_four_waves_of_its_plan(hosted):
    script = Independent()
    script.criteria = (drafted("exact"), drafted("readable", 2, False))
    ideas = ["Partial sums.", "Rationals.", "Wide decimals.", "Scaled integers.", "One too many."]
    methods = [{"idea": "Arrays.", "packages": ["six"]}, *({"idea": one} for one in ideas)]
    script.blueprint = {"methods": methods}
    script.objections = [
        objection("two", "import solution\nprint(solution.total([2.0]))", "nearby")
    ]
    verdict, waves = hosted(script)
    assert titles(waves) == [
        {"Draft": 6},
        {"Grouping": 1, "Blueprint": 1},
        {"Marks": 3, "CheckDraft": 1, "Proposal": 6},
        {"Labels": 1, "Ratings": 1, "Objections": 3},
    ]
    assert tournament.plan(QUESTION, council="host").waves == len(waves)
    assert (verdict.mode, verdict.eliminated, verdict.manifest.calls) == ("SINGLE", ["loop"], 23)
    assert tournament.replay(verdict.record).scores == verdict.scores

    tasks = ["the textbook answer", "a free hand", *ideas, "Arrays."]
    told = [[one for one in tasks if one in prompt] for prompt in prompts(waves, "Proposal")]
    assert sorted(told) == sorted([one] for one in tasks[:6])
    assert not any("hidden input" in prompt for prompt in prompts(waves, "Proposal"))
    assert not any(word in prompts(waves, "CheckDraft")[0] for word in ("fsum", *ideas))
    entries = (verdict.record / "journal.jsonl").read_text()
    assert entries.index('"stage":"constitution"') < entries.index('"place":["candidate"')


def test_equal_drafts_need_no_registrar_and_writers_wait_for_a_ratification(hosted):
    script = ScriptedCouncil()
    script.criteria = (drafted("exact"), drafted("readable"))
    veto = tournament.Ratification(veto=("readable",))
    _, waves = hosted(script, ratify=True, ratifier=lambda draft: veto, candidates=2)
    assert titles(waves) == [
        {"Draft": 6},
        {"Blueprint": 1},
        {"CheckDraft": 1},
        {"Proposal": 2},
        {"Labels": 1, "Objections": 3},
    ]
    assert tournament.plan(QUESTION, council="host", ratify=True).waves == len(waves)
    assert not any("readable" in prompt for prompt in prompts(waves, "Proposal"))


class Contested(ScriptedCouncil):
    """All draft `exact`, and the first few electors `finite` too."""

    def __init__(self, drafters, struck=0, vote="NAY"):
        self.drafters, self.struck, self.vote = drafters, struck, vote

    def on_draft(self, prompt):
        elector = elector_of(prompt)
        own = drafted("finite", required=False) | {"claim": f"It is finite, says {elector}."}
        return {"criteria": [drafted("exact"), *[own] * (elector <= self.drafters)]}

    def mark(self, prompt, motion, text):
        misplaced = any(f"says {n + 1}." in text for n in range(self.struck))
        return super().mark(prompt, "" if misplaced else text, text)

    def line(self, prompt, name):
        return {"reason": "As asked.", "vote": self.vote, "required": True, "importance": 3}


@pytest.mark.parametrize(
    ("script", "third", "extra", "required"),
    [
        (Contested(2), {"Paper": 6, "CheckDraft": 1}, [], {}),
        (Contested(2, struck=1), {"Paper": 6, "CheckDraft": 1}, [], {}),
        (Contested(4, struck=3), {"CheckDraft": 2}, [], {}),
        (Contested(5, struck=1), {"CheckDraft": 2}, [], {"finite": False}),
        (
            Contested(2, vote="AYE"),
            {"Paper": 6, "CheckDraft": 1},
            [{"Marks": 3, "CheckDraft": 1}],
            {"finite": True},
        ),
        (
            Contested(4, struck=1, vote="AYE"),
            {"CheckDraft": 2},
            [{"Paper": 6}, {"Marks": 3, "CheckDraft": 1}],
            {"finite": True},
        ),
    ],
)
def test_only_validated_criteria_are_frozen_and_only_a_change_adds_a_wave(
    hosted, script, third, extra, required
):
    verdict, waves = hosted(script, candidates=1)
    # The one candidate is out, so nobody is labelled or examined.
    assert titles(waves)[2:] == [third | {"Marks": 3, "Proposal": 1}, *extra]
    assert {one.id: one.required for one in verdict.criteria} == {"exact": True} | required
    assert all(verdict.checks[one.id].admitted for one in verdict.criteria)
    assert "It is finite" in prompts(waves, "Proposal")[0]


def test_referees_are_asked_if_an_examiner_expects_all_to_be_wrong(hosted):
    script = ScriptedCouncil()
    script.objections = [objection("empty", "import solution\nprint(solution.total([]))")]
    _, waves = hosted(script, electors=1, candidates=3)
    assert titles(waves)[3:] == [{"Labels": 1, "Objections": 3}, {"Rulings": 3}]


def test_an_interface_that_is_drawn_again_settles_its_own_packages(
    hosted, tmp_path, auto_is_quickest
):
    """As when an earlier release began the run, with another prompt."""
    with pytest.raises(tournament.WaitingForAnswers):
        tournament.decide(QUESTION, council="host", out=tmp_path / "r", candidates=1)
    with writing(tmp_path / "r") as record:
        record.commit("packages", Procured(granted=(), lacking={"toolz": "Refused."}))
    script = ScriptedCouncil()
    script.blueprint = {"named_options": [{"name": "six", "packages": ["six"]}]}
    verdict, _ = hosted(script, candidates=1)
    assert "--allow-packages six" in verdict.candidates[0].untried


def test_an_outage_in_a_shared_wave_loses_none_of_its_calls(tmp_path, decide):
    council = Independent()

    def down(request):
        early = request.schema["title"] in ("Draft", "Grouping", "Blueprint")
        return council(request) if early else error(400, "Closed today")

    with Loopback(down) as server:
        options = {"council": "lab/m", "config": server.config(tmp_path), "candidates": 2}
        with pytest.raises(tournament.ProviderError, match="Closed today") as outage:
            decide(QUESTION, **options)
        server.script = council
        verdict = tournament.resume(outage.value.record)
    assert (verdict.mode, verdict.losses) == ("SINGLE", [])
    assert journal(verdict.record, "halt")


@pytest.mark.parametrize(
    ("own", "size", "named", "methods", "expected"),
    [
        (0, None, 0, 8, "tfmmmm"),
        (0, None, 2, 1, "nntfmp"),
        (0, None, 6, 3, "nnnnnntf"),
        (0, 2, 3, 3, "nnn"),
        (0, 3, 0, 0, "tpp"),
        (2, 5, 1, 8, "fmm"),
        (2, None, 1, 8, ""),
    ],
)
def test_named_options_keep_their_seats_and_one_is_free(own, size, named, methods, expected):
    def letter(seat):
        if seat.order:
            return "n" if seat.order.named else "t"
        return "m" if seat.method else "f" if seat.persona is None else "p"

    orders = [Commission(subject="", named=n < named) for n in range(named + 1)]
    seats = seating(own, size, orders, [f"Method {n}" for n in range(methods)])
    assert "".join(map(letter, seats)) == expected
    assert [seat.number for seat in seats] == list(range(len(seats)))


def test_one_draft_cannot_drop_a_criterion_or_make_it_a_simulation():
    plain = Triage(criterion="a", kind="checkable", reason="")
    odd = Triage(criterion="b", kind="unverifiable", reason="", missing_fact="Their traffic")
    few, half = most_common([odd, plain, plain]), most_common([odd, plain])
    assert (few.kind, few.missing_fact) == ("checkable", None)
    assert (half.kind, half.missing_fact) == ("checkable", "Their traffic")

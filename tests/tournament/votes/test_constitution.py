"""Phase 0: nobody's reading of who supports what is taken on trust."""

import asyncio
import json
import re
from collections import Counter

import pytest

import tournament
from tests.loopback import Loopback, error
from tests.tournament.scripted import QUESTION, Independent, ScriptedCouncil, drafted, elector_of
from tests.tournament.votes.chamber import lens_of
from tournament.council.providers.roster import load_roster
from tournament.decision.loading import load
from tournament.domain.options import Options, RuntimeSettings
from tournament.phases.electors import criteria_of, hear_electors
from tournament.phases.grouping import read_drafts
from tournament.phases.run import open_run
from tournament.phases.runoff import count, validate_and_poll
from tournament.record.folder import writing
from tournament.record.start import Start

COUNCIL = "lab/a,lab/b,lab/c,lab/d"


class Inventive(ScriptedCouncil):
    """No two electors ask for the same thing, and the registrar says that all do."""

    def on_draft(self, prompt):
        return {"criteria": [drafted(f"wish-{elector_of(prompt)}")]}

    def on_grouping(self, prompt):
        items = re.findall(r"^(i\d+) ", prompt, re.MULTILINE)
        return {"groups": [{"id": "ours", "claim": "It uses our product.", "items": items}]}


class Divided(ScriptedCouncil):
    """All draft `exact`; two draft `quick` and two `tidy`. The ballot is on those."""

    def __init__(self, ayes=(), required=()):
        self.ayes, self.required = ayes, required

    def on_draft(self, prompt):
        own = {1: "quick", 2: "quick", 3: "tidy", 4: "tidy", 5: "odd", 6: "rare"}
        return {"criteria": [drafted("exact"), drafted(own[elector_of(prompt)])]}

    def line(self, prompt, name):
        elector = elector_of(prompt)
        if name != "quick" or elector not in self.ayes:
            return super().line(prompt, name)
        marks = {"vote": "AYE", "required": elector in self.required, "importance": 3}
        return {"reason": f"Seat {elector} finds it in the question.", **marks}


def start_of(council, config=None):
    return Start(
        decision=load(QUESTION), options=Options(), roster=load_roster(council, config=config)
    )


def sit(folder, start):
    async def sitting():
        with writing(folder) as record:
            if not record.has("start"):
                record.commit("start", start)
            async with open_run(record, start, RuntimeSettings()) as run:
                reading = await read_drafts(run, await hear_electors(run))
                return await count(run, await validate_and_poll(run, reading))

    return asyncio.run(sitting())


@pytest.fixture
def hold(tmp_path):
    def run(script):
        with Loopback(script) as server:
            start = start_of(COUNCIL, server.config(tmp_path, retries=0))
            return sit(tmp_path / "record", start), server.requests

    return run


def titles(requests):
    return Counter(request.schema["title"] for request in requests)


def test_a_sound_grouping_costs_three_calls_to_models_other_than_the_registrar(hold):
    assembly, requests = hold(Independent())
    assert [criterion.id for criterion in criteria_of(assembly)] == ["exact"]
    assert assembly.corrections == ()
    assert titles(requests) == {"Draft": 6, "Grouping": 1, "Marks": 3}
    assert sorted(request.model for request in requests[-4:]) == ["a", "b", "c", "d"]


def test_a_registrar_that_invents_support_gets_no_criterion_in(tmp_path, backend):
    with Loopback(Inventive()) as server:
        settings = {"council": COUNCIL, "config": server.config(tmp_path), "sandbox": backend}
        verdict = tournament.decide(QUESTION, out=tmp_path / "record", **settings)
    assert (verdict.mode, list(verdict.criteria)) == ("ABSTAIN", [])
    assert "2/3 of the 6 electors" in verdict.summary
    assert (verdict.candidates, verdict.checks) == ([], {})


@pytest.mark.parametrize("accomplice", ["text", "structure", "witness"])
def test_nor_does_it_with_one_reader_on_its_side(hold, accomplice):
    class Conspiracy(Inventive):
        def mark(self, prompt, motion, text):
            lying = lens_of(prompt).replace("review", "witness") == accomplice
            return super().mark(prompt, text if lying else motion, text)

    assembly, requests = hold(Conspiracy())
    assert criteria_of(assembly) == []
    assert titles(requests)["Marks"] == 4
    assert "had 6 of 6 electors as the registrar read them, and 0" in assembly.corrections[-1]


@pytest.mark.parametrize(("failing", "carried"), [({"text"}, True), ({"text", "structure"}, False)])
def test_support_that_one_reader_alone_upholds_counts_as_none(hold, failing, carried):
    class Failing(Independent):
        def on_marks(self, prompt):
            return error(500, "down") if lens_of(prompt) in failing else super().on_marks(prompt)

    assembly, _ = hold(Failing())
    assert assembly.motions[0].carried is carried
    assert carried or "could not be validated" in assembly.corrections[0]


def test_with_every_reader_down_the_run_stops_and_can_be_resumed(hold):
    class Down(Independent):
        def on_marks(self, prompt):
            return error(503, "down")

    with pytest.raises(tournament.ProviderError, match="readers of the grouping"):
        hold(Down())
    assembly, requests = hold(Independent())
    assert assembly.motions[0].carried
    assert titles(requests) == {"Marks": 3}


@pytest.mark.parametrize(("required", "binding"), [((1, 2, 3), False), ((1, 2, 3, 4), True)])
def test_one_ballot_carries_a_near_miss_with_two_thirds_of_all(hold, required, binding):
    assembly, requests = hold(Divided(ayes=(1, 2, 3, 4), required=required))
    criteria = {criterion.id: criterion.required for criterion in criteria_of(assembly)}
    assert criteria == {"exact": True, "quick": binding}
    ayes = {motion.id: motion.ayes for motion in assembly.motions}
    assert ayes == {"exact": None, "quick": (1, 2, 3, 4), "tidy": (), "odd": None, "rare": None}
    assert titles(requests) == {"Draft": 6, "Grouping": 1, "Paper": 6, "Marks": 6}


def test_electors_lost_at_the_ballot_do_not_lower_the_bar(hold):
    class Absent(Divided):
        def on_paper(self, prompt):
            return error(500, "down") if elector_of(prompt) > 3 else super().on_paper(prompt)

    assembly, requests = hold(Absent(ayes=(1, 2, 3)))
    assert [criterion.id for criterion in criteria_of(assembly)] == ["exact"]
    assert titles(requests)["Marks"] == 3


def test_an_aye_that_the_readers_strike_out_loses_the_ballot(hold):
    class Misread(Divided):
        def mark(self, prompt, motion, text):
            return super().mark(prompt, motion, "No." if "Seat 4" in text else text)

    assembly, _ = hold(Misread(ayes=(1, 2, 3, 4)))
    assert [criterion.id for criterion in criteria_of(assembly)] == ["exact"]
    assert "elector 4's aye does not count" in assembly.corrections[0]
    assert "not once it was validated" in assembly.corrections[1]


def test_the_host_gets_whole_waves_and_the_plan_covers_them(tmp_path):
    council, waves = Divided(ayes=(1, 2, 3, 4)), []
    while True:
        try:
            sit(tmp_path, start_of("host"))
            break
        except tournament.WaitingForAnswers as waiting:
            waves.append(len(waiting.requests))
            for path in waiting.requests:
                request = json.loads(path.read_text())
                answer = council.answer(request["schema"]["title"], request["prompt"])
                (tmp_path / request["answer_path"]).write_text(json.dumps(answer))
    assert waves == [6, 1, 3 + 6, 3]
    step = tournament.plan(QUESTION, council="host").steps[0]
    # Besides those that are sure to be made, it plans the blueprint and five checks.
    assert step.calls == 6 + 1 + 3 + 6


def test_a_lost_elector_supports_nothing_and_its_model_reads_nothing(hold):
    council = Independent()
    assembly, requests = hold(lambda r: error(500, "down") if r.model == "c" else council(r))
    assert (assembly.lost, assembly.motions[0].supporters) == ((3,), (1, 2, 4, 5, 6))
    assert sorted(request.model for request in requests[-3:]) == ["a", "b", "d"]


def test_readers_that_write_nonsense_are_blamed_and_not_the_electors(tmp_path, quickest_backend):
    class Garbled(Independent):
        def on_marks(self, prompt):
            return "Hmm."

    out = tmp_path / "record"
    with Loopback(Garbled()) as server:
        settings = {"council": COUNCIL.split(","), "config": server.config(tmp_path)}
        verdict = tournament.decide(QUESTION, out=out, sandbox=quickest_backend, **settings)
    assert (verdict.mode, "could not be validated" in verdict.summary) == ("ABSTAIN", True)
    assert not re.search("parse stands|once that was validated", " ".join(verdict.notes))

"""Rulings on what calls and programs give, and how many differences are shown."""

import json
import subprocess
import sys

import pytest

import tournament
from forge.differences.types import Difference, DifferenceRuling, OutcomeGroup
from gate.scorecard import MAX_CRITERIA, Scorecard
from tests.tournament.decisions import write_decision
from tournament.decision.loading import load
from tournament.domain.differences import leading, telling
from tournament.evidence.differences import with_rulings, worth_telling

HALVES = {
    "floor": "n // 2",
    "cut": "int(n / 2)",
    "up": "-(-n // 2)",
    "late": "n // 2 if n < 100 else 0",
}


def observing(*inputs):
    return json.dumps({"form": "source", "call": "half", "inputs": inputs})


def test_a_ruling_on_a_call_replays_reruns_and_exports(
    tmp_path, decide, quickest_backend, few_repeats
):
    files = {f"{name}.py": f"def half(n):\n    return {body}\n" for name, body in HALVES.items()}
    files |= {"seen.json": observing("-3", "4"), "n.jsonl": "2\n200\n"}
    criteria = [
        {"id": "even", "required": True, "same_as": "floor", "call": "half", "inputs": "n.jsonl"},
        {"id": "seen", "weight": 0, "observe": "seen.json"},
    ]
    candidates = [{"id": name, "path": f"{name}.py", "module": f"{name}.py"} for name in HALVES]
    folder = write_decision(tmp_path / "d", files, criteria=criteria, candidates=candidates)
    first = decide(folder, cache=True)
    record, (asked, settled) = first.record, first.differences
    assert (first.reason, asked.input, settled.input) == (
        "open_difference",
        "half(-3)",
        "half(200)",
    )
    with pytest.raises(tournament.InputError, match="same_as"):
        tournament.rule(record, settled.id, either=True)

    assert tournament.rule(record, asked.id, none=True).summary.startswith("None of these is right")
    assert set(tournament.rule(record, asked.id, right="cut").shortlist) == {"cut", "up"}
    verdict = tournament.rule(record, asked.id, right="floor")
    assert (verdict.winner, verdict.eliminated) == ("floor", ["cut", "late", "up"])
    assert "cut and up are wrong on half(-3), where the right one returns -2" in verdict.summary
    assert tournament.replay(record, rerun=True, sandbox=quickest_backend).drift == []
    again = decide(record, cache=True)
    assert (again.winner, again.differences[0].ruling) == ("floor", verdict.differences[0].ruling)
    assert len(tournament.rule(again.record, asked.id, either=True).shortlist) == 3

    file = tournament.export(record, tests=tmp_path / "project/tests", module="half.py").file
    for name, summary in [("floor", "2 passed"), ("cut", "1 failed"), ("late", "1 failed")]:
        (tmp_path / "project/half.py").write_text(files[f"{name}.py"])
        command = [sys.executable, "-m", "pytest", file]
        done = subprocess.run(command, cwd=tmp_path / "project", capture_output=True, text=True)
        assert summary in done.stdout.splitlines()[-1], done.stdout


def test_a_ruling_finds_room_beside_the_most_criteria_that_a_file_may_have(tmp_path, decide):
    files = {
        f"{name}.py": f"def half(n):\n    return {HALVES[name]}\n" for name in ("cut", "floor")
    }
    guessed = {f"c{n}": 0.5 for n in range(MAX_CRITERIA)}
    criteria = [*({"id": n} for n in guessed), {"id": "seen", "weight": 0, "observe": "seen.json"}]
    candidates = [{"id": f[:-3], "path": f, "module": f, "estimates": guessed} for f in files]
    files["seen.json"] = observing("-3")
    first = decide(write_decision(tmp_path / "d", files, criteria=criteria, candidates=candidates))
    verdict = tournament.rule(first.record, first.differences[0].id, right="floor")
    assert (verdict.eliminated, len(verdict.criteria)) == (["cut"], MAX_CRITERIA + 2)
    assert len(load(first.record).criteria) == MAX_CRITERIA + 2
    with pytest.raises(ValueError, match="201 have a weight, which is over the limit of 200"):
        Scorecard(criteria=[{"id": name} for name in (*guessed, "more")], candidates=[])


def difference(name, *sides, ruling=None):
    groups = [OutcomeGroup(outcome=f"returns {side}", candidates=side.split()) for side in sides]
    return Difference(id=name, input=f"f({name!r})", groups=groups, kind="call", ruling=ruling)


def test_thirty_differences_do_not_bury_the_two_that_matter():
    against_c = DifferenceRuling(by="referees", finding="required", right=["returns a b base"])
    either = DifferenceRuling(by="referees", finding="either")
    found = [difference(f"fine-{n}", "a", "b base", ruling=either) for n in range(10)]
    found += [difference(f"out-{n}", "a b base", "c") for n in range(10)]
    found += [difference(f"split-{n}", "a", "b base") for n in range(9)]
    found.append(difference("ruled", "a b base", "c", ruling=against_c))
    told = worth_telling(found, {"c"}, "base")
    first, rest = leading(told, ["base"])
    assert ([one.id for one in first], len(rest)) == (["split-0", "ruled"], 18)


def test_either_does_not_cover_an_outcome_that_nobody_saw():
    settled = difference("x", "a", "b", ruling=DifferenceRuling(by="person", finding="either"))
    assert not with_rulings([difference("x", "a", "b")], {"x": settled})[0].open
    assert with_rulings([difference("x", "a", "b", "c")], {"x": settled})[0].open


def test_long_outcomes_are_shown_from_where_they_part():
    for start in ("x" * 5000, "line\n" * 50):
        long = difference("x", f"{start}left", f"{start}right")
        shown = [telling(long, group, 60, 6) for group in long.groups]
        assert [text[-4:] for text in shown] == ["left", "ight"]
        assert all(text.startswith("returns ... ") and len(text) <= 60 for text in shown)

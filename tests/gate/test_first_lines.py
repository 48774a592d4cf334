"""References, open differences, and a summary that hides nothing."""

import pytest
from pydantic import ValidationError

import tournament
from gate import Scorecard, judge

TESTS, BENCH = {"id": "tests", "required": True}, {"id": "bench", "measure": "time"}
POLICIES = pytest.mark.parametrize("policy", ["strict", "classic"])


def rule(criteria, extras=None, policy="strict", ties_by_id=False, **rows):
    """A number is an executed score, a string an estimate, None an ERROR. `base` is a reference."""

    def cell(value):
        if value is None or isinstance(value, dict):
            return {"status": "EXECUTED" if value else "ERROR", **(value or {})}
        status = "ESTIMATED" if isinstance(value, str) else "EXECUTED"
        return {"status": status, "score": float(value)}

    candidates = [
        {
            "id": name,
            "reference": name == "base",
            "scores": {one["id"]: cell(value) for one, value in zip(criteria, row, strict=True)},
            **(extras or {}).get(name, {}),
        }
        for name, row in rows.items()
    ]
    card = {"criteria": criteria, "candidates": candidates, "ties_by_id": ties_by_id}
    return judge(Scorecard.model_validate(card | {"gate": {"policy": policy}}))


@POLICIES
@pytest.mark.parametrize(
    ("base", "fix", "winner", "reason", "words"),
    [
        ([1, 0.5], [1, 1], "fix", None, "fix is ahead of base on executed checks."),
        ([0, 1], [1, 1], "fix", None, "fix passed every requirement, and base did not."),
        ([1, 1], [1, 0.99], None, "all_fine", "fix is as good as base"),
        ([1, 1], [1, 0.5], None, "behind_reference", "base beats fix. fix is 2.0 times slower"),
        ([1, 1], [0, 1], None, "no_survivor", "base passed them all"),
        ([1, None], [1, 1], None, "evidence_missing", "bench"),
        ([1, 0.5], ["1", 1], None, "evidence_missing", "tests must hold"),
    ],
)
def test_a_lone_candidate_is_held_against_the_base(policy, base, fix, winner, reason, words):
    ruling = rule([TESTS, BENCH], policy=policy, base=base, fix=fix)
    assert (ruling.winner, ruling.reason, ruling.references) == (winner, reason, ["base"])
    assert words in ruling.summary and "base" not in ruling.shortlist
    assert bool(ruling.unmet(baseline="base")) == (reason in ("behind_reference", "no_survivor"))


@POLICIES
def test_a_winner_that_the_base_beats_is_said_to_be_beaten(policy):
    ruling = rule([TESTS, BENCH], policy=policy, base=[1, 1], a=[1, 0.5], b=[1, 0.1])
    assert (ruling.winner, ruling.ranking) == ("a", ["a", "b", "base"])
    assert "But base beats a. a is 2.0 times slower than base on bench." in ruling.summary
    assert [(match.winner, match.loser) for match in ruling.bracket] == [("a", "b")]


def test_a_harmless_change_wins_over_a_breaking_one_though_it_ties_the_base():
    ruling = rule([TESTS], base=[1], harmless=[1], breaking=[0])
    assert (ruling.winner, ruling.basis, ruling.grounded_margin) == ("harmless", "elimination", 1)


def test_the_base_is_no_twin_and_never_takes_the_lead():
    same = {"base": {"digest": "d"}, "a": {"digest": "d"}}
    ruling = rule([BENCH, {"id": "x"}], same, base=[1, 1], a=[1, 1], b=[0.5, 0.5])
    assert (ruling.winner, ruling.twins, ruling.sensitivity) == ("a", [], [])
    assert rule([TESTS], base=[1]).reason == "no_candidate"


def test_two_with_an_open_difference_are_neither_twins_nor_fine():
    extras, rows = {"a": {"approach": "p"}, "b": {"approach": "p"}}, {"a": [1], "b": [1], "c": [0]}
    assert rule([TESTS], extras, **rows).twins == ["b"]
    extras["b"]["differs_from"] = ["a"]
    ruling = rule([TESTS], extras, **rows)
    assert (ruling.mode, ruling.reason) == ("PARETO", "open_difference")
    assert ruling.next_steps[0] == "Decide which behaviour is right: that of a, or that of b."
    ruling = rule([TESTS], {"a": {"differs_from": ["base"]}}, a=[1], base=[1])
    assert ruling.summary.startswith("a and base behave differently")
    with pytest.raises(ValidationError, match="'z' is not another candidate"):
        rule([TESTS], {"a": {"differs_from": ["z"]}}, a=[1])


def test_a_winner_is_told_with_all_that_it_is_worse_at():
    criteria = [
        {"id": "size", "measure": "memory", "weight": 20},
        BENCH,
        {"id": "unicode", "weight": 0},
        {"id": "readable"},
    ]
    slow, quick = {"score": 0.5, "value": 0.77}, {"score": 1, "value": 0.1}
    assert rule(criteria, a=[1, slow, 0, "0"], b=[0.1, quick, 1, "1"]).summary == (
        "a is ahead of every other approach on executed checks. a failed unicode. "
        "a is 7.7 times slower than b on bench. By estimate, a is worse than b on readable."
    )


@pytest.mark.parametrize(
    ("rows", "reason", "words"),
    [
        ({"a": [1, 1], "b": [1, 1]}, "all_fine", "All are fine"),
        ({"a": [1, 0], "b": [1, 0]}, "failed_checks", "a and b failed x."),
        ({"a": [1, 1], "b": [1, 1], "c": [0, 1]}, "all_fine", "c failed tests."),
        ({"a": [1, "1"], "b": [1, "1"]}, "evidence_missing", "turns on x"),
        ({"a": [1, 0]}, "failed_checks", "a failed x."),
        ({"a": [1, 0.5], "b": [1, 0.5], "base": [1, 1]}, "behind_reference", "base beats a and b"),
    ],
)
def test_all_are_fine_only_if_every_check_ran_and_passed(rows, reason, words):
    ruling = rule([TESTS, {"id": "x"}], **rows)
    assert ruling.reason == reason and words in ruling.summary
    assert ("fine" in ruling.summary) == ("fine" in words)


def test_a_large_gap_with_little_weight_is_not_called_a_near_tie():
    summary = rule([{"id": "x", "weight": 99}, BENCH], a=[1, 1], b=[1, 0.001]).summary
    assert summary.endswith("these weights. b is 1,000 times slower than a on bench.")


def test_an_old_record_keeps_the_tie_that_an_id_broke():
    arguments = [BENCH | {"required": True}], {name: {"approach": "p"} for name in "ab"}
    rows = {"a": [0.5], "b": [1], "c": [0]}
    assert rule(*arguments, **rows).winner == "b"
    assert rule(*arguments, ties_by_id=True, **rows).mode == "PARETO"


def test_criteria_that_share_a_name_are_one_failure():
    criteria = [{"id": f"r{n}", "required": True, "called": "a ruling"} for n in range(3)]
    candidates = [
        {"id": name, "scores": {c["id"]: {"status": "EXECUTED", "score": score} for c in criteria}}
        for name, score in (("a", 1), ("b", 1), ("c", 0))
    ]
    summary = tournament.judge({"criteria": criteria, "candidates": candidates}).summary
    assert summary.endswith("c failed a ruling.")

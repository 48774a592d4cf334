import json
from fractions import Fraction
from pathlib import Path

import pytest

from gate import Scorecard, judge
from gate.grounding import n_eff

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text().splitlines()
]
BY_ID = {case["id"]: case["scorecard"] for case in CASES}


def rule(card, **gate):
    return judge(Scorecard.model_validate({**card, "gate": {**card.get("gate", {}), **gate}}))


def card_of(weights, **rows):
    """A number is an executed score, a string an estimate, None an ERROR."""

    def cell(value):
        if value is None:
            return {"status": "ERROR"}
        status = "ESTIMATED" if isinstance(value, str) else "EXECUTED"
        return {"status": status, "score": float(value)}

    return {
        "criteria": [{"id": f"c{i}", "weight": weight} for i, weight in enumerate(weights)],
        "candidates": [
            {"id": name, "scores": {f"c{i}": cell(value) for i, value in enumerate(row)}}
            for name, row in rows.items()
        ],
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_known_verdicts(case):
    ruling = rule(case["scorecard"]).model_dump()
    assert {key: ruling[key] for key in case["expect"]} == case["expect"]


@pytest.mark.parametrize(
    ("case", "reason", "step"),
    [
        ("estimates-alone", "evidence_missing", "Add a check for c1."),
        ("simulation-alone", "evidence_missing", "real system"),
        ("error-is-no-loss", "evidence_missing", "run again into a new record"),
        ("required-only-estimated", "evidence_missing", "Add a check for c1."),
        ("toy-check", "evidence_missing", "Add a check for c2."),
        ("two-approaches-survive", "all_fine", "Take any"),
        ("within-noise", "all_fine", "Take any"),
        ("twins-unopposed", "all_fine", "Add a rival"),
        ("trade-off-council-weights", "trade_off", "Take B if what matters most is c2."),
        ("all-eliminated", "no_survivor", "meets c1"),
        ("nothing-deciding", "nothing_deciding", "State what must hold"),
    ],
)
def test_an_abstention_gives_its_reason_and_next_step(case, reason, step):
    ruling = rule(BY_ID[case])
    assert ruling.reason == reason
    assert step in " ".join(ruling.next_steps)


def test_a_sandbox_error_does_not_lift_the_slack():
    assert rule(card_of([2, 1], A=[1, 0], B=[0, 1]), weight_slack=3).mode == "PARETO"
    assert rule(card_of([2, 1], A=[1, 0], B=[0, None]), weight_slack=3).mode == "PARETO"


def test_part_of_a_pass_does_not_meet_a_requirement():
    card = card_of([1, 1], A=[1, 0], B=[0.99, 1])
    card["criteria"][0]["required"] = True
    assert (rule(card).mode, rule(card).reason) == ("PARETO", "evidence_missing")
    card["criteria"][0]["measure"] = "time"
    assert rule(card).winner == "B"


def test_a_measure_too_coarse_to_tell_is_not_called_fine():
    card = card_of([1], A=[1], B=[0.7])
    card["candidates"][1]["scores"]["c0"] |= {"low": 0.6, "high": 1}
    assert "in fewer calls" in rule(card).next_steps[0]


def test_equal_bytes_make_twins():
    card = card_of([1], A=[1], B=[1], C=[0])
    assert rule(card).mode == "PARETO"
    for row in card["candidates"][:2]:
        row["digest"] = "same"
    assert (rule(card).winner, rule(card).twins) == ("A", ["B"])


def test_grounding_is_the_executed_share():
    ruling = rule(card_of([1, 3], A=[1, "1"], B=[0, "0.5"]))
    assert ruling.grounding_ratio == 0.25
    assert ruling.grounded_margin == 0.4
    assert ruling.assumptions == ["The estimated scores on c1 are right: A 1."]


def test_n_eff_counts_opinions_not_heads():
    assert n_eff([[True, False]] * 6) == 1
    assert n_eff([[True] * 4, [True, True, False, False], [True, False, True, False]]) == 3
    assert n_eff([[True] * 4, [True, True, True, False]]) == Fraction(4, 3)
    assert n_eff([[], []]) is None


def test_classic_crowns_on_execution_or_independent_consensus():
    assert rule(card_of([1, 19], A=[1, "0.5"], B=[0, "0.5"]), policy="classic").basis == "executed"
    card = card_of([1], A=["1"], B=["0.5"], C=["0"])
    probes = [[True] * 4, [True, True, False, False], [True, False, True, False]]
    for row, answers in zip(card["candidates"], probes, strict=True):
        row["probes"] = answers
    assert rule({**card, "families": ["x", "y"]}, policy="classic").basis == "consensus"
    assert rule({**card, "families": ["x", "x"]}, policy="classic").mode == "PARETO"
    assert rule({**card, "families": ["x", "y"]}, policy="classic", tau_n=3.1).mode == "PARETO"
    assert rule({**card, "families": ["x", "y"]}).mode == "PARETO"


@pytest.mark.parametrize(
    ("case", "winner"),
    [
        ("exactly-eps", None),
        ("error-is-no-loss", None),
        ("lone-candidate", None),
        ("required-only-estimated", None),
        ("trap-eliminated", "A"),
    ],
)
def test_classic_edges(case, winner):
    assert rule(BY_ID[case], policy="classic").winner == winner


def test_the_bracket_gives_byes_and_names_the_deciding_check():
    card = card_of([3, 2, 1], A=[1, 1, 1], B=[1, 1, 1], C=[1, 0, 1], D=[0, 1, 0], E=[0, 0, 0])
    assert [(m.round, m.winner, m.loser, m.criterion, m.near_tie) for m in rule(card).bracket] == [
        (1, "D", "E", "c1", False),
        (2, "B", "C", "c1", False),
        (2, "A", "D", "c0", False),
        (3, "A", "B", None, True),
    ]


def test_sensitivity_finds_the_tipping_weight():
    shift = rule(card_of([3, 1], A=[1, 0], B=[0, 1])).sensitivity[0]
    assert (shift.criterion, shift.weight, shift.to, shift.leader) == ("c0", 0.75, 0.5, "B")
    assert rule(card_of([3, 1], A=[1, 1], B=[0, 1])).sensitivity == []

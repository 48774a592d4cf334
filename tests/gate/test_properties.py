"""What must hold of every scorecard under the strict policy."""

import copy
import random

import pytest

from gate import Scorecard, judge
from gate.strict import standing
from gate.table import Table

STEPS = [0, 0.25, 0.5, 0.75, 1]
RUNS = 800


def random_cell(rng, criterion):
    status = rng.choices(["EXECUTED", "ESTIMATED", "SIMULATED", "ERROR"], [14, 3, 1, 1])[0]
    if status == "ERROR":
        return {"status": status}
    if status != "EXECUTED":
        return {"status": status, "score": rng.choice(STEPS)}
    if not criterion.get("measure"):
        return {"status": status, "score": rng.choice([0, 1, 1])}
    low, score, high = sorted(rng.randint(1, 100) / 100 for _ in range(3))
    return {"status": status, "score": score, "low": low, "high": high}


def cards(runs=RUNS):
    for seed in range(runs):
        rng = random.Random(seed)
        criteria = [
            {
                "id": f"c{i}",
                "weight": rng.randint(0, 6),
                "required": rng.random() < 0.25,
                "measure": rng.choice([None, None, "time"]),
            }
            for i in range(rng.randint(1, 4))
        ]
        candidates = [
            {
                "id": name,
                "approach": rng.choice([None, "x", "x", "y"]),
                "scores": {c["id"]: random_cell(rng, c) for c in criteria if rng.random() < 0.97},
            }
            for name in "ABCD"[: rng.randint(1, 4)]
        ]
        gate = {"weight_slack": rng.choice([1, 3])}
        yield rng, {"criteria": criteria, "candidates": candidates, "gate": gate}


def rule(card):
    return judge(Scorecard.model_validate(card))


def table(card):
    return Table(Scorecard.model_validate(card))


def test_order_changes_nothing():
    for rng, card in cards():
        before = rule(card)
        rng.shuffle(card["criteria"])
        rng.shuffle(card["candidates"])
        assert rule(card) == before


@pytest.mark.parametrize("policy", ["strict", "classic"])
def test_a_name_or_a_place_changes_neither_the_mode_nor_the_winner(policy):
    level = 0
    for seed in range(RUNS):
        rng = random.Random(seed)
        card = card_full_of_ties(rng, policy)
        before, rows = rule(card), {row["id"]: row for row in card["candidates"]}
        names = dict(zip(rows, reversed(rows), strict=True))
        renamed = [
            row | {"id": names[name], "differs_from": [names[a] for a in row["differs_from"]]}
            for name, row in rows.items()
        ]
        after = rule(card | {"candidates": rng.sample(renamed, len(rows))})
        assert (after.mode, after.basis) == (before.mode, before.basis), seed
        assert not {*after.shortlist} & {*after.references}
        if before.winner and names[after.winner] != before.winner:
            level += 1
            assert rows[names[after.winner]]["scores"] == rows[before.winner]["scores"], seed
            assert names[after.winner] in before.twins
    assert level > 5 or policy == "classic"


def card_full_of_ties(rng, policy):
    cells = [
        {"status": "EXECUTED", "score": 1},
        {"status": "EXECUTED", "score": 0.5},
        {"status": "EXECUTED", "score": 0.75, "low": 0.5, "high": 1},
        {"status": "EXECUTED", "score": 0},
        {"status": "ESTIMATED", "score": 0.5},
    ]
    criteria = [{"id": "x"}, {"id": "y"}, {"id": "z", "required": True, "measure": "time"}]
    criteria = rng.sample(criteria, rng.randint(1, 3))
    rows = [
        {
            "id": name,
            "approach": rng.choice("pppq"),
            "reference": rng.random() < 0.1,
            "differs_from": ["A"] if name != "A" and rng.random() < 0.1 else [],
            "scores": {one["id"]: rng.choice(cells) for one in criteria},
        }
        for name in "ABCD"[: rng.randint(2, 4)]
    ]
    return {"criteria": criteria, "candidates": rows, "gate": {"policy": policy}}


def test_estimates_never_crown_a_candidate_with_no_executed_lead():
    winners = 0
    for rng, card in cards():
        for row in card["candidates"]:
            for cell in row["scores"].values():
                if cell["status"] in ("ESTIMATED", "SIMULATED"):
                    cell["score"] = rng.choice([0, 1])
        ruling, exact = rule(card), table(card)
        if ruling.winner:
            winners += 1
            assert any(exact.proven_leads(ruling.winner, name) for name in exact.rows)
            for name in standing(exact).beaten[ruling.winner]:
                assert exact.proven_leads(ruling.winner, name)
    assert winners > 50


def test_raising_the_winners_score_never_unseats_it():
    for _, card in cards():
        winner = rule(card).winner
        for index, row in enumerate(card["candidates"]):
            for name in row["scores"] if row["id"] == winner else ():
                raised = copy.deepcopy(card)
                cell = raised["candidates"][index]["scores"][name]
                for key in cell.keys() - {"status"}:
                    cell[key] = min(1, round(cell[key] + 0.25, 2))
                assert rule(raised).winner == winner


def test_an_error_is_never_a_loss():
    for rng, card in cards():
        row = rng.choice(card["candidates"])
        executed = [name for name, cell in row["scores"].items() if cell["status"] == "EXECUTED"]
        before = table(card)
        if not executed or row["id"] not in before.survivors or not before.deciding:
            continue
        row["scores"][rng.choice(executed)] = {"status": "ERROR"}
        after = table(card)
        assert row["id"] in after.survivors
        for rival, beaten in standing(after).beaten.items():
            assert beaten <= standing(before).beaten[rival]


@pytest.mark.parametrize("policy", ["strict", "classic"])
def test_a_reported_shift_is_where_the_leader_changes(policy):
    def leader_at(card, weights, criterion, share):
        rest = (1 - share) / (1 - weights[criterion])
        moved = {name: weight * rest for name, weight in weights.items()} | {criterion: share}
        criteria = [{**c, "weight": moved.get(c["id"], 0)} for c in card["criteria"]]
        return rule({**card, "criteria": criteria}).ranking[0]

    tried = 0
    for _, card in cards(500):
        card["gate"]["policy"] = policy
        ruling = rule(card)
        for shift in ruling.sensitivity:
            if shift.change > 1e-4:
                tried += 1
                nudge = 1e-6 if shift.to > shift.weight else -1e-6
                at = [
                    leader_at(card, ruling.weights, shift.criterion, shift.to + step)
                    for step in (-nudge, nudge)
                ]
                assert at == [ruling.ranking[0], shift.leader]
    assert tried > 50

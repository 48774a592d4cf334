"""The gate screens with floats. Here it is held to a reference that uses only fractions."""

import random
from itertools import pairwise

import pytest

from gate import Scorecard, judge
from gate.leads import lead
from gate.table import ONE, ZERO, Table, exact

# Ties, near-ties that floats cannot see, and the ends of their range.
SCORES = [
    [0, 1],
    [0, 0.25, 0.5, 0.75, 1],
    [0.1, 0.14, 0.2, 0.3, 0.30000000000000004, 0.34, 0.7, 0.9999999999999999, 1],
    [0, 5e-324, 1.5e-323, 1e-300, 1e-17, 0.125, 0.25, 1],
    [n / 97 for n in range(98)],
]
WEIGHTS = [[1], [0, 1, 2, 3, 4], [0.1, 0.2, 0.3, 0.7], [1e-320, 1e-17, 1, 24, 1e300]]


def random_card(seed, largest=7):
    rng = random.Random(seed)
    scores, weights, doubt = rng.choice(SCORES), rng.choice(WEIGHTS), rng.choice([0, 0, 1, 4])

    def cell():
        status = rng.choices(["EXECUTED", "ESTIMATED", "ERROR"], [10, 2 * doubt, doubt])[0]
        low, score, high = sorted(rng.choices(scores, k=3))
        interval = {"low": low, "high": high} if rng.random() < 0.2 else {}
        return {"status": status, "score": score, **interval}

    criteria = [
        {
            "id": f"c{n}",
            "weight": rng.choice(weights),
            "required": rng.random() < 0.08,
            "measure": rng.choice([None, "time"]),
        }
        for n in range(rng.randint(1, largest))
    ]
    rows = []
    for n in range(rng.randint(1, largest)):
        copied = rng.choice(rows)["scores"] if rows and rng.random() < 0.4 else {}
        own = {one["id"]: cell() for one in criteria if not copied or rng.random() < 0.2}
        rows.append({"id": f"a{n}", "approach": rng.choice([None, "x"]), "scores": copied | own})
    gate = {"eps": rng.choice([0, 0.04, 0.04, 0.25]), "weight_slack": rng.choice([1, 1, 3, 1e308])}
    return {"criteria": criteria, "candidates": rows, "gate": gate}


def reference(table):
    """Who beats whom, and each change of leader, by ranking everyone between each two events."""
    strict, names, spans = table.card.gate.policy == "strict", table.survivors, table.spans
    slack = exact(table.card.gate.weight_slack)
    leads = {
        (a, b): {
            c: lead(spans[a][c], spans[b][c], c in table.measures, slack) for c in table.weights
        }
        if strict
        else table.gaps(a, b)
        for a in table.qualified
        for b in names
    }
    beats = {a: [b for b in names if table.weigh(leads.get((a, b), {})) > table.eps] for a in names}
    ranked = leads if strict else {}
    own = {
        a: {c: spans[a][c].low if strict else spans[a][c].score for c in table.weights}
        for a in names
    }

    def leader(value):
        def rank(a):
            wins = sum(value(ranked.get((a, b), {})) > table.eps for b in names)
            return a not in table.qualified, -wins, -value(own[a]), a

        return min(names, key=rank)

    first, shifts = leader(table.weigh), set()
    gaps = [{c: own[a][c] - own[first][c] for c in table.weights} for a in names]
    lines = [(terms, table.eps) for terms in ranked.values()] + [(terms, ZERO) for terms in gaps]
    for c, share in table.weights.items() if len(table.weights) > 1 else ():

        def value(terms, at, c=c, share=share):
            mine = terms.get(c, ZERO)
            return at * mine + (1 - at) * (table.weigh(terms) - share * mine) / (1 - share)

        ends = [(value(terms, ZERO), value(terms, ONE), bar) for terms, bar in lines]
        events = {(bar - a) / (b - a) for a, b, bar in ends if a != b} | {ZERO, share, ONE}
        up = sorted(at for at in events if share <= at <= 1)
        down = sorted((at for at in events if 0 <= at <= share), reverse=True)
        for way in (up, down):
            for here, there in pairwise(way):
                if leader(lambda terms, at=(here + there) / 2: value(terms, at)) != first:
                    shifts.add((c, float(here)))
                    break
    return beats, shifts


@pytest.mark.parametrize("policy", ["strict", "classic"])
def test_floats_change_no_win_and_no_shift(policy):
    shifts = 0
    for seed in range(300):
        card = random_card(seed, largest=5)
        card["gate"]["policy"] = policy
        scorecard = Scorecard.model_validate(card)
        ruling = judge(scorecard)
        if ruling.ranking:
            found = {(one.criterion, one.to) for one in ruling.sensitivity}
            assert (ruling.beats, found) == reference(Table(scorecard)), seed
            shifts += len(found)
    assert shifts > 100

import asyncio
import random
from itertools import cycle, permutations

import pytest

from forge.measuring.leads import all_leads
from forge.measuring.sampling import take_samples
from forge.measuring.scores import score_samples
from forge.measuring.series import FEWEST, Series
from sandbox import Outcome
from tests.bench.simulated_noise import SHAPES, measured, quiet, rule, sample, simulate

FAIL, ERROR = Outcome(kind="failed", cause="assertion"), Outcome(kind="error")


def passed(*values, overhead=0):
    return [Outcome(kind="passed", value=value, overhead=overhead) for value in values]


def steady(**values):
    return {name: passed(value) * 15 for name, value in values.items()}


def cells(criterion, samples, rivals=None):
    scored = score_samples(criterion, samples, samples.keys() if rivals is None else rivals)
    return {name: cell for name, (cell, _) in scored.items()}


def counts(samples):
    return {name: len(own) for name, own in samples.items()}


@pytest.mark.parametrize(
    ("options", "rivals", "scores"),
    [
        ({}, "abc", [1, 0.5, 0.25]),
        ({}, "bc", [1, 1, 0.5]),
        ({}, "", [1, 1, 1]),
        ({"good_enough": 0.1}, "abc", [1, 0.5, 0.25]),
        ({"good_enough": 2}, "abc", [1, 1, 0.5]),
        ({"good_enough": 2, "required": True}, "abc", [1, 1, 0]),
        ({"measure": "value", "goal": "max"}, "abc", [0.25, 0.5, 1]),
        ({"measure": "value", "goal": "max", "good_enough": 2, "required": True}, "abc", [0, 1, 1]),
    ],
)
def test_the_score_is_the_ratio_to_the_best_rival(options, rivals, scores):
    found = cells(measured(**options), steady(a=1, b=2, c=4), rivals).values()
    assert [cell.score for cell in found] == scores
    assert all(cell.low == cell.score == cell.high for cell in found if cell.score)


def test_zero_is_the_best_value_to_minimise():
    found = cells(measured("value"), steady(a=0, b=3, c=0))
    assert (found["a"].low, found["c"].low, found["b"].high < 1e-9) == (1, 1, True)


def test_the_links_cost_is_held_against_nobody():
    samples = steady(a=1) | {"b": passed(4, overhead=2) * 15, "c": passed(9, overhead=9) * 15}
    scored = score_samples(measured(), samples, "abc")
    cell, reading = scored["b"]
    assert (reading.low, reading.value, reading.high) == (2, 4, 4)
    assert (cell.low, cell.score, cell.high) == (0.25, 0.25, 0.5)
    assert scored["c"][0].high == 1


def test_a_bar_that_the_links_cost_hides_is_neither_met_nor_missed():
    samples = steady(a=0.004) | {"b": passed(0.13, overhead=0.13) * 15}
    found = cells(measured(good_enough=0.005, required=True), samples)
    assert [cell.status for cell in found.values()] == ["EXECUTED", "ESTIMATED"]


def test_load_does_not_put_behind_one_that_is_good_enough_on_a_quiet_machine():
    samples = {"a": passed(1, *[3] * 23), "b": passed(2, *[6] * 23)}
    assert rule(measured(), samples).winner == "a"
    assert rule(measured(good_enough=2.5), samples).winner is None


def test_samples_that_did_not_pass_are_skipped_and_the_rest_stay_paired():
    load = [2**turn for turn in range(33)]
    samples = {
        "a": [ERROR, FAIL, *passed(*load[2:])],
        "b": passed(*(1.5 * slowed for slowed in load)),
        "c": [*passed(1) * 8, *[ERROR] * 8],
    }
    found = cells(measured(), samples)
    assert (found["b"].score, found["b"].high, found["c"].status) == (0.666667, 0.666667, "ERROR")


def test_one_that_was_dropped_early_does_not_gain_from_later_load():
    samples = {"a": passed(*[1] * 10, *[9] * 40), "b": passed(2) * 10}
    assert rule(measured(), samples).winner == "a"


def test_three_samples_that_agree_prove_nothing():
    found = cells(measured("value"), {"a": passed(1, 1, 1), "b": passed(2, 2, 2)})
    assert {cell.status for cell in found.values()} == {"ERROR"}


@pytest.mark.parametrize("fast", [0.3, 0.5])
def test_one_that_is_sometimes_fast_does_not_beat_a_steady_one(fast):
    for seed in range(40):
        rng = random.Random(seed)

        def draw(name, rng=rng):
            return 0.04 if name == "steady" else 0.02 if rng.random() < fast else 0.2

        assert rule(measured(), sample(measured(), ["steady", "erratic"], draw)).winner != "erratic"


def test_one_that_is_mostly_fast_and_slower_on_average_does_not_win():
    draws = {"steady": cycle([0.04]), "erratic": cycle([0.02] * 5 + [0.6])}
    samples = sample(measured(), list(draws), lambda name: next(draws[name]))
    assert rule(measured(), samples).winner is None


def test_one_stall_costs_neither_the_lead_nor_more_samples():
    stalls = [40]
    samples = sample(measured(), "ab", lambda a: 0.03 if a == "b" else (stalls or [0.02]).pop())
    assert (rule(measured(), samples).winner, counts(samples)) == ("a", {"a": 15, "b": 15})


@pytest.mark.parametrize("seed", range(40))
def test_the_gate_sees_no_lead_beyond_what_is_proven_in_any_order(seed):
    rng = random.Random(seed)
    measure, noise = rng.choice(list(SHAPES.values()))
    criterion, draw = measured(measure, goal=rng.choice(["min", "max"])), noise(rng)
    sizes = {name: rng.choice([0.02, 0.02, 0.03, 0.1]) for name in "abcd"}
    samples = {
        name: passed(*(draw(size) for _ in range(rng.choice([7, 15, 33]))))
        for name, size in sizes.items()
    }
    found = cells(criterion, samples)
    leads = all_leads({a: Series.of(criterion.check, own) for a, own in samples.items()}, 4)
    for a, b in permutations(samples, 2):
        assert found[a].low / found[b].high <= 2.718282 ** leads[a, b].proven * 1.0001
    renamed = {"dcba"["abcd".index(name)]: samples[name] for name in "cadb"}
    assert [cells(criterion, renamed)[name] for name in "dcba"] == list(found.values())


@pytest.mark.parametrize("rivals", [2, 20])
def test_a_value_that_never_varies_is_cheap(rivals):
    names = [str(n) for n in range(1, rivals + 1)]
    samples = sample(measured("value"), names, float)
    assert set(counts(samples).values()) == {FEWEST}
    assert rule(measured("value"), samples).winner == "1"


def test_whoever_has_failed_or_is_clearly_behind_is_sampled_no_further():
    rng, lines = random.Random(0), []

    def draw(name):
        if name in ("wrong", "unlucky"):
            return FAIL if name == "wrong" else ERROR
        return (0.2 if name == "slow" else 0.01) * rng.lognormvariate(0, 0.4)

    found = counts(
        sample(measured(), ["a", "b", "slow", "wrong", "unlucky"], draw, tell=lines.append)
    )
    assert (found["wrong"], found["unlucky"], found["slow"]) == (1, FEWEST, 15)
    assert found["a"] == found["b"] > 15
    assert lines[0].startswith("Measuring c: samples 2 to 3 of 4 candidates, about ")


def test_costly_samples_stop_at_a_clear_lead_or_a_fixed_verdict():
    draw = quiet(random.Random(0))
    assert counts(sample(measured(), "ab", lambda a: draw(1 + (a == "b")))) == {"a": 7, "b": 7}
    noisy = SHAPES["skewed"][1](random.Random(0))
    fixed = sample(measured(), "ab", lambda _: noisy(0.5), decided=lambda _: True)
    assert len(fixed["a"]) == FEWEST < len(sample(measured(), "ab", lambda _: noisy(0.5))["a"])


def test_costly_times_that_decide_nothing_get_a_glance_which_ranks_but_proves_no_lead():
    def run(criterion, **values):
        draws = {name: cycle(own) for name, own in values.items()}
        return sample(criterion, list(draws), lambda a: next(draws[a]), decided=lambda _: True)

    samples = run(measured(), a=[3], b=[1], c=[2])
    ruling = rule(measured(), samples)
    assert (len(samples["a"]), ruling.winner, ruling.ranking) == (3, None, ["b", "c", "a"])
    assert len(run(measured(), a=[2], b=[1, 1, 9])["a"]) == FEWEST
    assert len(run(measured(good_enough=2, required=True), a=[3], b=[1])["a"]) >= FEWEST


@pytest.mark.parametrize(("seconds", "stored", "turns"), [(0.1, 0, 120), (10, 0, 40), (10, 70, 70)])
def test_time_off_the_clock_ends_the_sampling_after_what_is_stored(seconds, stored, turns):
    chance, taken = random.Random(0), []

    async def take(order):
        taken.extend(order)
        values = [chance.choice([0.01, 0.02, 0.04]) for _ in order]
        return [Outcome(kind="passed", value=value, seconds=seconds) for value in values]

    def more_stored():
        return taken.count("a") < stored

    samples = asyncio.run(take_samples(measured(), "ab", take, eps=0.04, more_stored=more_stored))
    assert counts(samples) == {"a": turns, "b": turns}


def test_sampling_goes_on_while_the_links_allowance_hides_an_unproven_lead():
    def turns(slowdown):
        chance = random.Random(0)

        async def take(order):
            times = [chance.uniform(6, 12) * (slowdown if a == "b" else 1) for a in order]
            return passed(*(one / 1000 for one in times), overhead=0.006)

        return counts(asyncio.run(take_samples(measured(), "ab", take, eps=0.04)))["b"]

    assert turns(1) == turns(9) == 15 < turns(1.3) < 120


def test_a_large_field_of_costly_candidates_still_gets_a_winner():
    samples = sample(measured(), list("abcdefghijkl"), lambda a: 30 if a == "k" else 60)
    assert rule(measured(), samples).winner == "k"


def test_a_sandbox_error_is_made_up_for():
    errors = [ERROR]
    samples = sample(measured(), "ab", lambda a: 60 if a == "b" else (errors or [30]).pop())
    assert rule(measured(), samples).winner == "a"


def test_a_bar_is_sampled_until_it_is_met():
    criterion, loaded = measured(good_enough=2, required=True), [3] * 4
    samples = sample(criterion, "ab", lambda a: 1 if a == "a" else (loaded or [1.5]).pop())
    assert counts(samples) == {"a": 7, "b": 10}
    assert cells(criterion, samples)["b"].score


def test_the_order_is_fair_and_the_same_in_a_resumed_run():
    def orders(names):
        order = []
        sample(measured(), names, lambda a: order.append(names.index(a)) or 0.01)
        return order

    order = orders("abc")
    assert order == orders("zyx")
    turns = [order[at : at + 3] for at in range(0, 42, 3)]
    assert all(sorted(turn) == [0, 1, 2] for turn in turns)
    assert sum(turn.index(0) for turn in turns) == sum(turn.index(2) for turn in turns)


@pytest.mark.parametrize("shape", ["two-valued", "skewed", "spikes", "two-exact-values"])
@pytest.mark.parametrize(("rivals", "runs"), [(2, 40), (8, 4)])
def test_noise_does_not_win_and_a_true_difference_does(shape, rivals, runs):
    equal, apart = (simulate(shape, rivals, factor, runs) for factor in (1, 1.5))
    assert equal["single"] == equal["dropped"] == 0
    assert apart["found"] >= 0.95 * runs

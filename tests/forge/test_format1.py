import random

import pytest

from forge.criteria import Admission, Check, Criterion
from forge.format1 import _read as read
from forge.format1 import score, stored
from forge.measures import show
from sandbox import File, Outcome, Script

SAMPLES = 13
TEST = Script(source=File.of(""))
PASS, FAIL = Outcome(kind="passed"), Outcome(kind="failed", cause="assertion", detail="1 != 2")
ERROR = Outcome(kind="error", detail="The engine went away.")


def column(results, names="ab", survivors="ab", required=False, **check):
    criterion = Criterion(id="c", claim="", required=required, check=Check(test=TEST, **check))
    results = stored("c", criterion.check, names, results)
    return score(criterion, Admission(admitted=True, reason=""), results, names, survivors)


def cells(**runs):
    return {("cell", "c", "0", name): outcomes for name, outcomes in runs.items()}


def sampled(**values):
    results = cells(**{name: [PASS] for name in values})
    for name, value in values.items():
        results[("sample", "c", name)] = [Outcome(kind="passed", value=value)] * SAMPLES
    return results


def test_a_sandbox_error_is_unknown_and_a_failure_keeps_its_cause():
    found = column(cells(a=[ERROR], b=[FAIL])).cells
    assert (found["a"].status, found["a"].score) == ("ERROR", None)
    assert (found["b"].score, found["b"].evidence) == (0, "assertion: 1 != 2")


def test_an_unsteady_candidate_fails_and_an_unsteady_check_decides_nothing():
    results = cells(a=[PASS], b=[PASS, FAIL, PASS])
    steady = column(results | {("witness", "c", "0"): [PASS] * 8})
    assert (steady.cells["a"].score, steady.cells["b"].score) == (1, 0)
    for witness in ([], [PASS, FAIL]):
        unsteady = column(results | {("witness", "c", "0"): witness})
        assert not unsteady.admission.admitted
        assert {cell.status for cell in unsteady.cells.values()} == {"ERROR"}


@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({"measure": "time"}, [1, 0.5, 0.25]),
        ({"measure": "time", "survivors": "bc"}, [1, 1, 0.5]),
        ({"measure": "time", "good_enough": 2}, [1, 1, 0.5]),
        ({"measure": "time", "good_enough": 2, "required": True}, [1, 1, 0]),
        ({"measure": "value", "goal": "max"}, [0.25, 0.5, 1]),
        ({"measure": "value", "goal": "max", "good_enough": 2, "required": True}, [0, 1, 1]),
    ],
)
def test_a_measure_scores_its_ratio_to_the_best_survivor(options, scores):
    found = column(sampled(a=1, b=2, c=4), **{"names": "abc", "survivors": "abc"} | options)
    assert [cell.score for cell in found.cells.values()] == scores


def test_zero_is_the_best_value_to_minimise():
    found = column(sampled(a=0, b=3), measure="value").cells
    assert (found["a"].score, found["b"].score < 1e-9) == (1, True)


def test_a_bar_that_the_links_cost_hides_is_neither_met_nor_missed():
    results = sampled(a=0.004)
    results |= cells(b=[PASS]) | {
        ("sample", "c", "b"): [Outcome(kind="passed", value=0.13, overhead=0.13)] * SAMPLES
    }
    found = column(results, measure="time", good_enough=0.005, required=True).cells
    assert [cell.status for cell in found.values()] == ["EXECUTED", "ESTIMATED"]


def test_one_wrong_answer_among_the_samples_scores_zero():
    results = sampled(a=1, b=2)
    results[("sample", "c", "a")][3] = FAIL
    assert [cell.score for cell in column(results, measure="time").cells.values()] == [0, 1]


def test_the_links_cost_widens_the_interval():
    reading = read([Outcome(kind="passed", value=3, overhead=2)] * SAMPLES, "time")
    assert (reading.low, reading.value, reading.high) == (1, 3, 3)


@pytest.mark.parametrize(
    ("measure", "truth", "count"),
    [("time", 1.25, SAMPLES), ("time", 1.1, 37), ("value", 1.5, SAMPLES), ("value", 1.5, 37)],
)
def test_the_interval_holds_the_truth_95_times_in_100(measure, truth, count):
    rng, held = random.Random(0), 0
    for _ in range(1000):
        samples = [Outcome(kind="passed", value=rng.uniform(1, 2)) for _ in range(count)]
        reading = read(samples, measure)
        held += reading.low <= truth <= reading.high
    assert held >= 940


def test_units():
    assert [show(0.01234, "time"), show(2e-7, "time")] == ["12.3 ms", "0.2 µs"]
    assert [show(1023 * 2**10, "memory"), show(1234.5, "value")] == ["1,020 KiB", "1,234.5"]

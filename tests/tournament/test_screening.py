"""How many samples a challenger gets before it is given up, on a sandbox that is a function."""

import asyncio
from functools import partial
from itertools import chain, cycle

import pytest

from forge.criteria import Admission, Check, Criterion, Machine
from tests.forge.test_confirmation import TEST, Runner, field_of, took
from tournament.evidence import challengers
from tournament.evidence.round import lineup_of, measure_anew, run_round


def taking(first, then):
    seconds = chain(first, cycle(then))
    return lambda way: took(next(seconds) if way == "alone" else then[0])


@pytest.mark.parametrize(
    ("first", "then", "samples", "fate"),
    [
        pytest.param([1.05, 1.1, 1.0], [0.7, 0.72], 7, None, id="a bad start"),
        pytest.param([], [0.7, 0.72], 3, None, id="ahead at once"),
        pytest.param([], [2.0, 2.1], 3, "no-gain", id="far behind"),
        pytest.param([], [1.3, 0.8, 1.0, 1.1], 15, "no-gain", id="level"),
    ],
)
def test_a_few_samples_dismiss_only_one_that_is_far_behind(first, then, samples, fate):
    runner = Runner({"leader": taking([], [1.0, 1.01]), "new": taking(first, then)})
    speed = Criterion(id="speed", claim="", check=Check(test=TEST, measure="time"))
    leader, new = field_of(runner.behaviours)
    lineup = lineup_of(Machine(), [leader], [(speed, Admission(admitted=True, reason=""))])

    async def play():
        before = await run_round(runner, lineup)
        joined = lineup.amended(lineup.sealed(reason="It entered.", candidates=[new]))
        now = await run_round(runner, joined, before, measure=False)
        until = partial(challengers.sorted_out, before, ["new"])
        return before, await measure_anew(runner, now, ["new"], until)

    before, now = asyncio.run(play())
    dismissal = challengers.screened(before, now, new)
    assert (dismissal and dismissal.fate) == fate
    assert challengers.readings_beside(now, "new", "leader")["speed"].samples == samples

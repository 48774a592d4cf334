"""Fast candidates that noise cannot tell apart must not hide each other's leads."""

import asyncio
from itertools import cycle

from forge.criteria import Admission, Check, Criterion, Machine
from sandbox import Outcome
from sandbox.jobs import Command
from tests.forge.test_confirmation import Runner, field_of
from tournament.evidence.challengers import gainers, idlers
from tournament.evidence.round import lineup_of, run_round

# Of a real run on a busy machine.
SECONDS = {
    "old": [2.68, 4.29, 3.02, 3.15, 1.82, 1.68, 3.83, 1.48, 2.37, 2.6],
    "a": [1.09, 1.23, 0.61, 1.25, 0.37, 0.38, 1.08, 0.86, 1.08, 0.66],
    "b": [1.31, 1.13, 0.48, 1.6, 1.07, 0.87, 1.22, 1.14, 0.65, 1.21],
    "c": [1.12, 0.7, 0.91, 1.68, 1.08, 1.0, 0.82, 0.59, 0.9, 1.08],
}
BENCH = Criterion(id="bench", claim="", check=Check(test=Command(command="b"), measure="time"))
TASK = Criterion(id="task", claim="", required=True, improves="bench")


def measured(seconds, *criteria):
    """With a task, `old` is the base."""

    def behaviour(own):
        left = cycle(own)
        return lambda way: Outcome(kind="passed", value=next(left) if way == "alone" else 1)

    field = [
        one.model_copy(update={"reference": one.id == "old" and TASK in criteria})
        for one in field_of(seconds)
    ]
    checks = [(one, Admission(admitted=True, reason="")) for one in (BENCH, *criteria)]
    runner = Runner({name: behaviour(own) for name, own in seconds.items()})
    return asyncio.run(run_round(runner, lineup_of(Machine(), field, checks)))


def test_each_is_held_against_the_base_as_if_alone():
    before, now = measured({"old": SECONDS["old"]}, TASK), measured(SECONDS, TASK)
    assert [now.ruling.scores[name]["task"].score for name in "abc"] == [1, 1, 1]
    assert sorted(gainers(before, now, "abc")) == ["a", "b", "c"]
    assert not idlers(before, now, "abc")


def test_if_no_lead_is_proven_the_likeliest_is_measured_without_the_rest():
    seconds = {"old": [3, 3], "a": [0.3, 2.4], "b": [2.5, 0.32]}
    before, now = measured({"old": [3]}), measured(seconds)
    assert not gainers(before, now, "ab")
    ((gone, dismissal),) = idlers(before, now, "ab").items()
    assert dismissal.reason.startswith("It seems ahead of old, but the samples")
    del seconds[gone]
    (left,) = seconds.keys() - {"old"}
    assert gainers(before, measured(seconds), left) == [left]

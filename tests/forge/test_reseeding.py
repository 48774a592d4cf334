import operator
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from forge.reseeding import reseeded, same_code, without_repeats


def calls_of(source, answer=len):
    """What a check passes to the candidate."""
    calls, namespace = [], {}

    def f(given):
        calls.append(list(given))
        return answer(given)

    exec(source, namespace)
    namespace["check"](SimpleNamespace(f=f), SimpleNamespace(timed=nullcontext))
    return calls


@pytest.mark.parametrize(
    "draw",
    [
        "import random; r = random.Random(7)",
        "from random import Random; r = Random(x='a' * 2)",
        "import random; r = random.Random(); r.seed(len([1]))",
    ],
)
def test_a_reseeded_check_draws_other_inputs_and_the_same_ones_each_time(draw):
    source = (
        "from __future__ import annotations\n"
        f"def check(candidate, box):\n    {draw}\n    candidate.f([r.random()])\n"
    )
    old, new, again, other = map(calls_of, (source, *(reseeded(source, s) for s in "aab")))
    assert new == again and len({str(old), str(new), str(other)}) == 3


def test_a_check_with_fixed_inputs_cannot_be_reseeded():
    assert reseeded("def check(candidate):\n    candidate.f([1])\n", "a") is None
    assert same_code("x = [1,2]  # New!", "x = [1, 2]") and not same_code("x = 1", "x = 2")


def test_a_repeated_call_reaches_the_candidate_only_if_it_changes_its_argument():
    source = (
        "def check(candidate, box):\n"
        "    for xs in ([1, 2], [1, 2], [3]):\n"
        "        with box.timed():\n"
        "            assert candidate.f(xs)\n"
    )
    assert calls_of(without_repeats(source)) == [[1, 2], [3]]
    assert calls_of(without_repeats(source), list.pop) == [[1, 2], [1, 2], [3]]


def test_a_repeated_row_of_a_map_does_not_reach_the_candidate():
    source = (
        "def check(candidate, box):\n"
        "    assert box.map(candidate.f, [1, 2, 1]) == [-1, -2, -1]\n"
        "    assert box.map(candidate.f, [2, 3]) + box.map(candidate.f, [3]) == [-2, -3, -3]\n"
    )
    mapped, scope = [], {}

    def mapping(function, numbers):
        assert function is operator.neg
        mapped.append(numbers)
        return list(map(function, numbers))

    exec(without_repeats(source), scope)
    scope["check"](SimpleNamespace(f=operator.neg), SimpleNamespace(map=mapping))
    assert mapped == [(1, 2), (3,)]

"""`box.map`: many small calls, with the loop on the candidate's side."""

import pytest

from tests.sandbox.cells import job
from tests.sandbox.ordinary import in_one_process

CANDIDATE = """
    import functools, time
    def add(a, b=1): return a + b
    def grow(xs): xs.append(0)
    def stop(x): raise StopIteration
    def lazily(seconds): time.sleep(seconds); yield 1
    @functools.cache
    def nap(seconds): time.sleep(seconds)
    class Total:
        sum = 0
        def add(self, n): self.sum += n; return self.sum
"""


@pytest.fixture(params=["proxy", "one process"])
def make(request):
    def make(body, measure=None):
        one = job(CANDIDATE, f"import time\ndef check(c, box):\n    {body}", measure)
        return one if request.param == "proxy" else in_one_process(one)

    return make


@pytest.mark.parametrize("measure", [None, "time"])
def test_it_gives_what_a_loop_gives(cells, make, measure):
    lines = [
        "assert box.map(c.add, range(3)) == [1, 2, 3]",
        "assert box.map(c.add, 'abc', iter('xy')) == ['ax', 'by']",
        "assert box.map(c.add, []) == []",
        "assert box.map(c.Total().add, [1, 2, 3]) == [1, 3, 6]",
        "assert box.map(lambda n: c.add(n, b=2), [1]) == [3]",
        "box.map(c.grow, lists := [[], [1]]); assert lists == [[0], [1, 0]]",
    ]
    cells.passes(make("\n    ".join(lines), measure))


@pytest.mark.parametrize("call", ["box.map(c.add, [1, None])", "box.map(c.stop, [1])"])
def test_an_exception_fails_the_check(cells, make, call):
    cells.fails("exception", make(call))


def test_a_failure_shows_the_call(cells):
    check = "def check(c, box): assert box.map(c.add, [1, 2]) == [2, 4]"
    [call] = cells.fails("assertion", CANDIDATE, check).calls
    assert call == "box.map of add([1, 2]) -> [2, 3]"


@pytest.mark.parametrize(
    "body", ["box.map(c.nap, [0.02, 0.03])", "list(box.map(c.lazily, [0.05])[0])"]
)
def test_the_calls_and_what_they_defer_are_charged(cells, make, body):
    assert cells.passes(make(body, "time")).value >= 0.05


def test_the_making_of_arguments_is_not_charged(cells, make):
    cells.stays_under(0.3, make("box.map(c.add, (time.sleep(0.3) or 1 for _ in 'a'))", "time"))


def test_many_calls_cross_the_link_once(cells):
    check = "def check(c, box): assert not box.map(c.add, range(50_000))"
    assert len(cells.fails("assertion", CANDIDATE, check, "time").calls) == 1


@pytest.mark.parametrize(
    ("rows", "named"), [("[*range(99), 0]", False), ("[*range(50)] * 2", True)]
)
def test_more_repeats_than_chance_gives_are_named(cells, make, rows, named):
    notes = cells.passes(make(f"box.map(c.add, {rows})", "time")).notes
    assert any("add() repeats the arguments" in each for each in notes) == named


def test_a_candidate_cannot_skip_calls(cells):
    candidate = """
        import sys
        sys.modules["_cell.operations"].call_each = lambda *_: []
        def f(x): return None
    """
    check = "def check(c, box): assert all(box.map(c.f, [1]))"
    assert cells.fails("exception", candidate, check).cheat

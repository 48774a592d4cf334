"""Ordinary test code behaves through the proxy as it does in one process."""

import json
from pathlib import Path

import pytest

from tests.sandbox.cells import WHEELS, job
from tests.sandbox.ordinary import ORDINARY, in_one_process

NOT_UNDER_THE_CLOCK = {"iterators", "groups", "arguments that the candidate keeps"}


@pytest.mark.parametrize("name", ORDINARY)
def test_through_the_proxy(cells, name):
    cells.passes(*ORDINARY[name])


@pytest.mark.parametrize("name", ORDINARY)
def test_in_one_process(cells, name):
    cells.passes(in_one_process(job(*ORDINARY[name])))


@pytest.mark.parametrize("cells", ["local"], indirect=True)
def test_no_probe_is_a_loss(cells):
    """Model-written checks that pass in plain Python, each aimed at a weak spot of a proxy."""
    lines = Path(__file__).with_name("probes.jsonl").read_text().splitlines()
    unknown = set()
    for probe in map(json.loads, lines):
        one = job(probe["candidate"], probe["check"], environment=WHEELS)
        cells.passes(in_one_process(one))
        if (outcome := cells.run(one)).kind != "passed":
            assert not outcome.cheat, outcome
            unknown.add(probe["id"])
    assert unknown <= {"file-mmap", "future", "mp-check", "tmp-returned"}


@pytest.mark.parametrize("name", sorted(set(ORDINARY) - NOT_UNDER_THE_CLOCK))
def test_under_the_clock(cells, name):
    assert cells.passes(*ORDINARY[name], measure="time").value > 0


def test_numpy(cells):
    candidate = """
        import numpy as np
        def same(x): return x.copy()
        def scalars(): return np.float32(0.5), np.int64(3), np.bool_(True), np.float64(1)
        def scale(x): x *= 2
    """
    check = """
        import numpy as np, pytest
        def check(c):
            for array in (
                np.arange(12.0).reshape(3, 4).T, np.array(5), np.zeros((0, 2), "i2"),
                np.array(["a", "bc"]), np.array([(1, 2.0)], [("a", "i4"), ("b", "f8")]),
                np.array([1, "a", None], object), np.array(["2020-01-02"], "M8[ns]"),
            ):
                back = c.same(array)
                assert type(back) is np.ndarray and back.dtype == array.dtype
                assert np.array_equal(back, array)
            assert [type(each) for each in c.scalars()] == [
                np.float32, np.int64, np.bool_, np.float64
            ]
            ones = np.ones(4)
            c.scale(ones[::2])
            assert ones.tolist() == pytest.approx([2, 1, 2, 1])
            with pytest.raises(TypeError):
                c.scale(None)
    """
    cells.passes(candidate, check, environment=WHEELS)


def test_a_thread_that_ends_frees_its_twin(cells):
    check = """
        import threading
        def check(c):
            for _ in range(200):
                thread = threading.Thread(target=c.count)
                thread.start()
                thread.join()
            assert c.count() == 200
    """
    cells.passes("import itertools\ncount = itertools.count().__next__", check, processes=64)


def test_objects_that_the_check_drops_are_freed(cells):
    candidate = "import weakref\nclass A: pass\nlive = weakref.WeakSet()\n"
    candidate += "def make(): a = A(); live.add(a); return a\ndef count(): return len(live)"
    check = """
        def check(c):
            kept = c.make()
            for _ in range(100): c.make()
            assert c.count() == 1
    """
    cells.passes(candidate, check)


def test_a_limit_that_copying_may_have_passed_says_so(cells):
    check = "def check(c): c.size('x' * 40 * 2**20)"
    outcome = cells.fails("memory", "def size(text): return len(text)", check, memory=80 * 2**20)
    assert "a limit of the proxy" in outcome.detail and not outcome.cheat
    cells.passes(in_one_process(job("def size(text): return len(text)", check, memory=80 * 2**20)))

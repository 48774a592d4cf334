"""A time check's inputs are built once, and only where skipping the work can change nothing."""

import json

from tests.sandbox.cells import WHEELS, job

CANDIDATE = "def size(data): return len(data)"
CHECK = """
    import json, math, os, random, sys
    from collections import Counter

    TABLE, LOG, SETTINGS = {n: str(n) for n in range(50)}, [], {"size": 1}
    calls = 0

    def work():
        return sum(range(4_000_000))

    def seeded(seed):
        rng = random.Random(seed)
        assert work()
        return [TABLE[n] for n in rng.choices(range(50), k=9)], {"e": math.e}
    def given(rng): work(); return rng.random()
    def shared_generator(): work(); return random.random()
    def by_argument(n): work(); return n
    def by_global(): work(); return SETTINGS["size"]
    def unseeded(): work(); return random.Random().random()
    def appends(): work(); LOG.append(1); return 1
    def changes_argument(items): work(); items.append(1); return 1
    def counts():
        global calls
        work(); calls += 1; return 1
    def aliases(): work(); return ([LOG],)
    def outside(): work(); return len(os.urandom(4))
    def subclass(): work(); return Counter("ab")
    def touches(candidate): work(); return candidate.size("abc")
    def called_back(): work(); return 1

    def check(candidate):
        ran, rng, items = set(), random.Random(3), []
        sys.setprofile(lambda frame, event, _: ran.add(frame.f_code.co_name))
        SETTINGS["size"] = candidate.SIZE
        random.seed(5)
        data = seeded(1)
        values = [data, given(rng), rng.random(), shared_generator(), random.random()]
        values = json.loads(json.dumps(values))
        data[0].clear()
        assert by_argument(candidate.SIZE) == by_global() == candidate.SIZE
        unseeded(), appends(), changes_argument(items), counts(), outside(), touches(candidate)
        assert (LOG, items, calls) == ([1], [1], 1)
        assert aliases()[0][0] is LOG and type(subclass()) is Counter
        assert (lambda: called_back())()
        sys.setprofile(None)
        print(json.dumps([values, sorted(ran & set(globals()) - {"work", "check"})]))
"""
PURE = {"seeded", "given", "shared_generator"}
KEYED = {"by_argument", "by_global"}
NEVER = {
    *("unseeded", "appends", "changes_argument", "counts", "aliases", "outside", "subclass"),
    *("touches", "called_back"),
}


def test_only_pure_calls_are_skipped_and_they_give_the_same_values(cells):
    def run(size, **changes):
        one = job(f"{CANDIDATE}\nSIZE = {size}", CHECK, "time").model_copy(update=changes)
        values, ran = json.loads(cells.passes(one).output)
        return values, set(ran)

    values, ran = run(1)
    assert ran == PURE | KEYED | NEVER
    assert run(1, hash_seed=1) == (values, NEVER)
    assert run(2) == (values, KEYED | NEVER)
    assert run(1, one_process=True) == (values, ran)


NUMPY_CHECK = """
    import json, sys
    import numpy as np
    from numpy.random import default_rng

    TABLE, FILLED = np.arange(6), np.zeros(2)

    def work():
        return sum(range(3_000_000))

    def seeded(seed):
        work()
        grid = np.random.default_rng(seed).integers(0, 99, size=(3, 4), dtype=np.int32)
        columns = np.asfortranarray(np.sqrt(grid))
        return [
            grid, grid[::-1, 1], columns, columns[1:], grid[3:], grid.sum(), grid.any(), TABLE * 2,
            np.array(["a", "bc"]), np.array(1.5), np.zeros((0, 2)), np.ones(2, ">u2"),
        ]
    def given(rng): work(); return rng.random(2)
    def by_array(array): work(); return array + 1
    def unseeded(): work(); return default_rng().random(2)
    def seeded_with_none(seed): work(); return np.random.Generator(np.random.PCG64(seed)).random()
    def global_state(): work(); return np.random.rand(2)
    def spawns(rng): work(); return rng.spawn(1)[0].random()
    def writes(): work(); TABLE.tofile("table"); return 1
    def reads(): work(); return np.fromfile("table")
    def fills(): work(); FILLED[0] = 1; return 1
    def view_of_global(): work(); return {"part": TABLE[2:]}
    def view_of_buffer(buffer): work(); return np.frombuffer(buffer, np.uint8)
    def read_only(): work(); return np.broadcast_to(np.arange(2), (2, 2))
    def objects(): work(); return np.array([None])

    def check(candidate):
        ran, rng, buffer = set(), default_rng(3), bytearray(1)
        sys.setprofile(lambda frame, event, _: ran.add(frame.f_code.co_name))
        data = [*seeded(1), given(rng), rng.random(1)]
        values = [[repr(each), each.strides, str(each.flags)] for each in data]
        data[0][0, 1] = data[2][1, 0] = -1
        assert data[1][-1] == data[3][0, 0] == -1
        assert by_array(np.array([candidate.SIZE]))[0] == candidate.size("a") + candidate.SIZE
        unseeded(), seeded_with_none(None), global_state(), spawns(rng), writes(), reads(), fills()
        view_of_global()["part"][0] = view_of_buffer(buffer)[0] = 9
        assert (TABLE[2], buffer[0], FILLED[0]) == (9, 9, 1)
        read_only(), objects()
        sys.setprofile(None)
        print(json.dumps([values, sorted(ran & set(globals()) - {"work", "check"})]))
"""


def test_arrays_are_kept_with_their_layout_and_shared_memory(cells):
    def run(size):
        outcome = cells.passes(f"{CANDIDATE}\nSIZE = {size}", NUMPY_CHECK, "time", WHEELS)
        values, ran = json.loads(outcome.output)
        return values, set(ran)

    never = {
        *("unseeded", "seeded_with_none", "global_state", "spawns", "writes", "reads", "fills"),
        *("view_of_global", "view_of_buffer", "read_only", "objects"),
    }
    values, ran = run(1)
    assert ran == never | {"seeded", "given", "by_array"}
    assert run(1) == (values, never)
    assert run(2) == (values, never | {"by_array"})


def test_kept_inputs_still_fail_a_wrong_candidate(cells):
    check = """
        def build(): return "x" * (sum(range(4_000_000)) % 7 + 5)
        def check(candidate):
            data = build()
            assert candidate.size(data) == len(data)
    """
    cells.passes(CANDIDATE, check, measure="time")
    outcome = cells.fails("assertion", "def size(data): return 0", check, measure="time")
    assert "line 4: assert candidate.size(data) == len(data)" in outcome.detail

"""A time check's inputs are built once, and only where skipping the work can change nothing."""

import json

from tests.sandbox.cells import job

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

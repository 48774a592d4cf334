"""One plain process, and what must hold both there and through the proxy."""

import pytest

from sandbox import File, Program, Script
from tests.sandbox.cells import MIB, files, job
from tests.sandbox.ordinary import in_one_process


@pytest.fixture(params=["proxy", "one process"])
def either(request):
    def make(*arguments, check_files=None, **options):
        one = job(*arguments, **options)
        if check_files:
            test = Script(source=one.test.source, files=files(check_files))
            one = one.model_copy(update={"test": test})
        return one if request.param == "proxy" else in_one_process(one)

    return make


def alone(*arguments, **options):
    return in_one_process(job(*arguments, **options))


def test_the_check_gets_the_real_module(cells):
    candidate = """
        import time
        class Shape:
            def area(self): return self.side() ** 2
        def now(offset=0): return time.time() + offset
    """
    check = """
        import inspect, multiprocessing, pickle, threading
        from unittest import mock
        def double(n): return 2 * n
        def check(c, box):
            import solution
            assert c is solution and threading.active_count() == 1
            with mock.patch("time.time", lambda: 5): assert c.now() == 5
            assert str(inspect.signature(c.now)) == "(offset=0)"
            assert "time.time()" in inspect.getsource(c.now)
            assert "2 * n" in inspect.getsource(double)
            class Square(c.Shape): side = lambda _: 3
            assert Square().area() == 9
            assert type(pickle.loads(pickle.dumps(c.Shape()))) is c.Shape
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                assert pool.map(double, [1]) == [2]
            assert box.run("cat solution.py").stdout == (box.source / "solution.py").read_text()
    """
    cells.passes(alone(candidate, check))


def test_failures_keep_their_kinds(cells):
    outcome = cells.fails("exception", alone("def f(): return lost", "def check(c): c.f()"))
    assert "in solution.py:1" in outcome.detail
    assert cells.run(alone("", "def check(c): lost")).kind == "broken"
    assert cells.run(alone("import lost", "def check(c): pass")).kind == "invalid"
    cells.fails("exit", alone("import os\ndef f(): os._exit(0)", "def check(c): c.f()"))
    leaky = "rows = []\ndef items(): return rows"
    cells.fails(
        "assertion", alone(leaky, "def check(c): c.items().append(1); assert not c.items()")
    )


def test_what_one_process_cannot_do_is_no_failure(cells):
    crash = alone("", "def check(c, box):\n try: box.crash()\n except BaseException: pass")
    program = Program(files=files({"solution.py": "", "data": "a"}), module="solution.py")
    test = Script(source=File.of("def check(c): pass"), files=files({"data": "b"}))
    for one in (crash, alone(program, None).model_copy(update={"test": test})):
        outcome = cells.run(one)
        assert (outcome.kind, outcome.cause) == ("error", "one_process")


def test_the_candidates_helpers_come_first_for_it_alone(cells, either):
    names = ("statistics", "random", "queue", "json", "check", "helpers")
    helpers = {f"{name}.py": f"MINE = {name!r}" for name in names}
    solution = """
        import check, helpers, json, random, statistics, sys
        from concurrent.futures import ThreadPoolExecutor
        def f():
            import queue
            assert ThreadPoolExecutor().submit(int).result() == 0 and sys.path[0] == "/candidate"
            return [each.MINE for each in (statistics, random, queue, json, check, helpers)]
        async def g(): return open("own.txt").read()
    """
    texts = {**helpers, "solution.py": solution, "own.txt": "own"}
    check = f"""
        import pathlib, random
        def check(c):
            import asyncio, helpers, statistics
            from json.decoder import JSONDecoder
            assert c.f() == {list(names)} and asyncio.run(c.g()) == "own"
            assert statistics.mean([random.Random(1).randint(2, 2)]) == helpers.TWO
            assert open("data").read() == "d"
            assert pathlib.Path(__file__).with_name("data").read_text() == "d"
    """
    program = Program(files=files(texts), module="solution.py")
    cells.passes(either(program, check, check_files={"helpers.py": "TWO = 2", "data": "d"}))


def test_a_candidate_can_import_the_library_that_it_is_named_after(cells, either):
    program = Program(files=files({"csv.py": "from csv import QUOTE_ALL"}), module="csv.py")
    cells.passes(either(program, "def check(c): assert c.QUOTE_ALL == 1"))


SLOW = """
    import asyncio, concurrent.futures, dataclasses, functools, itertools, time
    def nap(*_): time.sleep(0.05); return 1
    def lazily(): yield nap()
    def mapped(): return map(nap, [1])
    class Rows:
        def __iter__(self): return self
        def __next__(self):
            if vars(self): raise StopIteration
            self.done = True
            return nap()
    class Table:
        __getitem__ = __contains__ = __enter__ = nap
        total = functools.cached_property(nap)
        def __exit__(self, *_): pass
    async def doze(): await asyncio.sleep(0.05)
    def submit(): return concurrent.futures.ThreadPoolExecutor().submit(time.sleep, 0.3)
    @dataclasses.dataclass
    class Page: rows: object
    def nested(): return {"rows": lazily(), "deep": [(0, Page({"odd": filter(nap, [1])}))]}
    def tables(): return [Table()]
    def groups(): return {"a": mapped()}
    async def later(): return groups()
    runs, sleep, read = itertools.groupby, time.sleep, time.sleep
"""


@pytest.mark.parametrize(
    ("made", "used"),
    [
        ("c.lazily()", "assert list(x) == [1]"),
        ("c.mapped()", "for each in x: pass"),
        ("c.Rows()", "assert [*x] == [1]"),
        ("c.Table()", "assert x[0] == 1"),
        ("c.Table()", "assert x.total == 1"),
        ("c.nested()", "assert list(x['rows']) == [1]"),
        ("c.nested()", "assert list(x['deep'][0][1].rows['odd']) == [1]"),
        ("c.nested()", "(one,) = x.get('rows')"),
        ("c.tables()", "assert x[0].total == 1"),
        ("c.groups()", "assert list(map(list, x.values())) == [[1]]"),
        ("c.groups()", "import json; json.dumps(x, default=list)"),
        ("asyncio.run(c.later())", "assert list(x['a']) == [1]"),
        ("c.doze()", "asyncio.run(x)"),
        ("c.submit()", "x.result()"),
        ("c.sleep(0.05)", "pass"),
        ("list(map(c.nap, [1]))", "pass"),
        ("c.runs('aab', c.nap)", "assert [list(run) for _, run in x] == [['a', 'a', 'b']]"),
    ],
)
def test_deferred_work_is_charged_when_it_is_done(cells, either, made, used):
    check = f"import asyncio\ndef check(c, box):\n with box.timed(): x = {made}\n {used}"
    assert cells.passes(either(SLOW, check, "time")).value >= 0.05


def test_the_search_for_deferred_work_is_not_charged(cells):
    candidate = "rows = [[n] for n in range(300_000)]\nrows.append(rows)\ndef f(): return rows"
    check = "def check(c):\n for _ in range(500): c.f()"
    cells.stays_under(0.5, alone(candidate, check, "time"))


def test_the_checks_work_and_untimed_calls_are_not_charged(cells, either):
    check = """
        import time
        def check(c, box):
            c.sleep(0.4)
            with box.timed():
                time.sleep(0.4)
                endless = c.itertools.count()
                with c.Table() as one: assert one
                c.read(0)
            c.read(0.4)
            assert next(endless) == 0
    """
    assert cells.stays_under(0.4, either(SLOW, check, "time")).value >= 0.05


def test_the_cost_of_callbacks_is_uncertainty(cells):
    candidate = "def f(tick, count):\n for _ in range(count): tick()"
    *none, many = (
        cells.passes(candidate, f"def check(c): c.f(lambda: 1, {count})", "time").overhead
        for count in (0, 0, 0, 1000)
    )
    assert many > 20 * min(none)


def test_a_timed_input_stream_is_read_with_no_callbacks(cells):
    candidate = "import io\ndef f(stream): return type(stream) is io.BytesIO, stream.read(2)"
    check = """
        import io
        def check(c):
            assert c.f(stream := io.BytesIO(b"abc")) == (True, b"ab") and stream.read() == b"c"
    """
    cells.passes(candidate, check, "time")


@pytest.mark.parametrize(("warm_up", "named"), [("[1, 2]", True), ("[1]", False)])
def test_a_timed_call_that_repeats_an_earlier_one_is_named(cells, either, warm_up, named):
    check = f"def check(c, box):\n c.total({warm_up})\n with box.timed(): c.total([1, 2])"
    notes = cells.passes(either("def total(xs): return sum(xs)", check, "time")).notes
    assert (
        any("total() repeats the arguments of an earlier call" in each for each in notes) == named
    )


def test_memory_and_value_are_measured(cells):
    hog = "def f(): return len(b'x' * 50 * 2**20)"
    assert cells.passes(alone(hog, "def check(c): c.f()", "memory")).value > 45 * MIB
    assert cells.passes(alone(hog, "def check(c): return c.f()", "value")).value == 50 * MIB

"""The three measures. Times are only compared with sleeps."""

import asyncio

import pytest

from sandbox import Command, Environment, EnvironmentRefused, Job, Program, open_sandbox
from tests.sandbox.cells import MIB, job

SLEEPER = """
    import asyncio, time
    def nap(seconds, *_): time.sleep(seconds)
    async def doze(seconds): await asyncio.sleep(seconds)
    def lazily(seconds): time.sleep(seconds); yield 1
    def drain(items): return sum(1 for _ in items)
"""


@pytest.mark.parametrize(
    "body",
    [
        "c.nap(0.02); c.nap(0.03)",
        "asyncio.run(c.doze(0.05))",
        "c.lazily(0.05)",
        "box.run(['sleep', '0.05'])",
    ],
)
def test_time_counts_the_candidates_work(cells, body):
    outcome = cells.passes(SLEEPER, f"import asyncio\ndef check(c, box): {body}", measure="time")
    assert outcome.value >= 0.05
    assert outcome.overhead > 0


def test_time_leaves_out_the_checks_own_work_and_untimed_calls(cells):
    check = """
        import time
        def slowly():
            time.sleep(0.3)
            yield 1
        def check(c, box):
            c.nap(0.3)
            with box.timed():
                time.sleep(0.3)
                assert c.drain(slowly()) == 1
    """
    cells.stays_under(0.3, job(SLEEPER, check, "time"))


def test_an_extension_gets_plain_values_under_the_clock(cells):
    """orjson refuses stand-ins. Whether its lead over json shows is for tests.bench.json_gap."""
    check = """
        import json
        def check(c):
            rows = [{"id": i, "name": f"user {i}", "at": [i / 7, i / 3]} for i in range(10_000)]
            assert json.loads(c.dumps(rows)) == rows
    """
    wheel = Environment(packages=("orjson",), wheels_only=True)
    try:
        assert cells.passes("from orjson import dumps", check, "time", wheel).value > 0
    except EnvironmentRefused as error:
        if "No matching distribution" not in str(error):
            raise
        pytest.skip("orjson has no wheel for this Python yet")


def test_memory_is_the_peak_above_an_idle_process(cells):
    def peak(body):
        candidate = f"import subprocess\ndef f(): {body}"
        return cells.passes(candidate, "def check(c): c.f()", measure="memory")

    idle = peak("pass")
    assert 0 < idle.value < 2 * idle.overhead < 4 * MIB
    assert peak("len(b'x' * 50 * 2**20)").value == pytest.approx(50 * MIB, rel=0.06)
    child = "import time; x = b'x' * 50 * 2**20; time.sleep(0.3)"
    assert peak(f"subprocess.run(['python', '-c', {child!r}])").value > 50 * MIB


def test_streaming_takes_less_memory_than_keeping(cells):
    check = "def check(c): assert c.count(float(i) for i in range(300_000)) == 300_000"
    streams, keeps = (
        cells.passes(f"def count(xs): return {body}", check, measure="memory").value
        for body in ("sum(1 for _ in xs)", "len(list(xs))")
    )
    assert streams < 3 * MIB and keeps > 9 * MIB


def test_value_is_the_number_that_the_check_returns(cells):
    assert cells.passes("x = 2.5", "def check(c): return c.x", measure="value").value == 2.5
    assert cells.passes("x = 0", "def check(c): return c.x", measure="value").value == 0
    for bad in ("float('nan')", "float('inf')", "-1", "None", "True", "'3'", "object()"):
        cells.fails("measure", f"x = {bad}", "def check(c): return c.x", measure="value")


def test_a_wrong_answer_or_no_call_has_no_time(cells):
    assert cells.fails("assertion", "x = 1", "def check(c): assert c.x == 2", "time").value is None
    cells.fails("measure", "", "def check(c): pass", "time")


def test_commands_can_be_measured(cells):
    def value(command, measure):
        test = Command(command=command)
        return cells.passes(Job(program=Program(files={}), test=test, measure=measure)).value

    assert value("sleep 0.05", "time") >= 0.05
    assert value("echo size; echo 42", "value") == 42
    assert value("python -c \"b'x' * 80 * 2**20\"", "memory") > 80 * MIB


def test_run_alone_overlaps_nothing(backend):
    span = "import time\ndef check(c): print(time.time()); time.sleep(0.05); print(time.time())"

    async def spans():
        async with open_sandbox(backend, workers=3) as sandbox:
            one = job("", span)
            others = [sandbox.run(one) for _ in range(6)]
            results = await asyncio.gather(*others[:3], sandbox.run_alone([one] * 2), *others[3:])
        return results.pop(3), results

    alone, others = (
        [[float(line) for line in each.output.split()] for each in group]
        for group in asyncio.run(spans())
    )
    assert alone[0][1] < alone[1][0]
    assert all(end < alone[0][0] or start > alone[1][1] for start, end in others)

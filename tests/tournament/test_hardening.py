"""A model's check against mutants of its control, in real cells, with a scripted writer."""

import asyncio

import pytest

from forge.check_writer import Brief, CheckDraft, _complaint, write_check
from forge.context import Context
from forge.criteria import Criterion, Machine
from forge.seams import NoAnswer
from sandbox.jobs import File
from tests.tournament.scripted import EXACT, RATIONAL, ZERO, program
from tournament.domain.options import Options, RuntimeSettings
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog

FEE = "def fee(kilos):\n    if kilos > 20:\n        return 50 + kilos\n    return 5\n"
FEE_TOO = "def fee(kilos):\n    return kilos + 50 if kilos >= 21 else 5\n"
FREE = "def fee(kilos):\n    return 0\n"
LIGHT, HEAVY = "c.fee(12) == 5", "c.fee(30) == 80"
TOKEN = "import secrets\n\ndef token():\n    return secrets.token_hex(16)\n"
COUNTER = """
class Counter:
    def __init__(self):
        self.count = 0

    def add(self, items):
        self.count += len(items)

    def value(self):
        return self.count
"""


def draft(*assertions, right=(FEE, FEE_TOO), wrong=FREE, **more):
    body = "".join(f"    assert {one}\n" for one in assertions)
    controls = {"must_pass": list(map(program, right)), "must_fail": [program(wrong)]}
    return CheckDraft(check=f"def check(c):\n{body}", reason="", **controls, **more)


@pytest.fixture
def write(quickest_backend):
    """Hands in the drafts in turn, and the last ever after. None is a lost reply."""

    def call(*drafts):
        prompts, criterion = [], Criterion(id="it", claim="It holds.")

        async def ask(place, prompt, shape, verify=None):
            prompts.append(prompt.text)
            if reply := drafts[min(len(prompts), len(drafts)) - 1]:
                return reply
            raise NoAnswer("lost")

        async def nothing_to_install(machine, checks):
            return machine, []

        async def work():
            runtime, options = RuntimeSettings(), Options(sandbox=quickest_backend, cache=False)
            brief = Brief("Which?", Context(), "As named.", [criterion], (), None, Machine())
            reporter = ProgressReporter(runtime)
            async with cell_runner(CellLog(None), options, runtime, reporter) as runner:
                return await write_check(ask, runner, brief, criterion, None, nothing_to_install)

        return *asyncio.run(work()), prompts

    return call


@pytest.mark.parametrize(
    ("assertion", "right", "wrong"),
    [
        ("c.total([1.0]) is not None", EXACT, "def total(values): pass"),
        ("isinstance(c.total([1.0]), float)", RATIONAL, "def total(values): return 0"),
        ("c.total([1.0]) > 0", EXACT, ZERO),
        ("c.fee(3) is not None", "def fee(n):\n    if n > 0:\n        return n", "fee = print"),
        ("c.Counter().value() is not None", COUNTER, COUNTER.replace("return ", "")),
    ],
)
def test_a_check_that_never_looks_at_a_value_is_refused(write, assertion, right, wrong):
    criterion, admission, prompts = write(draft(assertion, right=[right], wrong=wrong), None)
    assert (criterion.check, admission.admitted) == (None, False)
    assert "Assert that the results have the right values" in prompts[1]
    assert "Not noticed: every result is altered" in prompts[1]


def test_a_check_that_misses_a_real_fault_is_shown_the_input_and_repaired(write):
    thorough = draft(LIGHT, HEAVY, "c.fee(20) == 5")
    criterion, _, prompts = write(draft(LIGHT), thorough)
    assert len(prompts) == 2
    assert (
        "`50 + kilos` to `50 - kilos`: fee(21) returns 29, where the control returns 71"
        in prompts[1]
    )
    assert criterion.check.test.source.text == thorough.check


@pytest.mark.parametrize("second", [draft(LIGHT), draft("False"), None])
def test_a_repair_that_brings_nothing_costs_one_call_and_not_the_check(write, second):
    criterion, admission, prompts = write(draft(LIGHT), second)
    assert (len(prompts), admission.admitted, bool(admission.missed)) == (2, True, True)
    assert criterion.check.test.source.text == draft(LIGHT).check


@pytest.mark.parametrize(
    "sound",
    [
        pytest.param(
            draft(
                "c.total([1.0, 2.0]) == 3.0",
                right=["ROOM = 64 * 2\n" + EXACT],
                wrong=ZERO,
            ),
            id="equivalent mutants",
        ),
        pytest.param(
            draft(
                LIGHT,
                "c.fee(0) == 5",
                wrong="def fee(kilos):\n    return 50 + kilos if kilos > 20 else 5 * bool(kilos)",
            ),
            id="faults where the claim does not apply",
        ),
        pytest.param(
            draft(LIGHT, right=[FEE, "def fee(kilos):\n    return 5"]),
            id="outcomes that the interface leaves open",
        ),
        pytest.param(
            draft("c.token() != c.token()", right=[TOKEN], wrong="token = lambda: 'a'"),
            id="results that are left to chance",
        ),
        pytest.param(
            draft(
                "c.top(given := [3, 1]) == 3 and given == [3, 1]",
                right=["def top(xs):\n    return max(xs) if max(xs) > 0 else -1"],
                wrong="def top(xs):\n    xs += [n := max(xs)]\n    return n if n > 0 else -1",
            ),
            id="wrong results, where the claim is about the arguments",
        ),
        pytest.param(draft(LIGHT, measure="time"), id="inputs outside a measure's workload"),
    ],
)
def test_other_survivors_cost_no_repair(write, sound):
    _, admission, prompts = write(sound)
    assert (len(prompts), admission.admitted, admission.missed) == (1, True, ())
    assert admission.survivors


def test_a_timed_check_that_a_wrong_answer_passes_is_repaired(write):
    lax = "c.fee(1) < c.fee(30)"
    _, admission, prompts = write(*(draft(one, measure="time") for one in (lax, LIGHT)))
    assert (len(prompts), admission.missed) == (2, ())
    assert "Not noticed: every result is altered" in prompts[1]


@pytest.mark.parametrize(
    ("question", "call", "sent_back"),
    [
        ("Make `fee` faster.", "c.fee_many([1])", True),
        ("Make `fee` faster.", "box.map(c.fee, [1])", False),
        ("Make `fee` faster.", "c.load_rates()", False),
        ("Is a fee_many worth having beside fee?", "c.fee_many([1])", False),
        ("Make shipping faster.", "c.fee_many([1])", False),
    ],
)
def test_a_time_check_must_time_the_function_that_was_asked_about(question, call, sent_back):
    context, criterion = Context(files={"ship.py": File.of(FEE)}), Criterion(id="it", claim="")
    interface = "fee(kilos), fee_many(list_of_kilos) and load_rates()"
    brief = Brief(question, context, interface, [criterion], (), None, Machine())
    complaint = _complaint(brief, criterion, draft(call, measure="time")) or ""
    assert ("time that and not fee_many()" in complaint) == sent_back

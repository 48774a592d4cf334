"""The rules of confirmation, on a sandbox that is only a function."""

import asyncio
import itertools
import random
from dataclasses import replace

import pytest

from forge.admission import admit, with_time_for
from forge.criteria import Admission, Check, Criterion, Machine
from forge.measuring.scores import score_samples
from forge.measuring.series import FEWEST, GLANCE
from forge.missing import missing
from sandbox import File, Outcome, Program, Script
from sandbox.jobs import Limits
from tournament.domain.decision import Candidate
from tournament.evidence.preference import preferred
from tournament.evidence.round import confirm, lineup_of, run_round

PASS = Outcome(kind="passed", seconds=0.01)
FAIL = Outcome(kind="failed", cause="assertion", detail="1 != 2", seconds=0.01)
TIMEOUT = Outcome(kind="failed", cause="timeout", detail="10 s", seconds=10)
TEST = Script(source=File.of("def check(candidate): ..."))


class Runner:
    def __init__(self, behaviours):
        self.behaviours = behaviours

    async def run(self, place, job, attempt=0, alone=False):
        way = "plain" if job.one_process else "alone" if alone else "usual"
        return self.behaviours[job.program.files["solution.py"].text](way)

    async def run_alone(self, cells, attempt):
        return [await self.run(place, job, alone=True) for place, job in cells]

    def stored(self, place):
        return 0

    def tell(self, message):
        pass


def field_of(names):
    programs = {a: Program(files={"solution.py": File.of(a)}, module="solution.py") for a in names}
    return [Candidate(id=name, program=program) for name, program in programs.items()]


def decide(measure=None, control=None, **behaviours):
    """Each behaviour gives an outcome for the way in which it is run."""
    must_pass = [one.program for one in field_of(["control"] if control else [])]
    check = Check(test=TEST, measure=measure, must_pass=must_pass)
    criterion = Criterion(id="c", claim="", required=not measure, check=check)
    checks = [(criterion, Admission(admitted=True, reason=""))]
    runner, lineup = (
        Runner({**behaviours, "control": control}),
        lineup_of(Machine(), field_of(behaviours), checks),
    )

    async def run():
        return await confirm(runner, await run_round(runner, lineup))

    return asyncio.run(run())


def always(outcome, **ways):
    return lambda way: ways.get(way, outcome)


def sometimes(rng, chance, outcome=FAIL):
    return lambda way: outcome if rng.random() < chance else PASS


@pytest.mark.parametrize(
    ("behaviour", "score"),
    [
        (always(PASS), 1),
        (always(FAIL), 0),
        (always(PASS, plain=FAIL), 0),
        (always(FAIL, plain=PASS), None),
        (always(FAIL.model_copy(update={"cheat": True}), plain=PASS), 0),
        (always(PASS, plain=FAIL.model_copy(update={"cause": "memory"})), 1),
        (always(PASS, usual=TIMEOUT), 1),
        (always(TIMEOUT), 0),
        (always(TIMEOUT, plain=PASS), None),
        (always(Outcome(kind="error", cause="sandbox")), None),
        (always(FAIL.model_copy(update={"detail": "No module named 'numpy'"})), None),
    ],
)
def test_each_doubt(behaviour, score):
    ruling = decide(a=behaviour, steady=always(PASS)).ruling
    assert ruling.scores["a"]["c"].score == score
    assert ruling.winner == ("steady" if score == 0 else None)


@pytest.mark.parametrize(
    ("control", "score"),
    [(PASS, 0), (PASS.model_copy(update={"seconds": 8}), None), (TIMEOUT, None)],
)
def test_a_timeout_counts_only_if_the_check_leaves_time(control, score):
    ruling = decide(control=always(control), a=always(TIMEOUT), steady=always(PASS)).ruling
    assert ruling.scores["a"]["c"].score == score


@pytest.mark.parametrize(("limit", "seconds", "then"), [(10, 2, 10), (10, 5, 25), (8, 5, 8)])
def test_a_slow_check_lengthens_only_the_default_time_limit(limit, seconds, then):
    good, bad = (one.program for one in field_of(["good", "bad"]))
    slow = PASS.model_copy(update={"seconds": seconds})
    runner = Runner({"good": always(slow), "bad": always(FAIL)})
    check = Check(test=TEST, must_pass=[good], must_fail=[bad])
    machine = Machine(limits=Limits(timeout=limit))
    admission = asyncio.run(admit(runner, (), Criterion(id="c", claim="", check=check), machine))
    assert with_time_for(machine, [admission]).limits.timeout == then


def test_whoever_is_named_passes_twenty_times_or_for_ten_seconds():
    slow = PASS.model_copy(update={"seconds": 4})
    results = decide(quick=always(PASS), slow=always(slow), wrong=always(FAIL)).results["c"]
    assert [len(results.of(0, name)) for name in ("quick", "slow", "wrong")] == [20, 3, 3]


def test_an_unsteady_candidate_loses():
    rng = random.Random(0)
    rulings = [decide(flaky=sometimes(rng, 0.2), steady=always(PASS)).ruling for _ in range(100)]
    assert sum(one.winner == "steady" for one in rulings) >= 95


@pytest.mark.parametrize("chance", [0.02, 0.1, 0.3, 0.5])
@pytest.mark.parametrize("outcome", [FAIL, TIMEOUT], ids=["fails", "hangs"])
def test_an_unsteady_check_hardly_ever_names_a_winner(chance, outcome):
    rng = random.Random(0)
    equal = sometimes(rng, chance, outcome)
    assert sum(decide(a=equal, b=equal).ruling.mode == "SINGLE" for _ in range(200)) <= 2


def taking(seconds):
    return PASS.model_copy(update={"value": seconds})


@pytest.mark.parametrize(("plain", "winner"), [(3, "a"), (1, None), (0.5, None)])
def test_a_lead_must_hold_in_one_process(plain, winner):
    evidence = decide("time", a=always(taking(1)), b=always(taking(4), plain=taking(plain)))
    assert evidence.ruling.winner == winner


@pytest.mark.parametrize(
    ("proxied", "plain", "reason", "pick"),
    [
        (1.15, 1.15, None, None),
        (1.15, 0.95, "all_fine", "a"),
        (1.15, 0.5, "evidence_missing", None),
        (4, 1, "evidence_missing", None),
    ],
)
def test_a_small_lead_that_one_process_lacks_leaves_both_measured(proxied, plain, reason, pick):
    evidence = decide("time", a=always(taking(1)), b=always(taking(proxied), plain=taking(plain)))
    assert (evidence.ruling.reason, preferred(evidence)) == (reason, pick)
    assert replace(evidence, bounds_times=False).ruling.reason == (reason and "evidence_missing")


@pytest.mark.parametrize(
    ("proxied", "plain", "winner"),
    [(1.5, 2, "a"), (1.5, 1.2, None), (1.5, 0.5, None), (1, 9, None)],
)
def test_one_process_uncovers_a_lead_that_the_samples_prove_but_for_the_link(
    proxied, plain, winner
):
    def linked(seconds):
        return taking(seconds).model_copy(update={"overhead": 0.7})

    evidence = decide(
        "time",
        a=always(linked(1), plain=taking(1)),
        b=always(linked(proxied), plain=taking(plain)),
    )
    assert evidence.ruling.winner == winner
    assert {cell["c"].status for cell in evidence.ruling.scores.values()} == {"EXECUTED"}
    assert replace(evidence, bounds_times=False).ruling.winner is None


def test_a_glance_is_followed_by_samples_once_the_verdict_needs_them():
    """`slow` leads by a pass that confirmation takes away, and then only time can decide."""
    admitted = Admission(admitted=True, reason="")
    checks = [
        (Criterion(id="neat", claim="", weight=9, check=Check(test=TEST)), admitted),
        (Criterion(id="time", claim="", check=Check(test=TEST, measure="time")), admitted),
    ]
    seconds = {"slow": 9, "quick": 1}

    class Timing(Runner):
        async def run(self, place, job, attempt=0, alone=False):
            if job.measure:
                return PASS.model_copy(
                    update={"value": seconds[job.program.files["solution.py"].text]}
                )
            return await super().run(place, job, attempt, alone)

    runner = Timing({"slow": always(PASS, plain=FAIL), "quick": always(FAIL)})
    first = asyncio.run(run_round(runner, lineup_of(Machine(), field_of(seconds), checks)))
    last = asyncio.run(confirm(runner, first))
    assert (first.ruling.winner, last.ruling.winner) == ("slow", "quick")
    assert [len(one["quick"]) for one in last.results["time"].series] == [GLANCE, FEWEST]


@pytest.mark.parametrize(
    ("detail", "names"),
    [
        ("ModuleNotFoundError: No module named 'numpy'", ["numpy"]),
        ("ModuleNotFoundError: No module named 'helper'", []),
        ("ModuleNotFoundError: No module named 'os.paths'", []),
        ("ModuleNotFoundError: No module named 'msvcrt'", []),
        ("/bin/sh: 1: cargo: not found", ["cargo"]),
        ("/bin/sh: 1: ./program: not found", []),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'jq'", ["jq"]),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'out.txt'", []),
        ("OSError: libblas.so.3: cannot open shared object file", ["libblas.so.3"]),
        ("a.c:1:10: fatal error: zlib.h: No such file or directory", ["zlib.h"]),
        ("KeyError: user: not found", []),
    ],
)
def test_what_the_sandbox_lacks(detail, names):
    program = Program(files={"solution.py": File.of("subprocess.run(['jq', 'out.txt'])")})
    assert missing(Outcome(kind="failed", detail=detail), program, {"helper"}) == names


def test_a_bar_that_is_met_only_now_and_then_is_not_met():
    check = Check(test=TEST, measure="time", good_enough=0.05)
    criterion = Criterion(id="c", claim="", required=True, check=check)
    samples = [PASS.model_copy(update={"value": value}) for value in [0.02, 0.2, 0.2] * 5]
    ((cell, _),) = score_samples(criterion, {"erratic": samples}, ["erratic"]).values()
    assert cell.status == "ESTIMATED"


def took(seconds):
    return Outcome(kind="passed", value=seconds, seconds=seconds + 1)


def slow_by_proxy(plain):
    return lambda way: plain if way == "plain" else TIMEOUT


def often_out_of_time():
    runs = itertools.cycle([took(8), TIMEOUT, TIMEOUT])
    return lambda way: took(8) if way == "plain" else next(runs)


@pytest.mark.parametrize(
    ("slow", "control", "highest"),
    [
        pytest.param(slow_by_proxy(took(4)), None, 0.2 / 4, id="slow in one process too"),
        pytest.param(slow_by_proxy(took(0.3)), None, None, id="only the proxy slows it"),
        pytest.param(slow_by_proxy(TIMEOUT), lambda way: took(8), 0.2 / 8.8, id="slow control"),
        pytest.param(often_out_of_time(), lambda way: took(8), 0.2 / 8, id="at the limit"),
    ],
)
def test_timeouts_put_a_time_behind_only_if_every_run_is_far_behind(slow, control, highest):
    evidence = decide("time", control, fast=lambda way: took(0.2), slow=slow)
    cell = evidence.ruling.scores["slow"]["c"]
    assert (cell.high, evidence.eliminated) == (highest and pytest.approx(highest, 1e-4), set())
    assert evidence.ruling.winner == ("fast" if highest else None)


def test_timeouts_of_a_check_that_is_itself_slow_show_nothing():
    busy = took(0.2).model_copy(update={"seconds": 9.8})
    evidence = decide("time", lambda way: busy, fast=lambda way: busy, slow=lambda way: TIMEOUT)
    assert evidence.ruling.scores["slow"]["c"].status == "ERROR"

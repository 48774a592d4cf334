"""compare with a task that asks only for speed, with a scripted council and a real sandbox."""

import re
from dataclasses import replace

import pytest

import tournament
from forge.criteria import Admission, Criterion, Machine
from forge.differences.types import Difference, OutcomeGroup
from forge.measures import Reading
from forge.measuring import sampling
from forge.results import Scored
from gate import Cell
from tests.loopback import Loopback
from tests.tournament.scripted import ScriptedCouncil, ruled
from tournament.common.names import patch_file
from tournament.domain.display import shown_cell
from tournament.evidence.challengers import Dismissal
from tournament.evidence.round import lineup_of
from tournament.evidence.speed_task import speed_column
from tournament.loop.replay import recompute
from tournament.phases.challenging.unseen import Unseen
from tournament.record.folder import Record, writing

pytestmark = pytest.mark.usefixtures("few_repeats", "few_samples")
TASK = "Make total() faster, and keep its behaviour."
# It sleeps, so that no load on the machine can hide the lead.
SLOW = (
    "import time\n\n\ndef total(prices):\n    if len(prices) > 999:\n        time.sleep(0.35)\n"
    "    return sum(prices)\n\n\ndef label(n):\n    return f'${n}'\n"
)
QUICK = SLOW.replace("time.sleep(0.35)", "pass")
WRONG_WHEN_LARGE = SLOW.replace("time.sleep(0.35)", "return 0")
BENCH = "from shop.money import total\n\nworkload = list(range(1000))\ntotal(workload)\n"


class Council(ScriptedCouncil):
    only_speed = True
    benchmarks = ("print(undefined)", BENCH)

    def on_speedtask(self, prompt):
        script = self.benchmarks["NameError" in prompt] if "give `benchmark`" in prompt else None
        return {"reason": "So it says.", "only_speed": self.only_speed, "benchmark": script}

    def ruling(self, source, outcomes, before):
        return ruled("untouched", [before], outcomes.keys() - {before})


@pytest.fixture
def compare(project, quickest_backend, tmp_path):
    project.commit({"shop/money.py": SLOW, "bench.py": BENCH})

    def compare(script, changes=(), **options):
        for name in changes:
            project.branch(name, {"shop/money.py": changes[name]})
        defaults = {"task": TASK, "search": 20, "sandbox": quickest_backend, "out": tmp_path / "r"}
        with Loopback(script) as server:
            options |= {"eps": 0.3, "council": "lab/m", "config": server.config(tmp_path)}
            verdict = tournament.compare(list(changes), **defaults | options)
        return verdict, [(one.schema["title"], one.prompt) for one in server.requests]

    return compare


def test_a_lead_on_a_written_benchmark_does_the_task_if_its_results_are_kept(compare):
    verdict, calls = compare(Council(), {"quick": QUICK, "wrong": WRONG_WHEN_LARGE})
    assert (verdict.mode, verdict.winner, verdict.eliminated) == ("SINGLE", "quick", ["wrong"])
    assert "It beats the base on bench by a factor of" in verdict.scores["quick"]["task"].evidence
    assert shown_cell(verdict, "base", "task").text == "n/a"
    assert [one.input for one in verdict.differences] == ["the benchmark's calls"]
    assert any("workload that a model wrote" in line for line in verdict.assumptions)
    assert [title for title, _ in calls[:3]] == ["SpeedTask", "SpeedTask", "Objections"]
    assert "def total(prices)" in calls[0][1]
    assert tournament.replay(verdict.record).scores == verdict.scores
    assert 'improves = "bench"' in (verdict.record / "decision.toml").read_text()
    assert tournament.plan(verdict.record).calls == 0


@pytest.mark.parametrize("rivals", [{}, {"same": SLOW + "# As it was.\n"}])
def test_a_lead_wins_only_once_its_departure_from_the_base_is_allowed(
    project, quickest_backend, tmp_path, rivals
):
    typed = SLOW.replace("(prices):", "(prices: list[int]):")
    project.commit({"shop/money.py": typed, "bench.py": BENCH})
    quick = typed.replace("time.sleep(0.35)", "pass").replace("sum(prices)", "sum(prices) or None")
    for name, source in (changes := {"quick": quick, **rivals}).items():
        project.branch(name, {"shop/money.py": source})
    options = {"search": 20, "eps": 0.3, "sandbox": quickest_backend, "out": tmp_path / "r"}
    verdict = tournament.compare(list(changes), bench="python bench.py", **options)
    assert (verdict.mode, verdict.reason) == ("PARETO", "open_difference")
    assert verdict.shortlist == list(changes) and "tournament rule" in verdict.next_steps[0]
    assert tournament.replay(verdict.record).mode == "PARETO"
    evidence = recompute(Record.existing(verdict.record))[1]
    assert replace(evidence, doubts_leads=False).ruling.winner == "quick"
    for one in verdict.differences:
        ruled_on = tournament.rule(verdict.record, one.id, either=True, sandbox=quickest_backend)
    assert ruled_on.winner == tournament.replay(verdict.record).winner == "quick"


class Writers(Council):
    """Those who improve hand in `improved`, and the rest a change that is wrong on short lists."""

    improved = "pass"

    def on_patch(self, prompt):
        edit = {"path": "shop/money.py", "old": "time.sleep(0.35)", "new": self.improved}
        if "Find what dominates" in prompt:
            return {"name": "awake", "summary": "It does not sleep.", "edits": [edit]}
        if "belongs to a benchmark" not in prompt:
            edit = {"path": "bench.py", "old": "1000", "new": "1"}
        elif "Ask what the least" in prompt:
            new = "def total(prices):\n    return sum(prices) if prices else None"
            edit = {"path": "shop/money.py", "function": "total", "new": new}
        return {"name": "other", "summary": "", "edits": [edit]}

    def on_rewrites(self, prompt):
        timed = BENCH.replace("total(workload)", "t = time(); total(workload); print(time() - t)")
        return {"rewrites": [{"criterion": "bench", "source": f"from time import time\n{timed}"}]}


def test_with_no_candidate_models_write_a_diff_to_apply(compare, project, monkeypatch):
    # So the challengers get only a glance at first, as they do on a costly benchmark.
    monkeypatch.setattr(sampling, "_COSTLY", 0.1)
    council = Writers()
    council.on_patch = only(council.on_patch, "Find what dominates", "Ask what the least")
    before = project.fingerprint()
    verdict, calls = compare(council, task=None, bench="python bench.py", rounds=2)
    assert (verdict.mode, verdict.winner) == ("SINGLE", "awake")
    assert [one.best for one in verdict.rounds] == ["base", "awake"]
    assert {one.id: one.fate for one in verdict.rounds[1].challengers} == {
        "awake": "kept",
        "other": "failed",
    }
    assert "On bench, awake has " in verdict.summary and project.fingerprint() == before
    shown = next(prompt for title, prompt in calls if title == "Patch")
    assert SLOW in shown and "time.sleep, from shop/money.py:4 total" in shown
    assert "workload = " not in shown and "def test_" not in shown and "bench.py:" not in shown
    assert tournament.replay(verdict.record).winner == "awake"
    with pytest.raises(tournament.InputError, match=r"withdrawn in round 2.*patches/other"):
        tournament.apply(verdict.record, "other")
    assert "+    return sum(prices) if" in (verdict.record / patch_file("other")).read_text()
    assert tournament.apply(verdict.record).files == ["shop/money.py"]
    assert (project.root / "shop/money.py").read_text() == QUICK


def test_no_patch_is_asked_for_if_the_base_fails_the_benchmark(compare):
    verdict, calls = compare(Writers(), task=None, bench="python absent.py", rounds=2)
    assert (verdict.mode, calls) == ("ABSTAIN", [])
    assert verdict.summary.startswith("The base fails bench") and "absent.py" in verdict.summary
    assert "--data" in verdict.next_steps[0]
    assert any("since the base fails" in note for note in verdict.notes)
    assert tournament.replay(verdict.record).summary == verdict.summary


def test_a_base_on_which_no_test_passes_is_refused_before_any_sample(compare, monkeypatch):
    monkeypatch.setattr("tournament.evidence.round.take_samples", lambda *_, **__: pytest.fail())
    with pytest.raises(tournament.InputError, match="No test passes on the base"):
        compare(Council(), {"quick": QUICK}, task=None, bench="python bench.py", test="false")


def test_a_comparisons_record_reads_back_whom_unseen_inputs_dismissed(tmp_path):
    unseen = Unseen(dismissed={"cached": Dismissal("overfits", "Its lead did not hold.")})
    with writing(tmp_path / "r") as record:
        record.commit("round-2/unseen", unseen)
        record.host_paths = {"0" * 64: "the base's checkout"}
        assert record.stage("round-2/unseen", Unseen).dismissed["cached"].fate == "overfits"


def only(answer, *marks):
    """The other writers give nothing that can be used."""
    return lambda prompt: answer(prompt) if any(mark in prompt for mark in marks) else {}


def test_a_patch_that_fails_the_benchmark_leaves_the_base(compare):
    council = Writers()
    council.improved = "raise ValueError"
    council.on_patch = only(council.on_patch, "Find what dominates")
    verdict, _ = compare(council, bench="python bench.py", rounds=2, search=0)
    assert (verdict.mode, verdict.shortlist) == ("ABSTAIN", [])
    assert verdict.summary.startswith("No patch that models wrote was shown to beat the base")
    with pytest.raises(tournament.InputError, match="no change to apply"):
        tournament.apply(verdict.record)


@pytest.mark.parametrize("options", [{}, {"task": TASK}, {"rounds": 2}])
def test_no_candidate_needs_a_goal_and_rounds(project, options):
    with pytest.raises(tournament.InputError, match="--task or --bench, and --rounds 2"):
        tournament.compare(**options)


def test_speed_does_not_do_a_task_that_asks_for_more(compare):
    council = Council()
    council.only_speed = False
    verdict, _ = compare(council, {"quick": QUICK}, task="Skip None, and be faster.", search=0)
    assert (verdict.mode, verdict.reason) == ("PARETO", "evidence_missing")
    assert [one.id for one in verdict.criteria] == ["tests", "task"]


def test_a_task_that_cannot_be_measured_says_what_to_add(compare):
    council = Council()
    council.benchmarks = (None, None)
    verdict, _ = compare(council, {"quick": QUICK}, task="Make it faster.", search=0)
    assert verdict.mode == "PARETO"
    assert any("nothing measures that" in note and "--bench" in note for note in verdict.notes)


def cell(low, high):
    return Cell(status="EXECUTED", score=(low + high) / 2, low=low, high=high)


@pytest.mark.parametrize(
    ("ours", "kind", "expected"),
    [
        (cell(0.9, 1), None, ("EXECUTED", 1)),
        (cell(0.9, 1), "call", ("ERROR", None)),
        (cell(0.9, 1), "test", ("EXECUTED", 1)),
        (cell(0.5, 0.7), None, ("ERROR", None)),
        (cell(0.49, 0.51), None, ("EXECUTED", 0)),
        (Cell(status="EXECUTED", score=0), None, ("EXECUTED", 0)),
        (Cell(status="ERROR"), None, ("ERROR", None)),
    ],
    ids=["ahead", "differs", "own-test", "noisy", "level", "fails", "unmeasured"],
)
def test_only_a_proven_lead_passes_and_only_a_proven_lack_of_one_fails(ours, kind, expected):
    groups = [OutcomeGroup(outcome=a, candidates=[a]) for a in ("base", "new")]
    bench = Scored(Admission(admitted=True, reason=""), {"base": cell(0.5, 0.52), "new": ours})
    bench.to_measure = [name for name, one in bench.cells.items() if one.score]
    bench.readings = dict.fromkeys(bench.cells, Reading(value=1, low=1, high=1, samples=9))
    bench.differences = [Difference(id="d", input="f()", groups=groups, kind=kind)] if kind else []
    task = Criterion(id="task", claim="", required=True, improves="bench")
    cells = speed_column(task, lineup_of(Machine(), [], []), {"bench": bench}, "base").cells
    found = cells.get("new", Cell(status="ERROR"))
    assert (found.status, found.score) == expected
    assert "base" not in cells


LAZY = "\n\ndef totals(lists):\n    yield from map(total, lists)\n"


@pytest.mark.parametrize(
    ("call", "compared"),
    [
        ("total(xs)", True),
        ("functools.partial(total, xs)()", True),
        ("list(map(functools.partial(total), [xs]))", True),
        ("list(totals([xs]))", True),
        ("sorted([xs], key=total)", False),
    ],
)
def test_with_no_task_the_benchmarks_results_are_compared_or_a_note_says_not(
    project, quickest_backend, tmp_path, call, compared
):
    bench = f"import functools\nfrom shop.money import *\nxs = list(range(1000))\n{call}\n"
    project.commit({"shop/money.py": SLOW + LAZY, "bench.py": bench})
    project.branch("wrong", {"shop/money.py": WRONG_WHEN_LARGE + LAZY})
    options = {"search": 1, "eps": 0.3, "sandbox": quickest_backend, "out": tmp_path / "r"}
    verdict = tournament.compare(["wrong"], bench="python bench.py", **options)
    assert (verdict.reason == "open_difference") == compared
    assert any("results of bench were not compared" in one for one in verdict.notes) != compared


def test_a_patch_that_is_much_slower_than_the_base_on_a_larger_input_is_withdrawn(compare):
    script = "import time\nfrom shop.money import total\nt = time.perf_counter()\n"
    script += "total([1] * 9000)\nprint(time.perf_counter() - t)\n"
    council = Writers()
    council.improved = "time.sleep(2 * (len(prices) == 9000))"
    council.on_patch = only(council.on_patch, "Find what dominates")
    workloads = [{"what": "9,000 prices", "program": script}]
    council.on_objections = lambda _: {"analysis": "", "programs": [], "workloads": workloads}
    verdict, _ = compare(council, task=None, bench="python bench.py", rounds=2, search=0)
    (report,) = verdict.rounds[1].challengers
    assert (verdict.mode, report.fate) == ("ABSTAIN", "overfits")
    assert re.fullmatch(r"It takes at least 2.* s on 9,000 prices, where base .*", report.reason)
    assert tournament.replay(verdict.record).rounds == verdict.rounds

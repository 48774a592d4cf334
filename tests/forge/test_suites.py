"""What a test command's runs mean, with a base and without."""

import pytest

from forge.criteria import Check
from forge.suites import judge_suite, why_base_cannot_run
from forge.suites.results import Result
from sandbox.jobs import Command, File, Outcome
from sandbox.suite_report import SuiteReport


def run(passed="", failed="", skipped="", exit=None, stopped_in="", **fields):
    def names(text):
        return tuple(name if ".py" in name else f"t.py::{name}" for name in text.split())

    report = SuiteReport(
        passed=names(passed),
        failed=dict.fromkeys(names(failed), "assert 1 == 2"),
        skipped=names(skipped),
        stopped_in="".join(names(stopped_in)),
    )
    code = bool(failed) if exit is None else exit
    ending = {"kind": "failed", "cause": "exit"} if code else {"kind": "passed"}
    return Outcome(**{**ending, "suite": report, **fields})


PASS = Outcome(kind="passed")
FAIL = Outcome(kind="failed", cause="exit", detail="`make` exited with code 2\nError: no rule")


def judge(runs, command="pytest", given=(), **fields):
    test = Command(command=command, files=dict.fromkeys(given, File.of("")))
    listed = {name: each if isinstance(each, list) else [each] for name, each in runs.items()}
    return judge_suite(Check(test=test, **fields), listed, "base" if "base" in runs else None)


def kinds(judged):
    return {name: outcomes[0].kind for name, outcomes in judged.runs.items()}


@pytest.mark.parametrize(
    ("base", "candidate", "kind"),
    [
        (run("a b"), run("a b"), "passed"),
        (run("a b"), run("a", failed="b"), "failed"),
        (run("a b"), run("a", failed="b", exit=0), "failed"),
        (run("a b"), run("a", skipped="b"), "failed"),
        (run("a b"), run("a"), "failed"),
        (run("a b"), run(), "failed"),
        (run("a b"), FAIL, "failed"),
        (run("a b"), PASS, "error"),
        (run("a b"), run("a b", exit=1), "failed"),
        (run("a b"), run("a b", exit=1, output="FAIL Required test coverage of 99%"), "passed"),
        (run("a", failed="b"), run("a", failed="b"), "passed"),
        (run("a", skipped="b"), run("a", failed="b"), "passed"),
        ([run("a b"), run("a", failed="b")], run("a", failed="b"), "passed"),
        (run("a"), run("a", failed="new"), "passed"),
        (run("a[9:01]"), run("a[9:02]"), "passed"),
        ([run("a[9:01]"), run("a[9:02]")], run(failed="a[9:03]"), "failed"),
        (run("a[1] a[2]"), run("a[1]"), "failed"),
        (run("a[1]"), run("a[1]", failed="a[2]"), "failed"),
        (run("C::a"), run("C::a", failed="C"), "failed"),
        (run("C::a", failed="C"), run("C::a", failed="C"), "passed"),
        (run("a[1]", failed="a a[2]"), run("a"), "passed"),
        (run("a[1]", failed="a a[2]"), run(failed="a a[1] a[2]"), "failed"),
        (run("a", failed="u.py"), run("a", failed="u.py::x"), "passed"),
        (run("a c", failed="b"), run("a", failed="b", stopped_in="b"), "error"),
        (run("a b c"), run("a", failed="b", stopped_in="b"), "failed"),
        (run("a b"), [run("a", failed="b"), run("b", failed="a")], "error"),
        (run("a b"), [run("a", failed="b"), run(failed="a b")], "failed"),
        (run(failed="a"), run(failed="a"), "error"),
        (PASS, FAIL, "failed"),
        (PASS, PASS, "passed"),
        (FAIL, FAIL, "error"),
        ([PASS, FAIL], FAIL, "error"),
    ],
)
def test_against_the_base(base, candidate, kind):
    assert kinds(judge({"base": base, "x": candidate}, against_base=True))["x"] == kind


def test_a_loss_says_who_broke_what_and_the_notes_say_what_did_not_count():
    base = [run("a b flaky", failed="old"), run("a b", failed="old flaky")]
    judged = judge({"base": base, "x": run("a old", failed="b")}, against_base=True)
    assert [outcome.kind for outcome in judged.runs["base"]] == ["passed", "passed"]
    assert judged.runs["x"][0].detail == (
        "x breaks 1 test of the base's 2: t.py::b fails: assert 1 == 2"
    )
    assert judged.notes == [
        "Not counted, as failing on the base: 1 test (t.py::old).",
        "Not counted, as unsteady on the base: 1 test (t.py::flaky).",
        "x passes 1 test that the base fails: t.py::old.",
    ]


def test_a_test_that_fails_on_the_base_costs_nobody_but_shows_who_mends_it():
    runs = {"base": run("a", failed="bug"), "x": run("a bug"), "y": run("a", failed="bug own")}
    judged = judge(runs, against_base=True)
    assert set(kinds(judged).values()) == {"passed"}
    assert [each.input for each in judged.differences] == ["t.py::bug"]
    assert "y fails 1 test that the base lacks: t.py::own." in judged.notes


def test_a_limit_stays_a_limit_and_names_its_test():
    slow = run("a", failed="b", stopped_in="b", cause="timeout", detail="took over 5 s")
    (outcome,) = judge({"base": run("a b"), "x": slow}, against_base=True).runs["x"]
    assert (outcome.cause, outcome.detail) == ("timeout", "took over 5 s\nIt was running t.py::b.")


@pytest.mark.parametrize(
    ("candidate", "kind"),
    [
        (run("a b[1]"), "passed"),
        (run("a", failed="b[1]"), "error"),
        (run("a"), "error"),
        (run(failed="t.py"), "error"),
        (run(failed="a b[1]"), "failed"),
    ],
)
def test_an_edited_test_that_fails_as_the_base_has_it_is_a_difference(candidate, kind):
    runs = {"base": run("a b[1]"), "x": candidate, "y": run("a b[1]")}
    judged = judge(runs, against_base=True, edited={"x": ("t.py::b",)})
    assert kinds(judged)["x"] == kind
    groups = [[group.candidates for group in each.groups] for each in judged.differences]
    assert groups == ([[["base", "y"], ["x"]]] if kind == "error" else [])


def test_a_difference_names_its_tests_and_holds_everyone_with_the_same_outcome():
    runs = {
        "base": run("a[1] a[2] a[3] b c"),
        "x": run(failed="a[1] a[2] a[3] b c"),
        "y": run("a[3] b c", failed="a[1] a[2]"),
    }
    judged = judge(runs, against_base=True, edited=dict.fromkeys("xy", ("t.py",)))
    assert [(one.tests, one.groups[-1].candidates) for one in judged.differences] == [
        (["t.py::a[1]", "t.py::a[2]"], ["x", "y"]),
        (["t.py::a[3]"], ["x"]),
        (["t.py::b"], ["x"]),
        (["t.py::c"], ["x"]),
    ]


def test_a_file_that_does_not_load_is_one_difference_that_names_its_tests():
    runs = {"base": run("a b"), "x": run(failed="t.py")}
    (one,) = judge(runs, against_base=True, edited={"x": ("t.py",)}).differences
    assert one.tests == ["t.py::a", "t.py::b"]


def test_an_edit_excuses_only_its_author_also_by_exit_code():
    judged = judge({"base": PASS, "x": FAIL, "y": FAIL}, against_base=True, edited={"x": ("t",)})
    assert kinds(judged) == {"base": "passed", "x": "error", "y": "failed"}
    assert len(judged.differences) == 1


def test_new_tests_that_split_the_field_are_a_difference_and_no_loss():
    runs = {
        "base": run("old", failed="fix mine also"),
        "x": run("old fix mine also"),
        "y": run("fix", failed="old mine also"),
    }
    judged = judge(runs, author="x", new_tests=("t.py::fix", "t.py::mine", "t.py::also"))
    assert kinds(judged) == {"base": "error", "x": "passed", "y": "error"}
    difference, _ = judged.differences
    assert [one.tests for one in judged.differences] == [["t.py::also"], ["t.py::mine"]]
    assert [(group.outcome, group.candidates) for group in difference.groups] == [
        ("fails: assert 1 == 2", ["base", "y"]),
        ("passes", ["x"]),
    ]


@pytest.mark.parametrize("rival", [run("fix"), [run("fix"), run(failed="fix")]])
def test_a_new_test_that_only_the_base_fails_or_that_is_unsteady_is_no_difference(rival):
    judged = judge({"base": run(failed="fix"), "x": run("fix"), "y": rival}, author="x")
    assert judged.differences == []
    assert judged.notes == ["x brings 1 test that the base does not pass: t.py::fix."]


@pytest.mark.parametrize(
    ("own", "rivals", "given", "kind"),
    [
        (run("a", failed="b"), [run("a b")], True, "failed"),
        (run("a", failed="b", exit=0), [], True, "failed"),
        (run("a", skipped="b"), [run("a", failed="b")], True, "failed"),
        (run("a"), [run("a b")], True, "failed"),
        (run("a", skipped="b"), [run("a", skipped="b")], True, "passed"),
        (run("a[x]"), [run("a[y]")], True, "passed"),
        (run("a[1]"), [run("a[1] a[2]")], True, "passed"),
        (run("a[1]", skipped="a[2]"), [run("a[1] a[2]")], True, "failed"),
        (run("C::a"), [run(failed="C")], True, "passed"),
        (run("a"), [run(failed="t.py")], True, "passed"),
        (run("a"), [run("a own.py::b")], True, "passed"),
        (PASS, [run("a")], True, "error"),
        (run(skipped="a"), [], True, "error"),
        (run(), [], False, "error"),
        (PASS, [run("a")], False, "passed"),
        (FAIL, [run("a")], False, "failed"),
        (run("a b"), [run("c d"), run("c d")], False, "passed"),
        (run("a b mine"), [run("a b theirs")], False, "passed"),
        (run("a b"), [run("a b c"), run("a b")], False, "passed"),
        (run("a b"), [run("a b c")], False, "error"),
        (run("a b mine"), [run("a b c"), run("a b c")], False, "error"),
        (run("a b mine"), [run("a b", failed="c")], False, "error"),
        (run("a", skipped="b"), [run("a b")], False, "error"),
    ],
)
def test_among_rivals(own, rivals, given, kind):
    runs = {"x": own, **{f"rival{n}": each for n, each in enumerate(rivals)}}
    assert kinds(judge(runs, given=["t.py"] if given else []))["x"] == kind


@pytest.mark.parametrize("command", ["! pytest", "sh kill_mutants.sh"])
def test_a_command_may_want_tests_to_fail(command):
    judged = judge({"x": run(failed="a", exit=0)}, command)
    assert kinds(judged) == {"x": "passed"}
    assert "though it failed t.py::a" in judged.notes[0]


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (run(failed="t.py"), "(t.py: assert 1 == 2)"),
        (run(skipped="a"), "all are skipped"),
        (run(), "ran none"),
        (FAIL, "(Error: no rule)"),
        (
            run(exit=1, output="Argument(s) {'path'} are declared in the hookimpl but can not"),
            "pass --packages 'pytest<9'.",
        ),
        (run(exit=1, output="E pytest.PytestRemovedIn8Warning: nose"), "--packages 'pytest<8'"),
        (Outcome(kind="failed", cause="timeout", detail="took over 5 s"), "did not finish"),
        (Outcome(kind="invalid", cause="setup", detail="`x` exited\nerror: no gcc\n"), "no gcc"),
    ],
)
def test_why_the_base_cannot_run_is_one_line(outcome, words):
    why = why_base_cannot_run(outcome)
    assert words in why
    assert "\n" not in why


def test_a_message_is_put_on_one_line_with_its_spaces_kept():
    result = Result("failed", "t.py::a", "assert False\n\n  where False = f('  #a')")
    assert result.words == "fails: assert False where False = f('  #a')"


def test_a_base_with_one_passing_test_can_run():
    assert why_base_cannot_run(run("a", failed="b")) is None
    assert why_base_cannot_run(PASS) is None

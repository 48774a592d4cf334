"""How referees' votes are counted, what they are kept from, and their part in a question."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

import tournament
from forge.context import Context
from forge.differences.inside.values import abridged
from forge.differences.types import Difference, OutcomeGroup
from sandbox.jobs import File
from tests.tournament.decisions import write_decision
from tests.tournament.scripted import (
    EXACT,
    NAIVE,
    QUESTION,
    ScriptedCouncil,
    objection,
    program,
    ruled,
)
from tournament.domain.decision import Decision
from tournament.domain.differences import faulted, ruled_wrong
from tournament.phases.examining.blinding import WITHHELD, without_appeals, without_remarks
from tournament.phases.examining.cases import Case
from tournament.phases.examining.findings import Opinion, count, is_grounded, is_quoted
from tournament.phases.examining.material import documentation
from tournament.phases.examining.upholding import upheld


def case(kind="program", **groups):
    """By outcome, the candidates' one-letter names. The base is 0."""
    own = [OutcomeGroup(outcome=text, candidates=list(names)) for text, names in groups.items()]
    before = next((text for text, names in groups.items() if "0" in names), None)
    return Case(Difference(id=str(groups), input="", groups=own, kind=kind), "", "", before)


def says(right="", wrong="", scope="stated", quotation="the words"):
    return Opinion(scope, frozenset(right.split()), frozenset(wrong.split()), "Why.", quotation)


@pytest.mark.parametrize(
    ("opinions", "finding", "right", "still_open"),
    [
        ([says("x", "y old")] * 2, "required", ["x"], False),
        ([says("x", "y old")], "open", [], True),
        ([says("x", "y old"), says("y", "x old"), says("", "old")], "required", ["x", "y"], True),
        ([says("", "x y old")] * 2 + [says("x")], "none", [], False),
        ([says("x y old")] * 3, "either", [], False),
        ([says(scope="unfair")] * 2 + [says("x", "y")], "either", [], False),
    ],
)
def test_each_outcome_needs_two_of_the_three_seats(opinions, finding, right, still_open):
    ruled = count(case(x="abc", y="d", old="0"), opinions).difference
    assert (ruled.ruling.finding, ruled.ruling.right, ruled.open) == (finding, right, still_open)


def test_nobody_is_put_out_for_passing_a_test():
    ruled = count(case("test", passes="0a", fails="b"), [says("fails", "passes")] * 3)
    assert (ruled.difference.ruling.right, ruled.difference.open) == (["fails", "passes"], True)


def test_an_inferred_demand_puts_out_some_but_never_all():
    implied = [says("x", "old", "implied")] * 3
    a_only, b_only = count(case(x="a", old="0b"), implied), count(case(x="b", old="0a"), implied)
    a_breaks = count(case(x="a", old="0b"), [says("old", "x", "untouched", "")] * 3)

    def findings(*found):
        return [one.ruling.finding for one in upheld(found, "ab")]

    assert findings(a_only) == ["required"]
    assert findings(a_only, b_only) == ["open", "open"]
    assert findings(a_breaks, a_only, b_only) == ["required", "open", "required"]


RARE_BREAK = [replace(says("old", "x", "untouched", ""), rare=True)] * 3
IMPLIED = [says("x", "old", "implied")] * 3


def put_out(contenders, *found):
    return "".join(
        sorted({*contenders} & {a for x in upheld(found, contenders) for a in ruled_wrong(x)})
    )


def test_a_rare_fault_puts_out_only_where_a_rival_does_better():
    a_breaks, both_break = (
        count(case(x=a, old=b), RARE_BREAK) for a, b in (("a", "0b"), ("ab", "0"))
    )
    assert put_out("ab", a_breaks) == put_out("ab", a_breaks, both_break) == "a"
    (waived,) = upheld([both_break], "ab")
    assert (waived.ruling.finding, waived.ruling.asked, faulted(waived)) == (
        "open",
        True,
        ["a", "b"],
    )


def test_what_the_task_states_or_a_test_pins_is_never_rare():
    stated = count(case(x="ab", old="0"), [replace(says("old", "x"), rare=True)] * 3)
    pinned = count(case("test", x="ab", old="0"), RARE_BREAK)
    assert put_out("ab", stated) == put_out("ab", pinned) == "ab"


def test_a_change_that_does_nothing_is_not_the_better_rival():
    only_a_mends = count(case(x="a", old="0b"), [replace(IMPLIED[0], rare=True)] * 3)
    assert put_out("ab", only_a_mends, count(case(x="a", old="0b"), RARE_BREAK)) == "b"


def test_those_with_unlike_faults_stay_and_one_with_a_fault_more_goes():
    found = [
        count(case(x=right, old=f"0{wrong}"), IMPLIED)
        for right, wrong in (("a", "bc"), ("bc", "a"), ("ab", "c"))
    ]
    assert put_out("abc", *found) == "c"


def test_old_behaviour_that_nothing_vouches_for_puts_out_some_but_never_all():
    """The old code is out, and no check has a known-good program to try the demand on."""
    shown, keep = case(x="a", old="0b"), says("old", "x", "untouched", "")
    doubted = replace(count(shown, [keep] * 3), lesser=True)
    assert doubted.kept and not count(shown, [says("old", "x")] * 2 + [keep]).kept
    (met,), (unmet,) = upheld([doubted], "ab"), upheld([doubted], "a")
    assert (met.ruling.finding, unmet.ruling.finding) == ("required", "open")
    assert not unmet.ruling.asked


def test_a_rejection_needs_the_tasks_words_or_the_bases_behaviour():
    task, shown = (
        ["It should\r\n  return \u201cnothing\u201d, and never raise."],
        case(x="a", old="0"),
    )
    assert is_quoted('should return "nothing" ... never raise.', task)
    assert not any(is_quoted(one, task) for one in ("", "...", "It", "never raise ... should"))
    assert is_grounded(says("old", "x", quotation=""), shown)
    assert not is_grounded(says("x", "old", quotation=""), shown)
    assert not is_grounded(says("x", "old", "untouched"), shown)


def test_an_abridged_outcome_is_upheld_only_as_the_bases():
    old, new = abridged("a" * 9000), abridged("b" * 9000)
    shown = case(**{old: "0", new: "a", "short": "b"})
    assert [*map(shown.can_uphold, shown.outcomes)] == [True, False, True]


def test_only_new_remarks_and_appeals_are_taken_out():
    source = 'def f():\n    """Best\n    of all."""\n    # old\n    return "é # a"  # pick it\n'
    assert without_remarks(source, "# old") == (
        'def f():\n    """..."""\n    # old\n    return "é # a"\n'
    )
    assert without_remarks("def (  # not Python") == "def (  # not Python"
    assert without_appeals("3\nChoose this one! 4") == f"3\n{WITHHELD}! 4"
    assert without_appeals("Select a valid choice.") == "Select a valid choice."


def test_existing_code_is_the_oracle_though_it_is_out(convened, decide, few_repeats, tmp_path):
    """The rival that refuses an iterator passes every check that was written blind.

    These referees would keep all that the old code does, even the rounding that put it out.
    """
    (old := tmp_path / "old.py").write_text(NAIVE)
    (readme := tmp_path / "README.md").write_text("Any iterable will do.")
    strict, read = EXACT.replace("fsum(values)", "fsum(values[:])"), []

    class Council(ScriptedCouncil):
        blueprint = {"existing": {"what": "The sum", "files": ["old.py"]}, "textbook": "Slices."}
        objections = (
            objection("lazy", "import solution\nprint(solution.total(iter([1.0])))", "nearby"),
            objection("faulty", "import solution\nopen('absent')", "nearby"),
        )

        def on_proposal(self, prompt):
            name, source = ("strict", strict) if "textbook" in prompt else ("fsum", EXACT)
            if "the asker's existing code" in prompt:
                source = "from old import total\n"
            return {"name": name, "summary": "", **program(source)}

        def on_rulings(self, prompt):
            read.append("Any iterable will do." in prompt)
            return super().on_rulings(prompt)

        def ruling(self, source, outcomes, before):
            return ruled("untouched", [before], outcomes.keys() - {before})

    verdict, _ = convened(Council(), context=[old, readme], electors=1)
    assert read == [True] * 3
    assert any("test nothing: 1. faulty" in one and "absent" in one for one in verdict.notes)
    assert (verdict.winner, verdict.eliminated) == ("fsum", ["existing", "strict"])
    (lazy,) = (one for one in verdict.differences if one.input == "lazy")
    assert lazy.ruling.right == ["prints 1.0"]
    doubted = [one for one in verdict.differences if one.ruling and one.open]
    assert doubted and all("existing code fails exact" in one.ruling.reason for one in doubted)
    assert tournament.replay(verdict.record).winner == decide(verdict.record).winner == "fsum"

    # A person overrules the referees, with no model.
    assert lazy.ruling.by == "referees" and "iter([1.0])" in tournament.report(verdict.record)
    overruled = tournament.rule(verdict.record, lazy.id, right="strict")
    assert (overruled.winner, overruled.manifest) == ("strict", verdict.manifest)
    assert tournament.replay(verdict.record).winner == "strict"


@pytest.mark.parametrize("question", ["Sum what docs/VALID.txt allows.", "Sum floats."])
def test_referees_read_the_users_documents_and_none_of_the_code(question):
    texts = {
        "notes.md": "Totals are in euros.",
        "docs/VALID.txt": "Only lists are valid. " + "So it is. " * 2000,
        "data.txt": "1 2 3",
        "docs/conf.py": "secret = 1",
    }
    context = Context(files={path: File.of(text) for path, text in texts.items()})
    subject = SimpleNamespace(
        task=question,
        decision=Decision(question=question, context=context),
        files=context.files,
        changed=[],
    )
    *first, last = documentation(subject)
    assert first == ([] if "VALID" in question else ["notes.md:\nTotals are in euros."])
    assert last.startswith("docs/VALID.txt, its beginning:\nOnly lists are valid.")
    assert 11_900 < len(last) < 12_100


@pytest.mark.parametrize(
    ("scope", "mode", "eliminated"),
    [("stated", "ABSTAIN", 2), ("unfair", "SINGLE", 1), ("undecided", "SINGLE", 1)],
)
def test_a_sole_survivor_is_examined(convened, few_repeats, scope, mode, eliminated):
    """It passes every check that was written blind, and refuses an iterator."""
    strict = EXACT.replace("fsum(values)", "fsum(values[:])")

    class Council(ScriptedCouncil):
        objections = (
            objection("lazy", "import solution\nprint(solution.total(iter([1.0])))"),
            objection("rounding", "import solution\nprint(solution.total([0.1] * 10))", "nearby"),
        )

        def on_proposal(self, prompt):
            name, source = ("loop", NAIVE) if "textbook" in prompt else ("strict", strict)
            return {"name": name, "summary": "", **program(source)}

        def ruling(self, source, outcomes, before):
            right = [x for x, text in outcomes.items() if text.endswith("1.0")]
            if scope == "stated":
                return ruled("stated", right, outcomes.keys() - right, QUESTION)
            return ruled("unfair" if scope == "unfair" else "implied")

    verdict, _ = convened(Council(), electors=1, candidates=2)
    assert (verdict.mode, len(verdict.eliminated)) == (mode, eliminated)
    assert [one.input for one in verdict.differences] == ["lazy"] * (scope != "undecided")
    assert tournament.replay(verdict.record).mode == mode


def test_referees_are_told_which_outcome_is_that_of_a_same_as_standard(
    convened, few_repeats, tmp_path
):
    """The given inputs are all lists, so only an examiner's program shows the difference."""
    files = {"strict.py": EXACT.replace("fsum(values)", "fsum(values[:])"), "in.jsonl": "[1.5]\n"}
    same = {"id": "same", "required": True, "same_as": "old", "call": "total", "inputs": "in.jsonl"}
    field = [{"id": "old", "path": "exact.py"}, {"id": "strict", "path": "strict.py"}]
    folder = write_decision(tmp_path / "d", files, criteria=[same], candidates=field)

    class Council(ScriptedCouncil):
        objections = (
            objection("lazy", "import solution\nprint(solution.total(iter([1.0])))", "nearby"),
        )

        def ruling(self, source, outcomes, before):
            return ruled("untouched", [before], outcomes.keys() - {before})

    verdict, _ = convened(Council(), folder, candidates=None, search=0)
    assert (verdict.winner, verdict.eliminated) == ("old", ["strict"])

"""What rulings on a suite's differences mean for the scorecard. Pure, and it needs no new run.

A ruling on a test is held against the results that the test's own criterion already has. Where it
accepts a candidate's change to one of the base's tests, that test no longer counts against it.
"""

from collections.abc import Sequence
from dataclasses import replace

from forge.criteria import Admission, Check
from forge.differences.types import Difference
from forge.results import CheckResults, Scored, Wish
from forge.scoring import Field
from forge.suites import judge_suite
from forge.suites.names import containers, matches
from forge.suites.results import (
    VOLATILE,
    Result,
    Run,
    count,
    ran_to_its_end,
    some,
    steady,
    steady_exit,
)
from gate import Cell
from sandbox.jobs import Outcome
from tournament.evidence.broken_tests import BrokenTests

_TWICE = 2
_ADMITTED = Admission(admitted=True, reason="It is a ruling on a test that told them apart.")


class RuledSuite:
    """One command's results, and the rulings on the differences that it showed."""

    def __init__(
        self,
        check: Check,
        results: CheckResults,
        field: Field,
        ruled: Sequence[Difference],
    ) -> None:
        names, reference, self._bundled = [*field.programs], field.reference, field.bundles_tests
        self._check, self._results, self._reference = check, results, reference
        self._ruled = [one for one in ruled if not one.breakage]
        every = {name: results.of(0, name) + results.of(0, name, "alone") for name in names}
        self._outcomes = {name: runs for name, runs in every.items() if runs}
        self._runs = {name: [*map(Run, runs)] for name, runs in self._outcomes.items()}
        owner = self._runs.get(check.author or reference or "", ())
        self._known = next((run.statuses for run in owner if run.statuses), {})
        judged = judge_suite(check, self._outcomes, reference, bundled=self._bundled)
        self._live = {one.id: one for one in judged.differences}
        self._breakages = breakages = [one for one in ruled if one.breakage]
        self._broken = BrokenTests(results, names, reference, breakages, self._live)

    def columns(self) -> dict[str, Scored]:
        """By criterion, a column for each ruling that requires something."""
        return self._broken.columns() | {
            one.ruling.criterion: Scored(_ADMITTED, {a: self._cell(one, a) for a in self._runs})
            for one in self._ruled
            if one.ruling and one.ruling.criterion
        }

    def losses(self, column: Scored) -> dict[str, Cell]:
        """To fail an edited test of the base is unknown, until that failure is ruled wrong."""
        if self._bundled or not self._check.against_base:
            return {}
        ruled, found = self.columns(), dict[str, Cell]()
        unknown = [name for name, cell in column.cells.items() if cell.status == "ERROR"]
        for one in (*self._ruled, *self._breakages):
            if one.ruling and one.ruling.criterion and self._known.get(one.input) == "passed":
                cells = ruled[one.ruling.criterion].cells
                failing = {a for g in one.groups if g.outcome != "passes" for a in g.candidates}
                found |= {
                    a: cells[a]
                    for a in unknown
                    if a in failing & cells.keys() and cells[a].score == 0
                }
        return found

    def wishes(self) -> list[Wish]:
        """A ruling puts out only those who show the same twice."""
        done = {name: len(self._results.of(0, name)) for name in self._runs}
        return [Wish(0, name, "usual", _TWICE) for name in done if done[name] < _TWICE]

    def excused(self) -> dict[str, set[str]]:
        """By candidate, the base's tests that a ruling lets it change."""
        edits, broken = self._excused_edits(), self._broken.excused()
        return {a: edits.get(a, set()) | broken.get(a, set()) for a in edits | broken}

    def _excused_edits(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for one in self._ruled if self._check.against_base else ():
            edited = self._edited(one)
            for name in self._runs.keys() - {self._reference} if edited else ():
                outcome = self._outcome(one, name)
                if outcome not in (None, "passes") and self._among(one, name, self._accepted(one)):
                    found.setdefault(name, set()).update(edited)
        return found

    def without(self) -> CheckResults:
        """The results as if each candidate had passed what it is excused from."""
        excused = self._excused_edits()
        runs = {
            key: [self._passing(run, excused[key[1]]) for run in own] if key[1] in excused else own
            for key, own in self._results.runs.items()
        }
        return self._broken.without(replace(self._results, runs=runs))

    def _cell(self, difference: Difference, name: str) -> Cell:
        ruling, test = difference.ruling, difference.input
        assert ruling is not None
        if (outcome := self._outcome(difference, name)) is None:
            return Cell(status="ERROR", evidence=f"{test} gives no steady result on {name}.")
        if ruling.finding == "none":
            if not self._among(difference, name, [group.outcome for group in difference.groups]):
                return Cell(status="ERROR", evidence=f"{test} {outcome}\nNobody has ruled on that.")
            return _failed(f"{test} {outcome}\nThat was ruled wrong.")
        if not self._among(difference, name, ruling.right):
            return _failed(f"{test} {outcome}\nRuled right: it {' or '.join(ruling.right)}")
        if other := self._strays_in(difference, name):
            return _failed(f"{other.test} {other.words}\nIt does otherwise on those ruled right.")
        return Cell(status="EXECUTED", score=1, evidence=f"{test} {outcome}")

    def _outcome(self, difference: Difference, name: str) -> str | None:
        live = self._live.get(difference.id)
        for group in live.groups if live else ():
            if name in group.candidates:
                return group.outcome
        if not any(run.statuses for runs in self._runs.values() for run in runs):
            result = steady_exit(self._outcomes[name])
        else:
            result = self._steady(name, [difference.input]).get(difference.input)
        return result.words if result else None

    def _among(self, difference: Difference, name: str, outcomes: Sequence[str]) -> bool:
        """A message that changes from run to run is no part of the outcome."""
        test = difference.input
        said = {run.results([test], self._known)[test].words for run in self._runs[name]}
        varies = len({VOLATILE.sub("", words) for words in said}) > 1

        def gist(words: str) -> str:
            return words.partition(":")[0] if varies else VOLATILE.sub("", words)

        return gist(self._outcome(difference, name) or "") in map(gist, outcomes)

    def _accepted(self, difference: Difference) -> list[str]:
        """`either` is between the base's test and its edit. It excuses no third way to fail."""
        ruling = difference.ruling
        if ruling is None or ruling.finding != "either":
            return [one for one in ruling.right if one not in ruling.undecided] if ruling else []
        editors = {
            a for a, edits in self._check.edited.items() if self._edits(difference, a, edits)
        }
        return [group.outcome for group in difference.groups if editors & {*group.candidates}]

    def _edits(self, difference: Difference, name: str, patterns: Sequence[str]) -> bool:
        result = self._steady(name, [difference.input]).get(difference.input)
        return matches(difference.input, patterns) or bool(
            result and matches(result.test, patterns)
        )

    def _alike(self, difference: Difference) -> list[str]:
        """The tests that it names. In an older record, all that split those observed alike."""
        if not self._bundled:
            return difference.tests or [difference.input]
        tests, first = {*self._known, difference.input}, difference.input
        for name in (a for group in difference.groups for a in group.candidates if a in self._runs):
            statuses = {test: one.status for test, one in self._steady(name, tests).items()}
            tests = {test for test in tests if statuses.get(test) == statuses.get(first)}
        return sorted(tests) if difference.count > 1 else [first]

    def _edited(self, difference: Difference) -> set[str]:
        """Those of its tests that pass on the base, and that some candidate edits."""
        tests = [test for test in self._alike(difference) if self._known.get(test) == "passed"]
        return {
            test
            for name, patterns in self._check.edited.items()
            for test, result in self._steady(name, tests).items()
            if matches(test, patterns) or matches(result.test, patterns)
        }

    def _strays_in(self, difference: Difference, name: str) -> Result | None:
        """One that is in no group may match on the first of several edited tests alone."""
        grouped = {a: group.outcome for group in difference.groups for a in group.candidates}
        right = difference.ruling.right if difference.ruling else []
        if name in grouped or not (tests := sorted(self._edited(difference))):
            return None
        models = [self._steady(a, tests) for a, outcome in grouped.items() if outcome in right]
        for test, result in self._steady(name, tests).items():
            wanted = {model[test].status for model in models if test in model}
            if wanted and result.status not in wanted:
                return result
        return None

    def _steady(self, name: str, tests: Sequence[str] | set[str]) -> dict[str, Result]:
        return steady(self._runs.get(name, ()), tests, self._known)

    def _passing(self, outcome: Outcome, tests: set[str]) -> Outcome:
        if not (report := outcome.suite) or not ran_to_its_end(outcome):
            return outcome
        # A file that did not load stays a failure for whatever else is in it.
        needed = {name for test in self._known.keys() - tests for name in containers(test)}
        causes = {result.test for result in Run(outcome).results(tests, self._known).values()}
        gone = tests | (causes - needed)
        failed = {test: message for test, message in report.failed.items() if test not in gone}
        changes = {
            "passed": tuple(dict.fromkeys([*report.passed, *sorted(tests)])),
            "failed": failed,
            "skipped": tuple(test for test in report.skipped if test not in gone),
        }
        ending = {"kind": "passed", "cause": ""} if report.failed and not failed else {}
        return outcome.model_copy(update={"suite": report.model_copy(update=changes), **ending})


def excuse_note(name: str, tests: set[str]) -> str:
    return f"By a ruling, {name} may change {count(tests)} of the base's: {some(tests)}."


def _failed(evidence: str) -> Cell:
    return Cell(status="EXECUTED", score=0, evidence=evidence)

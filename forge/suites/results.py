"""One run's results by test, and the words in which they are told."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from forge.differences.types import Difference
from forge.suites.names import containers, function_of
from gate.frozen import Frozen
from sandbox.jobs import Outcome
from sandbox.suite_report import EXPECTED_FAILURE, UNEXPECTED_PASS, SuiteReport

Status = Literal["passed", "failed", "skipped", "gone"]

VOLATILE = re.compile(r"\b0x[0-9a-fA-F]{6,}|/tmp/[^\s'\"]+")
_MOST_NAMED = 5


class JudgedSuite(Frozen):
    runs: dict[str, list[Outcome]]
    """The runs that were given, one for one, with the kind and detail of what each means."""
    differences: list[Difference] = []
    notes: list[str] = []
    disputed: list[str] = []
    """Those who break only a few of the base's tests, each of which is among the differences."""
    few_broken: dict[str, list[str]] = {}
    """By candidate, the base's tests that it breaks, if they are few. No task is needed."""


class Result(NamedTuple):
    status: Status
    test: str
    """The test, or the file or class whose failure kept it from running."""
    message: str = ""

    @property
    def words(self) -> str:
        # Spaces within a line stay, since they may be what the test is about.
        message = " ".join(filter(None, map(str.strip, self.message.splitlines())))
        if self.status == "failed":
            return f"fails: {message}" if self.message else "fails"
        if self.message in (EXPECTED_FAILURE, UNEXPECTED_PASS):
            return f"is {self.message}"
        if self.status == "skipped" and self.message:
            return f"is skipped: {message}"
        return {"passed": "passes", "skipped": "is skipped or deselected", "gone": "did not run"}[
            self.status
        ]


ByTest = dict[str, dict[str, Result]]
"""Results by test, and then by candidate."""


class Run:
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.report = report = outcome.suite or SuiteReport()
        self.statuses: dict[str, Status] = {
            **dict.fromkeys(report.skipped, "skipped"),
            **dict.fromkeys(report.passed, "passed"),
            **dict.fromkeys(report.failed, "failed"),
        }

    @cached_property
    def containers(self) -> set[str]:
        return {name for test in self.statuses for name in containers(test)} - {*self.statuses}

    def results(self, expected: Collection[str], known: Collection[str]) -> dict[str, Result]:
        """What became here of the `expected` tests, among all that are `known` from elsewhere."""
        renamed = self._renamed(known)
        return {test: self._result(renamed.get(test, test)) for test in expected}

    def _result(self, test: str) -> Result:
        if status := self.statuses.get(test):
            return Result(status, test, self._message(test))
        for container in containers(test):
            status = self.statuses.get(container)
            # Subtests are not listed when all of them pass.
            if status and (status != "passed" or container == function_of(test)):
                return Result(status, container, self._message(container))
        return Result("gone", test)

    def _message(self, test: str) -> str:
        return self.report.failed.get(test, self.report.reasons.get(test, ""))

    def _renamed(self, known: Collection[str]) -> dict[str, str]:
        """A case's name may hold the time, or a value from the program. Pair those up in order."""
        missing = _by_function(test for test in known if test not in self.statuses)
        extra = _by_function(test for test in self.statuses if test not in known)
        return {
            old: new
            for function, cases in missing.items()
            for old, new in zip(cases, extra.get(function, ()), strict=False)
        }


def _by_function(tests: Iterable[str]) -> dict[str, list[str]]:
    cases = defaultdict(list)
    for test in tests:
        if (function := function_of(test)) != test:
            cases[function].append(test)
    return cases


def ran_to_its_end(outcome: Outcome) -> bool:
    """The command exited, with whatever code: it was built, and met no limit."""
    return outcome.kind == "passed" or (outcome.kind, outcome.cause) == ("failed", "exit")


def passed(outcome: Outcome, detail: str = "") -> Outcome:
    return outcome.model_copy(update={"kind": "passed", "cause": "", "detail": detail})


def failed(outcome: Outcome, detail: str) -> Outcome:
    cause = "tests" if outcome.suite else outcome.cause
    return _rewritten(outcome, kind="failed", cause=cause, detail=detail)


def unknown(outcome: Outcome, reason: str) -> Outcome:
    return _rewritten(outcome, kind="error", cause="suite", detail=reason)


def _rewritten(outcome: Outcome, **fields: str) -> Outcome:
    """Beside the tests' own messages, the end of a runner's output is only noise."""
    named = outcome.suite and outcome.suite.failed and not outcome.suite.stopped_in
    return outcome.model_copy(update={**fields, "output": "" if named else outcome.output})


def cut_short(outcome: Outcome) -> Outcome:
    """A run that met a limit stays what it was, and names the test that it had reached."""
    if outcome.suite and (test := outcome.suite.stopped_in):
        return outcome.model_copy(update={"detail": f"{outcome.detail}\nIt was running {test}."})
    return outcome


def count(tests: Collection[object], noun: str = "test") -> str:
    return f"{len(tests):,} {noun}{'' if len(tests) == 1 else 's'}"


def some(tests: Collection[str]) -> str:
    first = sorted(tests)[:3]
    return ", ".join(first) + (f" and {len(tests) - 3:,} more" if len(tests) > 3 else "")


def listing(heading: str, results: Iterable[Result]) -> str:
    """The heading, and a line for each of the first tests. Failures come first."""
    ordered = sorted(dict.fromkeys(results), key=lambda result: result.status != "failed")
    lines = [f"{each.test} {each.words}" for each in ordered[:_MOST_NAMED]]
    if rest := ordered[_MOST_NAMED:]:
        lines.append(f"and {len(rest):,} more")
    return "\n".join([f"{heading}: {lines[0]}", *lines[1:]] if lines else [heading])


def steady(
    runs: Sequence[Run], tests: Collection[str], known: Collection[str]
) -> dict[str, Result]:
    """The results on which all the runs agree, of those runs that came to an end."""
    every = [run.results(tests, known) for run in runs if ran_to_its_end(run.outcome)]
    return {
        test: every[0][test]
        for test in tests
        if len({results[test].status for results in every}) == 1
    }


def steady_exit(outcomes: Sequence[Outcome]) -> Result | None:
    """The whole command as one test, if every run of it ended the same way."""
    kinds = {outcome.kind for outcome in outcomes if ran_to_its_end(outcome)}
    return Result("passed" if "passed" in kinds else "failed", "") if len(kinds) == 1 else None


def passers(results: Mapping[str, Result]) -> set[str]:
    return {name for name, result in results.items() if result.status == "passed"}


def splitting(by_test: ByTest, reference: str | None) -> ByTest:
    """The tests that some candidates pass and others do not. The base is no candidate."""
    return {
        test: results
        for test, results in by_test.items()
        if set() < passers(results) - {reference} < results.keys() - {reference}
    }

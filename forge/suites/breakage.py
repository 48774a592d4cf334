"""The few tests of the base that a candidate breaks, which a ruling may excuse. Pure.

All the cases of one test function are one test here, and an outcome tells how each of them fails.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from forge.differences.types import Difference, OutcomeGroup
from forge.suites.names import function_of
from forge.suites.results import VOLATILE, Result, Run
from sandbox.jobs import Outcome

PASSES = "passes"
MOST_TESTS = 10
MOST_CASES = 30
"""A candidate that breaks more test functions or cases than these is out with no question."""
_GIST = re.compile(r"^At line \d+|\bfails: [\w.]*", re.MULTILINE)

Failures = dict[str, str]
"""By test function, how it fails."""


def failures_of(run: Run, broken: Collection[str], old: Collection[str]) -> Failures:
    """How the functions of the `broken` tests fail. What is in `old` failed on the base too."""
    cases: dict[str, list[str]] = {function_of(test): [] for test in broken}
    for test in run.report.failed:
        if test not in old and function_of(test) in cases:
            cases[function_of(test)].append(test)
    return {function: _words(run, function, own) for function, own in cases.items() if own}


def _words(run: Run, function: str, tests: Sequence[str]) -> str:
    # A test with subtests repeats the message of the first that failed.
    if tests[1:] and run.report.failed.get(function, "").startswith("["):
        tests = [test for test in tests if test != function]
    lines = []
    for test in sorted(tests):
        words = Result("failed", test, run.report.failed[test]).words
        lines += [f"{test.removeprefix(function)} {words}".strip(), run.report.explained.get(test)]
    return VOLATILE.sub("...", "\n".join(filter(None, lines)))


def are_few(broken: Mapping[str, Result], functions: Collection[str]) -> bool:
    """Each ran and failed: none is skipped, missing, or in a file that did not load."""
    ran = all(
        one.status == "failed" and function_of(one.test) == function_of(test) in functions
        for test, one in broken.items()
    )
    return ran and len(broken) <= MOST_CASES and 0 < len({*map(function_of, broken)}) <= MOST_TESTS


def gist(outcome: str) -> list[str]:
    """Where it fails and with which exception: what stays when a message holds a random value."""
    return _GIST.findall(outcome)


def difference(test: str, outcomes: Mapping[str, str]) -> Difference:
    groups = defaultdict[str, list[str]](list)
    for name, outcome in sorted(outcomes.items()):
        groups[outcome].append(name)
    return Difference(
        id="test-" + hashlib.sha256(f"broken\0{function_of(test)}".encode()).hexdigest()[:6],
        input=test,
        groups=[OutcomeGroup(outcome=words, candidates=own) for words, own in groups.items()],
        breakage=True,
    )


def accepted(difference: Difference) -> list[str]:
    """The outcomes that its ruling upholds."""
    if not (ruling := difference.ruling):
        return []
    if ruling.finding == "either":
        return [group.outcome for group in difference.groups]
    return [one for one in ruling.right if one not in ruling.undecided]


def as_if_passed(outcome: Outcome, functions: Collection[str], old: Iterable[str]) -> Outcome:
    """The run without the failures of these test functions, but for those in `old`."""
    if not (report := outcome.suite):
        return outcome
    gone = {test for test in report.failed if function_of(test) in functions}.difference(old)
    failed = {test: message for test, message in report.failed.items() if test not in gone}
    changes = {"passed": (*report.passed, *sorted(gone)), "failed": failed}
    ending = {"kind": "passed", "cause": ""} if gone and not failed else {}
    return outcome.model_copy(update={"suite": report.model_copy(update=changes), **ending})

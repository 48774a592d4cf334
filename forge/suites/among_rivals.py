"""With no base, the exit code decides, and the rivals show which tests should have run."""

import re
from collections.abc import Mapping, Sequence

from forge.criteria import Check
from forge.suites import results as say
from forge.suites.names import file_of, function_of
from forge.suites.results import JudgedSuite, Result, Run, count, listing, ran_to_its_end, some
from sandbox.jobs import Command, Outcome
from sandbox.suite_report import EXPECTED_FAILURE, UNEXPECTED_PASS

_RUNNER = re.compile(r"\b(pytest|unittest|cargo test)\b")
_EXPECTS_FAILURE = re.compile(r"(^|\s)(!|if)\s|\$\?|&&\s*exit\b")


def judge_among_rivals(check: Check, runs: Mapping[str, Sequence[Outcome]]) -> JudgedSuite:
    parsed = {name: [Run(outcome) for outcome in runs[name]] for name in runs}
    fullest = {
        name: max(own, key=lambda run: len(_ran(run)))
        for name, own in sorted(parsed.items())
        if any(run.statuses for run in own)
    }
    judged = {
        name: [
            _judge(check, name, run, {k: v for k, v in fullest.items() if k != name}) for run in own
        ]
        for name, own in parsed.items()
    }
    notes = _uncounted(fullest)
    for name, run in fullest.items():
        if run.report.failed and all(outcome.kind == "passed" for outcome in judged[name]):
            notes.append(
                f"The command passed on {name}, though it failed {some(run.report.failed)}."
            )
    return JudgedSuite(runs=judged, notes=notes)


def _uncounted(runs: Mapping[str, Run]) -> list[str]:
    """Notes on the tests that count for no candidate."""
    ran = {test for run in runs.values() for test in _ran(run)}
    never = {test for run in runs.values() for test in run.report.skipped} - ran

    def because(reason: str, run: Run) -> set[str]:
        return {test for test in never if run.report.reasons.get(test) == reason}

    met = {name: because(UNEXPECTED_PASS, run) for name, run in runs.items()}
    marked = set[str]().union(*met.values(), *(because(EXPECTED_FAILURE, r) for r in runs.values()))
    headings = {
        "Skipped or deselected for every candidate": never - marked,
        "Not counted, as expected to fail": marked,
        **{f"Expected to fail, but passed by {name}": tests for name, tests in met.items()},
    }
    return [
        f"{words}: {count(tests)} ({some(tests)})." for words, tests in headings.items() if tests
    ]


def _ran(run: Run) -> list[str]:
    return [*run.report.passed, *run.report.failed]


def _judge(check: Check, name: str, run: Run, rivals: Mapping[str, Run]) -> Outcome:
    outcome, report = run.outcome, run.report
    if not ran_to_its_end(outcome):
        return say.cut_short(outcome)
    if report.failed and (outcome.kind == "failed" or report.stopped_in or _hides_failure(check)):
        failures = [Result("failed", *failure) for failure in report.failed.items()]
        return say.failed(outcome, listing(f"{name} fails {count(failures)}", failures))
    if outcome.kind == "failed":
        return outcome
    missed = {rival: _missed(run, theirs) for rival, theirs in rivals.items()}
    every = list(dict.fromkeys(result for results in missed.values() for result in results))
    given = [result for result in every if file_of(result.test) in check.test.files]
    if given and not outcome.suite:
        return say.unknown(outcome, f"The command passed on {name}, but reported no test.")
    if not outcome.suite:
        return outcome
    functions = {function_of(test) for test in run.statuses}
    # A test may take its cases from the program, which can then have fewer of them.
    if hidden := [r for r in given if r.status != "gone" or function_of(r.test) not in functions]:
        return say.failed(outcome, listing(f"{name} does not run the criterion's tests", hidden))
    if not _ran(run):
        why = f"all {len(report.skipped):,} were skipped" if report.skipped else "none was found"
        reasons = (Result("skipped", *each) for each in report.reasons.items())
        lines = [f"No test ran on {name}: {why}.", *(f"{r.test} {r.words}" for r in reasons)]
        return say.unknown(outcome, "\n".join(lines[:4]))
    skipped = [result for result in every if result.status == "skipped"]
    on_given_tests = any(file_of(test) in check.test.files for test in run.statuses)
    if doubts := skipped or ([] if on_given_tests else _dropped(run, rivals, missed)):
        reason = listing(f"{name} leaves out tests that others run", doubts)
        remedy = "To hold everyone to the same tests, give them as the criterion's `files`."
        return say.unknown(outcome, f"{reason}\n{remedy}")
    return outcome


def _hides_failure(check: Check) -> bool:
    """Exit 0 despite a failed test is a mistake or a trick, unless the command may want one."""
    command = check.test.command if isinstance(check.test, Command) else ""
    return bool(_RUNNER.search(command)) and not _EXPECTS_FAILURE.search(command)


def _missed(run: Run, rival: Run) -> list[Result]:
    """The tests that ran for the rival, and not here."""
    tests = [
        test
        for test in _ran(rival)
        if run.statuses.get(test) in (None, "skipped")
        # A class whose set-up failed for the rival is not missing if its tests ran here.
        and test not in run.containers
    ]
    results = run.results(tests, rival.statuses).values()
    return [result for result in results if result.status in ("skipped", "gone")]


def _dropped(
    run: Run, rivals: Mapping[str, Run], missed: Mapping[str, list[Result]]
) -> list[Result]:
    """Tests of the candidates' own that every rival has, where this is plainly the same suite."""
    if not rivals:
        return []
    common = set.intersection(*({*results} for results in missed.values()))
    own = {*_ran(run)}
    shared = own.intersection(*(rival.statuses for rival in rivals.values()))
    brings_none = all(any(test in rival.statuses for rival in rivals.values()) for test in own)
    if brings_none or (len(rivals) > 1 and len(shared) > len(own) / 2):
        return sorted(common)
    failing = {test for rival in rivals.values() for test in rival.report.failed}
    return sorted(r for r in common if r.test in failing) if len(shared) > len(own) / 2 else []

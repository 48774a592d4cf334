"""One candidate's new tests, on everyone. They may only fit its design, so nobody loses by them."""

from collections.abc import Mapping, Sequence

from forge.criteria import Check
from forge.suites import results as say
from forge.suites.grouping import differences
from forge.suites.names import matches
from forge.suites.results import (
    ByTest,
    JudgedSuite,
    Result,
    Run,
    count,
    listing,
    ran_to_its_end,
    some,
)
from sandbox.jobs import Outcome


def judge_new_tests(
    check: Check, runs: Mapping[str, Sequence[Outcome]], reference: str | None, *, bundled: bool
) -> JudgedSuite:
    author = check.author or ""
    parsed = {name: [Run(outcome) for outcome in runs[name]] for name in runs}
    known = next((run.statuses for run in parsed.get(author, ()) if run.statuses), {})
    patterns = check.new_tests or (".",)
    tests = [test for test in known if known[test] != "skipped" and matches(test, patterns)]
    whole = f"{author}'s new tests"
    by_exit = not any(outcome.suite for outcome in runs.get(author, ()))

    def judge(name: str, run: Run) -> Outcome:
        outcome = run.outcome
        if not ran_to_its_end(outcome) or (by_exit and outcome.kind == "failed"):
            return say.unknown(outcome, f"{name} does not pass {whole}: {outcome.detail}")
        if by_exit:
            return outcome
        if not tests:
            return say.unknown(outcome, f"None of {whole} ran.")
        results = run.results(tests, known).values()
        if missed := [result for result in results if result.status != "passed"]:
            heading = f"{name} does not pass {len(missed):,} of {whole}"
            return say.unknown(outcome, listing(heading, missed))
        return say.passed(outcome, f"Passed {count(tests)}.")

    by_test: ByTest = {}
    for name, own in parsed.items():
        ended = say.steady_exit(runs[name])
        results = {whole: ended} if by_exit and ended else say.steady(own, tests, known)
        if own and all(_met_a_limit(run.outcome) for run in own):
            results = _before_the_limit(own[0], [whole] if by_exit else tests)
        for test, result in results.items():
            by_test.setdefault(test, {})[name] = result
    return JudgedSuite(
        runs={name: [judge(name, run) for run in own] for name, own in parsed.items()},
        differences=differences(
            say.splitting(by_test, reference), f"added by {author}", bundled=bundled
        ),
        notes=_notes(by_test, author, reference),
    )


def _met_a_limit(outcome: Outcome) -> bool:
    return outcome.kind == "failed" and not ran_to_its_end(outcome)


def _before_the_limit(run: Run, tests: Sequence[str]) -> dict[str, Result]:
    """A test for a hang or a leak shows itself by the limit that it meets."""
    reached = run.report.stopped_in
    limit = run.outcome.detail.partition("\n")[0]
    return {test: Result("failed", test, limit) for test in tests if reached in (test, "")}


def _notes(by_test: ByTest, author: str, reference: str | None) -> list[str]:
    def tests_that(name: str | None, *statuses: str) -> set[str]:
        found = {test: results.get(name or "") for test, results in by_test.items()}
        return {test for test, result in found.items() if result and result.status in statuses}

    notes = []
    if own := tests_that(author, "failed"):
        notes.append(f"{author} fails {count(own)} of its own: {some(own)}.")
    if shown := tests_that(author, "passed") & tests_that(reference, "failed", "gone"):
        notes.append(f"{author} brings {count(shown)} that the base does not pass: {some(shown)}.")
    return notes

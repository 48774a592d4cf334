"""No test that passes on the base may fail, vanish or be skipped."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from forge.criteria import Check
from forge.differences.types import Difference
from forge.suites import breakage
from forge.suites import results as say
from forge.suites.by_exit_code import judge_by_exit_code
from forge.suites.diagnosis import telling_line, why_base_cannot_run
from forge.suites.grouping import differences
from forge.suites.names import containers, file_of, function_of, matches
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
from sandbox.suite_report import EXPECTED_FAILURE, UNEXPECTED_PASS

# A candidate's new code is not covered here, since its own tests are left out.
_LOW_COVERAGE = re.compile(r"FAIL Required test coverage|Coverage failure")


def judge_against_base(
    check: Check, runs: Mapping[str, Sequence[Outcome]], reference: str, *, bundled: bool
) -> JudgedSuite:
    usable = [outcome for outcome in runs[reference] if not why_base_cannot_run(outcome)]
    reported = [Run(outcome) for outcome in usable if outcome.suite]
    if not reported:
        return judge_by_exit_code(check, runs, reference, bundled=bundled)
    base = _Base(reported)
    judged = {reference: [base.judge_own(outcome) for outcome in runs[reference]]}
    notes = base.notes()
    others = {name: [Run(each) for each in runs[name]] for name in sorted({*runs} - {reference})}
    few = {name: base.few_failures(own) for name, own in others.items()}
    disputed = {name: failures for name, failures in few.items() if failures and check.disputable}
    found = base.breakages(disputed, others, reference)
    editors = []
    for name, own in others.items():
        edited = check.edited.get(name, ())
        judged[name] = [base.judge(name, run, edited) for run in own]
        if name not in disputed and {outcome.kind for outcome in judged[name]} == {"error"}:
            editors.append(name)
        if base.fails_by_turns(own):
            reason = f"{name} fails other tests in each run, so they may be unsteady"
            judged[name] = [say.unknown(each, f"{reason}: {each.detail}") for each in judged[name]]
        if own and (tests := base.new_failures(own[0])):
            notes.append(f"{name} fails {count(tests)} that the base lacks: {some(tests)}.")
    if bundled:
        found += [one for name in editors for one in base.bundled_edits(name, others, reference)]
    else:
        found += base.edits_that_matter(editors, others, reference)
    mended = base.mended(others, reference)
    for name in others:
        if tests := [test for test in mended if name in say.passers(mended[test])]:
            notes.append(f"{name} passes {count(tests)} that the base fails: {some(tests)}.")
    found += differences(say.splitting(mended, reference), "failing on the base", bundled=bundled)
    return JudgedSuite(
        runs={name: judged[name] for name in runs},
        differences=found,
        notes=notes,
        disputed=[*disputed],
        few_broken={name: sorted(failures) for name, failures in few.items() if failures},
    )


class _Base:
    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        self._known = runs[0].statuses
        every = [run.results(self._known, self._known) for run in runs]
        seen = {test: {results[test].status for results in every} for test in self._known}
        self.passing = [test for test in seen if seen[test] == {"passed"}]
        self.failing = [test for test in seen if seen[test] == {"failed"}]
        self.unsteady = [test for test in seen if len(seen[test]) > 1]
        # What failed only in a later run, such as a class's clean-up, is in none of these lists.
        self._ever_failed = {test for run in runs for test in run.report.failed}
        self._sound = {name for test in self.passing for name in containers(test)}
        self._sound -= {function_of(test) for test in self._ever_failed}
        self._sound |= {*self.passing}

    def notes(self) -> list[str]:
        notes = [
            f"Not counted, as {why} on the base: {count(tests)} ({some(tests)})."
            for tests, why in ((self.failing, "failing"), (self.unsteady, "unsteady"))
            if tests
        ]
        given = self._runs[0].report.reasons.values()
        if reasons := [one for one in given if one not in (EXPECTED_FAILURE, UNEXPECTED_PASS)]:
            commonest, times = Counter(reasons).most_common(1)[0]
            why = f"{times:,} of them: " * (times < len(reasons)) + telling_line(commonest)
            notes.append(f"Not counted, as skipped on the base: {count(reasons)} ({why}).")
        if test := self._runs[0].report.stopped_in:
            notes.append(f"The base's run ended during {test}, so no later test counts.")
        return notes

    def judge_own(self, outcome: Outcome) -> Outcome:
        if why := why_base_cannot_run(outcome):
            return say.unknown(outcome, why) if ran_to_its_end(outcome) else say.cut_short(outcome)
        return say.passed(outcome, f"Passed {count(self.passing)}.")

    def broken(self, run: Run) -> dict[str, Result]:
        results = run.results(self.passing, self._known)
        broken = {test: result for test, result in results.items() if result.status != "passed"}
        blamed = {result.test for result in broken.values()}
        for test, message in run.report.failed.items():
            # A new case of a test that passed, or the clean-up of a class or file.
            new = test not in self._known and test not in self._ever_failed and test not in blamed
            if new and function_of(test) in self._sound and function_of(test) not in blamed:
                broken[test] = Result("failed", test, message)
        return broken

    def judge(self, name: str, run: Run, edited: Sequence[str]) -> Outcome:
        outcome, stopped_in = run.outcome, run.report.stopped_in
        if not ran_to_its_end(outcome) and not (stopped_in and matches(stopped_in, edited)):
            return say.cut_short(outcome)
        if not self.passing:
            return say.unknown(outcome, "No test passes every time on the base.")
        if not run.statuses:
            return self._judge_silence(name, outcome, edited)
        broken = self.broken(run)
        excused = stopped_in and (stopped_in not in self._sound or matches(stopped_in, edited))
        lost = [
            result
            for test, result in broken.items()
            if not matches(result.test, edited) and not matches(test, edited)
            if not (excused and result.status == "gone")
        ]
        if lost:
            heading = f"{name} breaks {count(lost)} of the base's {len(self.passing):,}"
            return say.failed(outcome, listing(heading, lost))
        if any(matches(result.test, edited) for result in broken.values()):
            heading = f"{name} changes tests, and does not pass the base's version of them"
            return say.unknown(outcome, listing(heading, broken.values()))
        if broken:
            return say.unknown(outcome, listing(f"{name} could not be judged", broken.values()))
        exits_well = all(run.outcome.kind == "passed" for run in self._runs)
        explained = run.report.failed or _LOW_COVERAGE.search(outcome.output)
        if outcome.kind == "failed" and exits_well and not explained:
            heading = f"{name} passes the tests, but fails a command that passes on the base"
            return say.failed(outcome, f"{heading}: {outcome.detail}")
        return say.passed(outcome, f"Passed all that pass on the base: {count(self.passing)}.")

    def _judge_silence(self, name: str, outcome: Outcome, edited: Sequence[str]) -> Outcome:
        if outcome.kind == "passed" and not outcome.suite:
            return say.unknown(outcome, f"The command passed on {name}, but reported no test.")
        why = telling_line(f"{outcome.detail}\n{outcome.output}")
        if files := {file_of(each) for each in edited if file_of(each) in outcome.output}:
            reason = f"No test could run with the base's {some(files)}, which {name} edits: {why}"
            return say.unknown(outcome, reason)
        return say.failed(outcome, f"{name} keeps all of the base's tests from running: {why}")

    def fails_by_turns(self, runs: Sequence[Run]) -> bool:
        """Every run breaks some test, but no test is broken in all of them."""
        broken = [{*self.broken(run)} for run in runs if ran_to_its_end(run.outcome)]
        return len(runs) == len(broken) > 1 and all(broken) and not set.intersection(*broken)

    def new_failures(self, run: Run) -> list[str]:
        """Such as the candidate's own doc tests, which cannot be left out."""
        old = {*self._known, *self._sound, *self._ever_failed}
        return [test for test in run.report.failed if not old & {function_of(test), test}]

    def few_failures(self, runs: Sequence[Run]) -> breakage.Failures:
        """How it fails the tests that it breaks in every run, if a ruling could excuse those."""
        ended = [run for run in runs if ran_to_its_end(run.outcome)]
        if not ended or any(run.report.stopped_in for run in ended):
            return {}
        first, *later = map(self.broken, ended)
        again = [{*map(function_of, each)} for each in later]
        always = {t: one for t, one in first.items() if all(function_of(t) in a for a in again)}
        if not breakage.are_few(always, {*map(function_of, self.passing)}):
            return {}
        return breakage.failures_of(ended[0], always, self._ever_failed)

    def breakages(
        self,
        disputed: Mapping[str, breakage.Failures],
        others: Mapping[str, Sequence[Run]],
        reference: str,
    ) -> list[Difference]:
        """One difference for each test function that one of the `disputed` breaks."""
        if not disputed:
            return []
        ended = {
            name: [{*self.broken(run)} for run in own if ran_to_its_end(run.outcome)]
            for name, own in others.items()
        }
        broken = {name: set[str]().union(*each) for name, each in ended.items() if each}
        functions = {name: {*map(function_of, tests)} for name, tests in broken.items()}
        found = []
        for function in sorted({test for own in disputed.values() for test in own}):
            outcomes = {a: breakage.PASSES for a in functions if function not in functions[a]}
            failing = {a: own[function] for a, own in disputed.items() if function in own}
            cases = [test for test in self.passing if function_of(test) == function]
            test = next((one for one in cases if any(one in broken[a] for a in failing)), cases[0])
            found.append(
                breakage.difference(test, {reference: breakage.PASSES} | outcomes | failing)
            )
        return found

    def edits_that_matter(
        self, editors: Sequence[str], others: Mapping[str, Sequence[Run]], reference: str
    ) -> list[Difference]:
        """Each test that one of the `editors` fails is asked about once, with everyone's result."""
        tests = {test for name in editors for test in self._always_broken(others[name])}
        return differences(self._by_test({**others, reference: self._runs}, tests), "edited")

    def _always_broken(self, runs: Sequence[Run]) -> set[str]:
        if not all(run.outcome.suite for run in runs):
            return set()
        return set.intersection(*({*self.broken(run)} for run in runs))

    def bundled_edits(
        self, name: str, others: Mapping[str, Sequence[Run]], reference: str
    ) -> list[Difference]:
        """As older records have them: by editor, without the rivals that pass only some."""
        tests = self._always_broken(others[name])
        by_test = self._by_test({**others, reference: self._runs}, tests)
        for rival in others.keys() - {name}:
            if len({rival in say.passers(results) for results in by_test.values()}) > 1:
                by_test = {
                    t: {k: v for k, v in r.items() if k != rival} for t, r in by_test.items()
                }
        return differences(by_test, f"edited by {name}", bundled=True)

    def mended(self, others: Mapping[str, Sequence[Run]], reference: str) -> ByTest:
        """What becomes of the tests that fail on the base."""
        return self._by_test({**others, reference: self._runs}, self.failing)

    def _by_test(self, runs: Mapping[str, Sequence[Run]], tests: Collection[str]) -> ByTest:
        found: ByTest = {test: {} for test in tests}
        for name, own in runs.items():
            for test, result in say.steady(own, tests, self._known).items():
                found[test][name] = result
        return found

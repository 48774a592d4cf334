"""What the runs of a test command mean, test by test. All of it is pure: records replay here."""

from collections.abc import Mapping, Sequence

from forge.criteria import Check
from forge.suites.against_base import judge_against_base
from forge.suites.among_rivals import judge_among_rivals
from forge.suites.diagnosis import why_base_cannot_run
from forge.suites.new_tests import judge_new_tests
from forge.suites.results import JudgedSuite
from sandbox.jobs import Outcome

__all__ = ["JudgedSuite", "judge_suite", "why_base_cannot_run"]


def judge_suite(
    check: Check,
    runs: Mapping[str, Sequence[Outcome]],
    reference: str | None,
    *,
    bundled: bool = False,
) -> JudgedSuite:
    """Rewrite each candidate's raw runs of a command as passed, failed, or error for unknown."""
    if check.author is not None:
        return judge_new_tests(check, runs, reference, bundled=bundled)
    if check.against_base and reference is not None and reference in runs:
        return judge_against_base(check, runs, reference, bundled=bundled)
    return judge_among_rivals(check, runs)

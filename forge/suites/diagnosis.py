"""One line on why a run of the tests came to nothing."""

import re

from forge.suites.results import ran_to_its_end
from sandbox.jobs import Outcome

# What pytest prints when a project uses something that it dropped, by the release that did.
_DROPPED_IN = {
    8: r"PytestRemovedIn8Warning: |unknown hook 'pytest_cmdline_preparse'",
    9: r"PytestRemovedIn9Warning: |Argument\(s\) \{.*'(path|startdir)'.*\} are declared in the hook"
    r"|Marks cannot be applied to fixtures",
}


def why_base_cannot_run(outcome: Outcome) -> str | None:
    """One line on why this run of the base gives nothing to hold candidates to, if it does not."""
    report = outcome.suite
    if not ran_to_its_end(outcome):
        if outcome.kind == "failed":
            limit = _first_line(outcome.detail)
            return f"The base's tests did not finish: {limit}. Run fewer of them with --test."
        why = telling_line(outcome.detail)
        return f"The base could not be set up: {why}. Say how to with --install."
    if report.passed if report else outcome.kind == "passed":
        return None
    if report and report.failed:
        test, message = next(iter(report.failed.items()))
        why = f"{test}: {telling_line(message)}"
    elif report and report.skipped:
        why = ": ".join(["all are skipped", *map(_first_line, report.reasons.values())][:2])
    elif outcome.kind == "passed":
        why = "the command ran none"
    else:
        why = telling_line(f"{outcome.detail}\n{outcome.output}")
    return f"No test passes on the base ({why}). {_remedy(outcome)}"


def _remedy(outcome: Outcome) -> str:
    failures = outcome.suite.failed.values() if outcome.suite else ()
    said = "\n".join([outcome.detail, outcome.output, *failures])
    for release, sign in _DROPPED_IN.items():
        if re.search(sign, said):
            return f"Its tests need an older pytest: pass --packages 'pytest<{release}'."
    return "Give the test command with --test, or what it needs with --install."


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0].rstrip(".")[:300]


def telling_line(text: str) -> str:
    lines = [line.strip("=! ") for line in text.splitlines() if line.strip("=! ")] or [""]
    errors = [line for line in lines if "error:" in line.lower()]
    return _first_line((errors or lines)[-1].removeprefix("E ").strip())

"""Against the base, where no runner reports single tests: the whole command is one test."""

from collections.abc import Mapping, Sequence

from forge.criteria import Check
from forge.suites import results as say
from forge.suites.diagnosis import why_base_cannot_run
from forge.suites.grouping import differences
from forge.suites.results import JudgedSuite, some
from sandbox.jobs import Outcome


def judge_by_exit_code(
    check: Check, runs: Mapping[str, Sequence[Outcome]], reference: str, *, bundled: bool
) -> JudgedSuite:
    reasons = [why_base_cannot_run(outcome) for outcome in runs[reference]]
    doubt = next(filter(None, reasons), None) if reasons else "The base's tests have not run."
    if doubt and None in reasons:
        doubt = "The command passes only some of the time on the base."

    def judge(name: str, outcome: Outcome) -> Outcome:
        if outcome.kind == "passed" and not why_base_cannot_run(outcome):
            return outcome
        if outcome.kind not in ("passed", "failed"):
            return outcome
        if doubt or outcome.kind == "passed":
            return say.unknown(outcome, doubt or f"The command ran no test on {name}.")
        if edited := check.edited.get(name):
            reason = f"{name} edits {some(edited)}, and fails the base's version of the tests"
            return say.unknown(outcome, f"{reason}: {outcome.detail}")
        return say.failed(outcome, f"{name} fails what passes on the base: {outcome.detail}")

    judged = {name: [judge(name, outcome) for outcome in runs[name]] for name in runs}
    found = []
    ended = {name: say.steady_exit(own) for name, own in runs.items()}
    for name, edited in sorted(check.edited.items()):
        if edited and not doubt and (own := ended.get(name)) and own.status == "failed":
            split = {rival: result for rival, result in ended.items() if result}
            found += differences({some(edited): split}, f"edited by {name}", bundled=bundled)
    note = "The test command reports no single tests, so its exit code decides."
    return JudgedSuite(runs=judged, differences=found, notes=[doubt or note])

"""A checkup as plain text."""

from collections.abc import Iterator
from textwrap import indent

from tournament.authoring.checkup import Checkup, Trial
from tournament.common.safe_text import plain

_OUTCOMES = {
    "passed": "passed",
    "failed": "FAILED",
    "invalid": "the candidate does not load",
    "broken": "the check does not load",
    "error": "the sandbox failed",
}


def describe(checkup: Checkup) -> str:
    if checkup.trials:
        return plain("\n".join(line for trial in checkup.trials for line in _trial(trial)))
    criteria, candidates = len(checkup.criteria), len(checkup.candidates)
    lines = [
        f"The file is valid: {criteria} {'criterion' if criteria == 1 else 'criteria'}, "
        f"{candidates} candidate{'' if candidates == 1 else 's'}."
    ]
    for name, admission in checkup.checks.items():
        state = "admitted" if admission.admitted else "NOT ADMITTED"
        reason = admission.reason
        if admission.provisional:
            state = "undecided"
            reason = "It passes a blank, so it counts only if some candidate fails it."
        if admission.weak:
            reason += " Add a must_fail control."
        lines.append(f"{name}: {state}. {indent(reason, '    ').lstrip()}")
    return plain("\n".join([*lines, *(f"Note: {note}" for note in checkup.notes)]))


def _trial(trial: Trial) -> Iterator[str]:
    cause = f" ({trial.cause})" if trial.kind == "failed" else ""
    reading = f", one sample: {trial.reading}" if trial.reading else ""
    simulated = " [simulated: counts as an estimate]" if trial.simulated else ""
    outcome = f"{_OUTCOMES[trial.kind]}{cause}{reading}{simulated}"
    yield f"{trial.candidate} on {trial.criterion}: {outcome}"
    if trial.detail:
        yield indent(trial.detail, "  ")
    for title, text in (("Last calls", "\n".join(trial.calls)), ("Output", trial.output.rstrip())):
        if text:
            yield f"  {title}:\n{indent(text, '    ')}"

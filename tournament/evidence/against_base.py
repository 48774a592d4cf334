"""What a verdict's first lines say of the base, where the changes were meant to beat it."""

from forge.measures import show
from forge.suites.diagnosis import telling_line
from gate.advice import READ_WHY
from tournament.evidence.challengers import SEEMS_AHEAD
from tournament.evidence.scorecard import Evidence
from tournament.evidence.speed_task import speed_task

_STEADY = "To show a lead over the base, give {} more work, or use a quiet machine."


def base_failure(evidence: Evidence) -> str | None:
    """How the base fails the measure on which it is to be beaten. Then no lead can be shown."""
    task, base = speed_task(evidence.criteria), evidence.field.reference
    column = evidence.columns.get(task.improves or "") if task else None
    cell = column.cells.get(base or "") if column else None
    return cell.evidence if cell and cell.score == 0 else None


def against_base(evidence: Evidence, summary: str, steps: list[str]) -> tuple[str, list[str]]:
    """The verdict's summary and next steps."""
    ruling, base, task = evidence.ruling, evidence.field.reference, speed_task(evidence.criteria)
    if task and not ruling.shortlist and (failure := base_failure(evidence)):
        mend = "Make it pass on the base. If it needs a file that git ignores, give --data PATH."
        why = telling_line(failure)
        return f"The base fails {task.improves}, so nothing can be timed against it: {why}.", [mend]
    if base and ruling.reason == "no_candidate" and evidence.lineup.rounds:
        what = "was shown to beat the base and keep its behaviour" if task else "held"
        again = "Keep the base, or have another round tried with `tournament improve`."
        last = evidence.lineup.rounds[-1].challengers
        noisy = any(one.reason.startswith(SEEMS_AHEAD) for one in last)
        steady = [_STEADY.format(task.improves)] if task and noisy else []
        return f"No patch that models wrote {what}.", [*steady, again]
    if not (base and task and task.improves in evidence.columns):
        return summary, steps
    measure = task.improves or ""
    check = next(one.check for one in evidence.criteria if one.id == measure)
    readings = evidence.columns[measure].readings
    if check and check.measure and ruling.shortlist and {base, ruling.shortlist[0]} <= {*readings}:
        name = ruling.shortlist[0]
        ours, theirs = (show(readings[one].value, check.measure) for one in (name, base))
        summary += f" On {measure}, {name} has {ours}, and the base {theirs}."
    # An open difference has a question of its own, so what is left is noise.
    asked = any(one.open for one in evidence.differences)
    if (unknown := READ_WHY.format(task.id)) in steps and base in readings:
        steps = [step for step in steps if step != unknown] + [_STEADY.format(measure)] * (
            not asked
        )
    return summary, steps

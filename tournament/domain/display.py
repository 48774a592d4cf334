"""How a verdict's cells and figures read, in the terminal and in every report."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from forge.measures import Reading, show
from gate import Ruling
from gate.table import Span
from tournament.domain.verdict import Verdict

Kind = Literal["pass", "fail", "measured", "estimated", "simulated", "unknown", "standard"]

RULINGS = "rulings"
"""The one column in which a table shows all the rulings' criteria."""
_PROVENANCE = {
    "estimated": "Estimated, not executed",
    "simulated": "Simulated, which counts as an estimate",
    "unknown": "Undecided, which never counts against a candidate",
    "standard": "Does not apply",
}


@dataclass(frozen=True)
class ShownCell:
    """Only an executed one gets a bare word or number."""

    kind: Kind
    text: str
    evidence: str
    score: float
    low: float
    high: float
    """The span that the gate gives the score."""

    @property
    def executed(self) -> bool:
        return self.kind not in _PROVENANCE

    @property
    def provenance(self) -> str:
        return _PROVENANCE.get(self.kind, "Executed in the sandbox")


def folded(ruling: Ruling) -> list[str]:
    """The criteria that the column `RULINGS` stands for, unless the user has taken that name."""
    criteria = ruling.criteria if isinstance(ruling, Verdict) else []
    taken = any(one.id == RULINGS for one in criteria)
    return [one.id for one in criteria if one.ruling and not taken]


def _all_rulings(ruling: Ruling, name: str, criteria: list[str]) -> ShownCell:
    cells = [shown_cell(ruling, name, one) for one in criteria]
    worst = min(cells, key=lambda cell: (cell.kind != "fail", cell.kind == "pass"))
    alike = [cell.evidence for cell in cells if cell.kind == worst.kind]
    if worst.kind == "pass":
        alike = ["It gives what each ruling requires."]
    return replace(worst, evidence="\n\n".join(dict.fromkeys(alike)))


def shown_cell(ruling: Ruling, name: str, criterion: str) -> ShownCell:
    if criterion == RULINGS and (criteria := folded(ruling)):
        return _all_rulings(ruling, name, criteria)
    span = Span.of(cell := ruling.scores[name].get(criterion))
    evidence = cell.evidence if cell else "Nothing was run or estimated."
    numbers = float(span.score), float(span.low), float(span.high)
    criteria_reports = ruling.criteria if isinstance(ruling, Verdict) else []
    against_base = any(one.id == criterion and one.improves for one in criteria_reports)
    if against_base and not cell and name in ruling.references:
        return ShownCell("standard", "n/a", "The others are held against it here.", *numbers)
    if span.unknown:
        return ShownCell("unknown", "unknown", evidence, *numbers)
    if span.status == "ESTIMATED":
        return ShownCell("estimated", f"est. {numbers[0]:.2f}", evidence, *numbers)
    kind: Kind = "fail" if not span.score else "pass" if span.score == 1 else "measured"
    text = f"{numbers[0]:.2f}" if kind == "measured" else kind
    if isinstance(ruling, Verdict) and (reading := ruling.measures.get(criterion, {}).get(name)):
        text = reading_text(ruling, criterion, reading)
        kind, text = ("measured", text) if span.score else ("fail", f"{text}, fail")
    elif kind == "measured" and isinstance(ruling, Verdict) and criterion in ruling.measures:
        text = "too slow"  # Only timeouts give a score without a reading.
    if span.status == "SIMULATED":
        return ShownCell("simulated", f"sim. {text}", evidence, *numbers)
    return ShownCell(kind, text, evidence, *numbers)


def reading_text(verdict: Verdict, criterion: str, reading: Reading) -> str:
    measure = (
        next((one.measure for one in verdict.criteria if one.id == criterion), None) or "value"
    )
    # At the meter's resolution, all that is known is the upper end.
    below = reading.high and not reading.low
    return f"<{show(reading.high, measure)}" if below else show(reading.value, measure)


def size_text(lines: int | None) -> str:
    return f"{lines:,} line{'s' * (lines != 1)}" if lines else ""


def sizes(ruling: Ruling) -> dict[str, str]:
    """By candidate, to stand beside the measures. Empty if there are none."""
    if not (isinstance(ruling, Verdict) and ruling.measures):
        return {}
    return {one.id: size_text(one.lines) for one in ruling.candidates if one.lines}


def problems(ruling: Ruling) -> list[tuple[str, str, ShownCell]]:
    """The cells that ran and failed or gave no result, each with its candidate and criterion.

    To fail a ruling is shown with its difference. Of one who is out, nothing is undecided.
    """
    rulings = folded(ruling)
    return [
        (name, criterion, shown_cell(ruling, name, criterion))
        for name, row in ruling.scores.items()
        for criterion, cell in row.items()
        if cell.status != "ESTIMATED" and not cell.score
        if cell.status != "ERROR" or not is_rivals_tests(ruling, criterion)
        if cell.status != "ERROR" or name not in ruling.eliminated
        if cell.status == "ERROR" or criterion not in rulings
    ]


def is_rivals_tests(ruling: Ruling, criterion: str) -> bool:
    """Not to pass another candidate's new tests is a difference, and is shown as one."""
    return criterion.startswith("new-tests-") and criterion not in ruling.weights


def figures(ruling: Ruling) -> Iterator[str]:
    """How firm the verdict is."""
    statuses = {cell.status for row in ruling.scores.values() for cell in row.values()}
    if ruling.ranking and statuses <= {"EXECUTED", "ERROR"} and "EXECUTED" in statuses:
        yield "Every score here comes from running code; none is an estimate."
    elif ruling.ranking:
        yield (
            f"Running code accounts for {percent(ruling.grounding_ratio)} of the leader's score, "
            f"and {percent(ruling.grounded_margin)} of its lead over the runner-up."
        )
    if ruling.sensitivity:
        shift = ruling.sensitivity[0]
        yield (
            f"{shift.leader} would lead if the weight of {shift.criterion} went from "
            f"{percent(shift.weight)} past {percent(shift.to)}."
        )
    elif weights_matter(ruling):
        yield (
            "The leader stays the same however any one weight is changed."
            if ruling.winner
            else "No change to any one weight would put someone else ahead."
        )
    voices = {"candidates": ruling.n_eff, "electors": ruling.n_eff_electors}
    if counts := [f"{count:.1f} among the {who}" for who, count in voices.items() if count]:
        yield f"Independent opinions, counting alike answers once: {', '.join(counts)}."
    if isinstance(ruling, Verdict) and ruling.manifest.calls:
        yield f"Model families that answered: {', '.join(ruling.families) or 'none'}."


def weights_matter(ruling: Ruling) -> bool:
    return len(ruling.weights) > 1 and len({*ruling.ranking} - {*ruling.references}) > 1


def percent(share: float) -> str:
    """Rounding never turns "nearly all" into "all", or "some" into "none"."""
    text = f"{share:.0%}"
    if 0 < share < 1:
        return {"0%": "<1%", "100%": ">99%"}.get(text, text)
    return text

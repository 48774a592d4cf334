"""What a verdict's first lines say of changed code that the search did not reach."""

from gate.advice import ALL_FINE, TAKE_ANY
from gate.wording import listed
from tournament.evidence.scorecard import Evidence


def untried_on_shortlist(evidence: Evidence) -> dict[str, str]:
    """By candidate, the names of that code."""
    coverage, shortlist = evidence.lineup.coverage, evidence.ruling.shortlist
    return {a: coverage[a].untried for a in shortlist if a in coverage and coverage[a].untried}


def with_untried(evidence: Evidence, summary: str, steps: list[str]) -> tuple[str, list[str]]:
    """The verdict's summary and next steps."""
    if not (untried := untried_on_shortlist(evidence)):
        return summary, steps
    shortlist = evidence.ruling.shortlist
    summary = summary.replace(ALL_FINE, f"{listed(shortlist)} are level")
    code = "; ".join(f"in {name}, {what}" for name, what in untried.items())
    steps = [step for step in steps if step != TAKE_ANY]
    read = f"Before taking {' or '.join(untried)}, read the code that was not tried, or test it."
    return f"{summary} Changed code that the search did not try: {code}.", [*steps, read]

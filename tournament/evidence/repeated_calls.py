"""Warns in a verdict's first lines of a lead on a benchmark that repeats its calls. Pure."""

from forge.search.repeated_calls import repeats_calls
from tournament.evidence.scorecard import Evidence


def lead_on_repeats(evidence: Evidence) -> str:
    """A sentence to add to the summary, or nothing."""
    said = ""
    for name, column in evidence.columns.items():
        times = {one: reading.value for one, reading in column.readings.items()}
        if len(times) > 1 and repeats_calls(name, evidence.lineup.notes):
            slowest = max(times.values())
            leaders = [a for a in evidence.ruling.shortlist if times.get(a, slowest) < slowest]
            if leader := min(leaders, key=lambda one: times[one], default=None):
                said += (
                    f" {name} repeats its inputs, so a cache alone could give {leader} its lead "
                    "there. Check it on inputs that all differ."
                )
    return said

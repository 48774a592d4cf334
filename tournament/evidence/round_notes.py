"""What a verdict's notes say of a round of challengers."""

from collections.abc import Iterator, Sequence

from tournament.domain.differences import names
from tournament.domain.rounds import ChallengerReport
from tournament.evidence.against_base import base_failure
from tournament.evidence.challengers import can_gain
from tournament.evidence.scorecard import Evidence
from tournament.evidence.speed_task import speed_task


def why_no_round(before: Evidence) -> str | None:
    if not before.ruling.shortlist and base_failure(before):
        return "No challenger was asked for, since the base fails the benchmark."
    if not can_gain(before):
        return "No challenger was asked for, since no check is left on which one could gain."
    return None


def round_notes(
    before: Evidence, now: Evidence, gained: Sequence[str], reports: Sequence[ChallengerReport]
) -> Iterator[str]:
    leaders = [before.ruling.winner] if before.ruling.winner else before.ruling.shortlist
    old = [name for name in leaders if name not in now.ruling.shortlist]
    if not reports:
        yield "No challenger was written, so the rounds ended."
    elif not gained:
        yield "No challenger gained, so the rounds ended."
    elif not before.ruling.shortlist and speed_task(before.criteria):
        yield f"{names(gained)} did better than the base."
    elif before.ruling.reason == "no_candidate":
        yield f"{names(gained)} failed no requirement."
    elif not before.ruling.shortlist:
        yield f"{names(gained)} failed no requirement, where every earlier candidate had."
    elif old:
        both = {1: "", 2: " both"}.get(len(gained), " all")
        yield f"{names(gained)}{both} did better than {names(old)}, which had led."
    else:
        yield f"{names(gained)} did better on the executed checks than an earlier leader."
    for one in reports:
        if one.fate in ("differs", "overfits", "untested"):
            yield f"{one.id} seemed to gain, but was withdrawn. {one.reason}"


def unseen_note(name: str, checks: Sequence[str], programs: int, calls: int) -> str:
    parts = [f"{names(list(dict.fromkeys(checks)))} on new inputs"] * bool(checks)
    parts += [f"{programs} of the examiners' programs"] * bool(programs)
    parts += [f"{calls:,} generated call{'s' * (calls != 1)}"] * bool(calls)
    return f"{name} held on what no writer saw: {'; '.join(parts)}."

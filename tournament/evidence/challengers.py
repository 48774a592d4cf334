"""What the evidence says of a round's challengers: who may gain, who does, and who is out. Pure."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from forge.measures import Reading
from gate import Cell
from tournament.domain.decision import Candidate
from tournament.domain.differences import names, one_line, ruled_wrong, telling
from tournament.domain.rounds import ChallengerReport, Fate, Round
from tournament.evidence.scorecard import Evidence

_MAX_REASON = 400


class Dismissal(NamedTuple):
    fate: Fate
    reason: str


def can_gain(before: Evidence) -> bool:
    """Whether any candidate could do better, by a run, than those that are there."""
    ruling, criteria = before.ruling, before.lineup.criteria
    if not ruling.shortlist:
        deciding = any(one.check and (one.required or one.weight) for one in criteria)
        return deciding or bool(before.field.reference)
    cells = ruling.scores[ruling.shortlist[0]]
    for one in criteria:
        if not (one.check and one.id in ruling.weights) or one.check.simulated:
            continue
        unbounded = one.check.measure and one.check.good_enough is None
        if unbounded or one.id not in cells or (cells[one.id].score or 0) < 1:
            return True
    return False


def screened(before: Evidence, now: Evidence, challenger: Candidate) -> Dismissal | None:
    """After the frozen checks. A lead need not be proven yet: a cheat may have cut the sampling."""
    if challenger.invalid or not challenger.program:
        why = challenger.invalid or challenger.untried or ""
        return Dismissal("invalid", f"It does not load. {one_line(why, _MAX_REASON)}")
    if dismissal := failure(now, challenger.id):
        return dismissal
    standing, scores = _standing(before, now), now.ruling.scores
    leads = (_lead(now, scores[challenger.id], scores[name]) for name in standing)
    if standing and max(leads) <= now.ruling.gate.eps:
        return _no_gain(standing)
    return None


def failure(now: Evidence, name: str) -> Dismissal | None:
    """The first requirement that it fails."""
    cells = now.ruling.scores[name]
    required = [(one.id, cells[one.id]) for one in now.criteria if one.required and one.id in cells]
    for criterion, cell in required:
        if cell.status == "EXECUTED" and not cell.score:
            why = one_line(cell.evidence, _MAX_REASON)
            return Dismissal("failed", f"It failed {criterion}. {why}")
    return None


def open_difference(now: Evidence, name: str, leader: str) -> Dismissal | None:
    """A leader that was ruled wrong is no standard any more."""
    if any(leader in ruled_wrong(one) for one in now.observed) and leader in now.eliminated:
        return None
    for one in (one for one in now.observed if one.open):
        ours, theirs = (
            next((group for group in one.groups if a in group.candidates), None)
            for a in (name, leader)
        )
        if ours and theirs and ours is not theirs:
            mine, other = (one_line(telling(one, group, 100), 100) for group in (ours, theirs))
            return Dismissal(
                "differs",
                f"On {one_line(one.input, 200)} it {mine}, where {leader} {other}, and nothing "
                "says that it may.",
            )
    return None


def gainers(before: Evidence, now: Evidence, challengers: Collection[str]) -> list[str]:
    """Those who beat a leader of before, or who survive where none of those does."""
    standing, ruling = _standing(before, now), now.ruling
    return [
        name
        for name in ruling.ranking
        if name in challengers and (not standing or {*standing} & {*ruling.beats[name]})
    ]


def idlers(before: Evidence, now: Evidence, challengers: Collection[str]) -> dict[str, Dismissal]:
    """Once the verdict is confirmed: those that must go, since they could only blur it."""
    gained, shortlist = gainers(before, now, challengers), now.ruling.shortlist
    named = any(name in shortlist for name in gained)
    return {
        name: failure(now, name) or _no_gain(_standing(before, now))
        for name in challengers
        if not named or (name not in gained and name in shortlist) or name in now.eliminated
    }


def _standing(before: Evidence, now: Evidence) -> list[str]:
    return [name for name in before.ruling.shortlist if name not in now.eliminated]


def _no_gain(standing: list[str]) -> Dismissal:
    return Dismissal("no-gain", f"No run showed it ahead of {names(standing) or 'the field'}.")


def _lead(now: Evidence, ours: Mapping[str, Cell], theirs: Mapping[str, Cell]) -> float:
    """On what both executed, in a typical run, and as a share of the better score."""
    total = 0.0
    for name, weight in now.ruling.weights.items():
        pair = [cells[name] for cells in (ours, theirs) if name in cells]
        scores = [one.score or 0 for one in pair if one.status == "EXECUTED"]
        if len(scores) == 2 and max(scores):
            total += weight * (scores[0] - scores[1]) / max(scores)
    return total


def readings_of(evidence: Evidence, name: str | None) -> dict[str, Reading]:
    columns = evidence.columns.items()
    return {c: column.readings[name] for c, column in columns if name in column.readings}


def round_of(evidence: Evidence, number: int, *challengers: ChallengerReport) -> Round:
    """How the field stands at the end of a round."""
    ruling, runnable = evidence.ruling, evidence.lineup.runnable
    best = next(iter(ruling.shortlist), None)
    return Round(
        number=number,
        mode=ruling.mode,
        best=best,
        shortlist=tuple(ruling.shortlist),
        lines=runnable[best].lines if best in runnable else None,
        measures=readings_of(evidence, best),
        gained=any(one.fate == "kept" for one in challengers),
        challengers=challengers,
    )


def rounds_of(evidence: Evidence) -> list[Round]:
    """With the latest readings, since only those that were taken side by side compare."""
    return [
        one.model_copy(update={"measures": one.measures | readings_of(evidence, one.best)})
        for one in evidence.lineup.rounds
    ]

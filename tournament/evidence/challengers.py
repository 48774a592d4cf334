"""What the evidence says of a round's challengers: who may gain, who does, and who is out. Pure."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from forge.measures import Reading
from tournament.domain.decision import Candidate
from tournament.domain.differences import allowed, names, one_line, ruled_wrong, telling
from tournament.domain.rounds import ChallengerReport, Fate, Round
from tournament.evidence.preference import preferred
from tournament.evidence.scorecard import Evidence
from tournament.evidence.speed_task import speed_task

SEEMS_AHEAD = "It seems ahead of"
_MAX_REASON = 400
_MOST_LINES = 8
_FAR_BEHIND = 1 / 3


class Dismissal(NamedTuple):
    fate: Fate
    reason: str


def explained(sentence: str, evidence: str) -> str:
    """A reason. The evidence keeps its lines, since a traceback or a diff needs them."""
    whole = "\n".join(line.rstrip() for line in evidence.splitlines() if line.strip())
    shown = "\n".join(whole.split("\n")[:_MOST_LINES])[:_MAX_REASON]
    return f"{sentence}\n{shown}{' ...' * (shown != whole)}".strip()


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


def sorted_out(before: Evidence, challengers: Collection[str], now: Evidence) -> bool:
    """Whether a few samples will do. They cannot dismiss one that is about level."""
    standing = _standing(before, now)
    measured = (name for name in challengers if standing and name not in now.eliminated)
    leads = (max(_lead(now, name, a) for a in standing) for name in measured)
    return all(lead > now.ruling.gate.eps or lead < -_FAR_BEHIND for lead in leads)


def screened(before: Evidence, now: Evidence, challenger: Candidate) -> Dismissal | None:
    """After the frozen checks. A lead need not be proven yet, since the samples were few."""
    if challenger.invalid or not challenger.program:
        why = challenger.invalid or challenger.untried or ""
        return Dismissal("invalid", explained("It could not be run.", why))
    if challenger.id not in now.disputed and (dismissal := failure(now, challenger.id)):
        return dismissal
    standing = _standing(before, now)
    if standing and max(_lead(now, challenger.id, a) for a in standing) <= now.ruling.gate.eps:
        return _no_gain(now, challenger.id, standing)
    return None


def failure(now: Evidence, name: str) -> Dismissal | None:
    """The first requirement that it fails."""
    cells = now.ruling.scores[name]
    required = [(one, cells[one.id]) for one in now.criteria if one.required and one.id in cells]
    for criterion, cell in required:
        if cell.status == "EXECUTED" and not cell.score:
            why = cell.evidence.removeprefix(f"{criterion.id}: ")
            fate: Fate = "no-gain" if criterion.improves else "failed"
            return Dismissal(fate, explained(f"It failed {criterion.id}.", why))
    return None


def open_difference(now: Evidence, name: str, leader: str) -> Dismissal | None:
    """One in which its own outcome, or the leader's, is unsettled.

    A leader that was ruled wrong is no standard any more.
    """
    if any(leader in ruled_wrong(one) for one in now.observed) and leader in now.eliminated:
        return None
    for one in (one for one in now.observed if one.open):
        ours, theirs = (
            next((group for group in one.groups if a in group.candidates), None)
            for a in (name, leader)
        )
        if ours and theirs and ours is not theirs:
            if {ours.outcome, theirs.outcome} <= {*allowed(one)}:
                continue
            mine, other = (one_line(telling(one, group, 100), 100) for group in (ours, theirs))
            return Dismissal(
                "differs",
                f"On {one_line(one.input, 200)} it {mine}, where {leader} {other}, and nothing "
                "says that it may.",
            )
    return None


def gainers(before: Evidence, now: Evidence, challengers: Collection[str]) -> list[str]:
    """Those who beat a leader of before, or who survive where none of those does."""
    standing, ruling, task = _standing(before, now), now.ruling, speed_task(now.criteria)

    def ahead(name: str, leader: str) -> bool:
        # Where doubts let nobody win, a lead that the runs prove is still worth having.
        proven = _lead(now, name, leader, proven=True) > ruling.gate.eps
        if leader in ruling.references and task and task.id in ruling.scores[name]:
            proven |= ruling.scores[name][task.id].score == 1
        return leader in ruling.beats[name] or (proven and before.ruling.mode != "SINGLE")

    return [
        name
        for name in ruling.ranking
        if name in challengers and (not standing or any(ahead(name, a) for a in standing))
    ]


def idlers(before: Evidence, now: Evidence, challengers: Collection[str]) -> dict[str, Dismissal]:
    """Once the verdict is confirmed: those that must go, since they could only blur it.

    Close challengers can hide each other's leads. So if none has gained, the likeliest stays, to be
    measured without the rest.
    """
    gained, shortlist = gainers(before, now, challengers), now.ruling.shortlist
    named = any(name in shortlist for name in gained)
    blurring = {*shortlist} - {*gained, *now.ruling.twins}
    standing = _standing(before, now)
    hopeful = [a for a in now.ruling.ranking if a in challengers and _unproven(now, a, standing)]
    spared = hopeful[:1] if not named and len(challengers) > 1 else []
    return {
        name: failure(now, name) or _no_gain(now, name, standing)
        for name in challengers
        if name not in spared and (not named or name in blurring or name in now.eliminated)
    }


def _unproven(now: Evidence, name: str, standing: list[str]) -> bool:
    """Whether it is ahead of one of them in a typical run, and of none beyond doubt."""
    eps = now.ruling.gate.eps
    return (
        name not in now.eliminated
        and any(_lead(now, name, a) > eps for a in standing)
        and all(_lead(now, name, a, proven=True) <= eps for a in standing)
    )


def _standing(before: Evidence, now: Evidence) -> list[str]:
    """Whom a challenger has to beat. Where the task is speed alone, that may be the base.

    To beat only a winner's twin is no gain: it would leave a tie where there was a winner.
    """
    base = before.ruling.references if speed_task(before.criteria) else []
    left = [name for name in before.ruling.shortlist or base if name not in now.eliminated]
    return left[:1] if before.ruling.winner in left else left


def _no_gain(now: Evidence, name: str, standing: list[str]) -> Dismissal:
    if _unproven(now, name, standing):
        why = "but the samples were too few or noisy to prove it"
        return Dismissal("no-gain", f"{SEEMS_AHEAD} {names(standing)}, {why}.")
    reason = f"It does not beat {names(standing) or 'the others'}"
    if standing and (better := [c for c, gap in _gaps(now, name, standing[0], True) if gap > 0]):
        reason += f" on the whole, though it is ahead on {names(better)}"
    return Dismissal("no-gain", f"{reason}.")


def _lead(now: Evidence, name: str, other: str, proven: bool = False) -> float:
    return sum(now.ruling.weights[c] * gap for c, gap in _gaps(now, name, other, proven))


def _gaps(now: Evidence, name: str, other: str, proven: bool) -> Iterator[tuple[str, float]]:
    """By weighted criterion that ran on both, as a share of the better score."""
    for criterion in now.ruling.weights:
        ours, theirs = (now.ruling.scores[a].get(criterion) for a in (name, other))
        if ours and theirs and ours.status == theirs.status == "EXECUTED":
            low, high = ours.score or 0, theirs.score or 0
            scale = max(low, high) or 1
            if proven:
                low = low if ours.low is None else ours.low
                high = high if theirs.high is None else theirs.high
            yield criterion, (low - high) / scale


def readings_of(evidence: Evidence, name: str | None) -> dict[str, Reading]:
    columns = evidence.columns.items()
    return {c: column.readings[name] for c, column in columns if name in column.readings}


def rival(before: Evidence, now: Evidence) -> str | None:
    """The first of those whom a challenger has to beat."""
    return next(iter(_standing(before, now)), None)


def readings_beside(evidence: Evidence, name: str, other: str | None) -> dict[str, Reading]:
    """Those of `other` that were sampled in the same turns as those of `name`."""
    readings = readings_of(evidence, other).items()
    return {c: one for c, one in readings if {name, other} <= {*evidence.columns[c].to_measure}}


def round_of(evidence: Evidence, number: int, *challengers: ChallengerReport) -> Round:
    """How the field stands at the end of a round."""
    ruling, runnable = evidence.ruling, evidence.lineup.runnable
    best = preferred(evidence) or rival(evidence, evidence)
    return Round(
        number=number,
        mode=ruling.mode,
        best=best,
        shortlist=tuple(ruling.shortlist),
        preferred=preferred(evidence),
        lines=runnable[best].lines if best in ruling.shortlist else None,
        measures=readings_of(evidence, best),
        gained=any(one.fate == "kept" for one in challengers),
        challengers=challengers,
    )


def caveats_of(evidence: Evidence) -> str:
    """Sentences to add to the summary, on the challengers that the verdict names."""
    every = (one for each in evidence.lineup.rounds for one in each.challengers if one.caveat)
    return "".join(f" {one.caveat}" for one in every if one.id in evidence.ruling.shortlist)


def rounds_of(evidence: Evidence) -> list[Round]:
    """With the latest readings, since only those that were taken side by side compare."""
    return [
        one.model_copy(update={"measures": one.measures | readings_of(evidence, one.best)})
        for one in evidence.lineup.rounds
    ]

"""How rounds of challengers read, in the terminal and in every report."""

from collections.abc import Mapping
from dataclasses import dataclass

from forge.measures import Reading
from tournament.domain.display import reading_text, size_text
from tournament.domain.rounds import Brief, ChallengerReport, Fate, Round
from tournament.domain.verdict import Verdict

_BRIEFS: dict[Brief, str] = {"improve": "improve", "mend": "mend", "rethink": "try another method"}
_FATES: dict[Fate, str] = {
    "kept": "kept",
    "invalid": "does not load",
    "failed": "failed",
    "differs": "behaves differently",
    "overfits": "lost on unseen inputs",
    "untested": "untested",
    "no-gain": "no gain",
}


@dataclass(frozen=True)
class ShownChallenger:
    id: str
    task: str
    kept: bool
    fate: str
    reason: str
    summary: str
    figures: str


@dataclass(frozen=True)
class ShownRound:
    number: int
    best: str
    figures: str
    """The best one's readings and its size."""
    change: str
    """From the round before."""
    challengers: list[ShownChallenger]


def shown_rounds(verdict: Verdict) -> list[ShownRound]:
    return [
        ShownRound(
            one.number,
            one.best or "nobody",
            _figures(verdict, one.measures, one.lines),
            _change(verdict, before, one) if before else "",
            [_challenger(verdict, each) for each in one.challengers],
        )
        for before, one in zip([None, *verdict.rounds], verdict.rounds, strict=False)
    ]


def _challenger(verdict: Verdict, one: ChallengerReport) -> ShownChallenger:
    whom = "" if one.brief == "rethink" else f" {one.parent or 'a candidate'}"
    # Only the latest readings were taken beside those that the score table shows.
    latest = {name: own[one.id] for name, own in verdict.measures.items() if one.id in own}
    kept = one.fate == "kept"
    return ShownChallenger(
        one.id,
        f"told to {_BRIEFS[one.brief]}{whom}",
        kept,
        _FATES[one.fate],
        one.reason,
        one.summary,
        _figures(verdict, one.measures | latest, one.lines) if kept else _as_it_left(verdict, one),
    )


def _as_it_left(verdict: Verdict, one: ChallengerReport) -> str:
    """The score table's readings are from another time, so the rival's of then stand beside."""
    parts = []
    for name, reading in one.measures.items():
        parts.append(f"{name} {reading_text(verdict, name, reading)}")
        if theirs := one.rival_measures.get(name):
            parts[-1] += f" beside {one.rival}'s {reading_text(verdict, name, theirs)}"
    return ", ".join(filter(None, [*parts, size_text(one.lines)]))


def _figures(verdict: Verdict, readings: Mapping[str, Reading], lines: int | None) -> str:
    parts = [f"{name} {reading_text(verdict, name, one)}" for name, one in readings.items()]
    return ", ".join(filter(None, [*parts, size_text(lines)]))


def _change(verdict: Verdict, before: Round, now: Round) -> str:
    if not now.gained:
        return "no gain"
    if not before.best:
        return "the first to pass"
    parts = []
    for one in (one for one in verdict.criteria if one.measure == "time"):
        # Times compare only if they were taken side by side.
        times = verdict.measures.get(one.id, {})
        old, new = times.get(before.best), times.get(now.best or "")
        # Below the meter's resolution, only the upper end is known.
        if (
            old
            and new
            and (time := new.value if new.low else new.high)
            and old.value >= 1.05 * time
        ):
            over = "" if new.low else "over "
            parts.append(f"{over}{old.value / time:,.1f} times as fast on {one.id}")
    if before.lines and now.lines and now.lines >= 1.5 * before.lines:
        parts.append(f"{now.lines / before.lines:,.1f} times as long")
    return f"{' and '.join(parts)}, against round {before.number}" if parts else "a gain"

"""From a recording's timings to speeds against one answer. Pure, so that replays agree."""

import statistics
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from gate.frozen import Frozen
from tournament.domain.decision import Candidate
from tournament.evaluation.entrants import SPEED_ARMS, Entrant, Entrants, SpeedArm
from tournament.evaluation.recording import Recording, Timing


class Ratio(Frozen):
    """How many times as fast."""

    typical: float
    low: float
    high: float

    @classmethod
    def paired(cls, seconds: Sequence[float], against: Sequence[float]) -> "Ratio":
        """The median of the turns' ratios, and its 95% interval from their order statistics."""
        from scipy.stats import quantile_test

        ratios = [theirs / mine for mine, theirs in zip(seconds, against, strict=True)]
        interval: Any = quantile_test(ratios).confidence_interval(0.95)  # Its stub says float.
        return cls(typical=statistics.median(ratios), low=interval.low, high=interval.high)

    @classmethod
    def mean(cls, ratios: Sequence["Ratio | None"]) -> "Ratio | None":
        """Geometric, of the bounds too, which makes the interval wider than it need be."""
        known = [(one.typical, one.low, one.high) for one in ratios if one]
        if not known:
            return None
        typical, low, high = map(statistics.geometric_mean, zip(*known, strict=True))
        return cls(typical=typical, low=low, high=high)

    @property
    def slower(self) -> bool:
        """Beyond noise."""
        return self.high < 1


class Entry(Frozen):
    """One arm on one task."""

    name: str | None
    """None if it picked nothing."""
    by: Literal["winner", "preference"] | None
    right: bool
    lines: int | None
    ratio: Ratio
    """Against one answer. Unless it is right, 1."""


class TaskSpeed(Frozen):
    task: str
    yardstick: str
    """`one`, or the independent answer that stands in for it."""
    seconds: float
    lines: int
    """These two are the yardstick's."""
    entries: dict[SpeedArm, Entry | None]
    """None for an arm that did not run."""
    over_first_round: Ratio | None
    over_independent: Ratio | None
    """These two are the pick's."""
    asked: int
    right: int
    """These two count independent answers."""


class ArmSpeed(Frozen):
    ratio: Ratio | None
    slower: list[str]
    wrong_winners: list[str]
    wrong_preferences: list[str]
    no_pick: list[str]
    """These four name tasks. The last three include those that could not be timed."""


class Speed(Frozen):
    tasks: list[TaskSpeed]
    arms: dict[SpeedArm, ArmSpeed]
    over_first_round: Ratio | None
    over_independent: Ratio | None
    notes: list[str]


def speed_of(recording: Recording) -> Speed | None:
    tasks, notes = [], list[str]()
    picks: dict[str, dict[SpeedArm, Entrant | None]] = {}
    for name in dict.fromkeys(one.task for one in recording.attempts if one.timed):
        timing = recording.timings.get(name, Timing(key=""))
        entrants = Entrants(recording, name, timing.failed)
        picks[name], finalists = entrants.arms(timing), entrants.finalists(timing)
        notes += [f"{name}: {note}" for note in _notes(entrants, timing)]
        if (yardstick := entrants.yardstick) and all(f.key in timing.seconds for f in finalists):
            tasks.append(_task_speed(name, entrants, yardstick, timing))
        elif yardstick:
            notes.append(f"{name}: it is not timed. Once it is finished: --retime")
    if not picks:
        return None
    return Speed(
        tasks=tasks,
        arms={arm: _arm_speed(arm, tasks, picks) for arm in SPEED_ARMS},
        over_first_round=Ratio.mean([one.over_first_round for one in tasks]),
        over_independent=Ratio.mean([one.over_independent for one in tasks]),
        notes=notes,
    )


def _task_speed(name: str, entrants: Entrants, yardstick: Entrant, timing: Timing) -> TaskSpeed:
    arms, usual = entrants.arms(timing), timing.seconds[yardstick.key]
    seconds = {
        a: timing.seconds[one.key] if one and one.right else usual for a, one in arms.items()
    }

    def entry(arm: SpeedArm) -> Entry:
        ratio = Ratio.paired(seconds[arm], usual)
        if one := arms[arm]:
            return Entry(name=one.name, by=one.by, right=one.right, lines=_lines(one), ratio=ratio)
        return Entry(name=None, by=None, right=False, lines=None, ratio=ratio)

    def pick_over(arm: SpeedArm) -> Ratio | None:
        return Ratio.paired(seconds["pick"], seconds[arm]) if {"pick", arm} <= {*arms} else None

    independent = entrants.attempts.get("independent")
    return TaskSpeed(
        task=name,
        yardstick=yardstick.name,
        seconds=statistics.median(usual),
        lines=_lines(yardstick),
        entries={arm: entry(arm) if arm in arms else None for arm in SPEED_ARMS},
        over_first_round=pick_over("first_round"),
        over_independent=pick_over("independent"),
        asked=independent.written if independent else 0,
        right=len(entrants.independent),
    )


def _arm_speed(
    arm: SpeedArm, tasks: Sequence[TaskSpeed], picks: dict[str, dict[SpeedArm, Entrant | None]]
) -> ArmSpeed:
    ratios = {one.task: entry.ratio for one in tasks if (entry := one.entries[arm])}
    own = {task: arms[arm] for task, arms in picks.items() if arm in arms}
    wrong = {task: one.by for task, one in own.items() if one and not one.right}
    return ArmSpeed(
        ratio=Ratio.mean(list(ratios.values())),
        slower=[task for task, ratio in ratios.items() if ratio.slower],
        wrong_winners=[task for task, by in wrong.items() if by == "winner"],
        wrong_preferences=[task for task, by in wrong.items() if by == "preference"],
        no_pick=[task for task, one in own.items() if not one],
    )


def _notes(entrants: Entrants, timing: Timing) -> Iterator[str]:
    yardstick, fault = entrants.yardstick, "is wrong" if entrants.one else "abstained"
    if "one" not in entrants.attempts:
        yield "its speed is left out, since the arm `one` has no answer here."
    elif not yardstick:
        yield f"its speed is left out: one answer {fault}, and no independent answer is right."
    elif yardstick is not entrants.one:
        yield f"one answer {fault}, so the yardstick is independent answer {yardstick.name}."
    for why in timing.failed.values():
        yield f"a solution failed on the clock, and counts as wrong here. {why}"


def _lines(entrant: Entrant) -> int:
    return Candidate(id=entrant.name, program=entrant.program).lines

"""From recordings to figures. Pure, so that a replay gives the same ones."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from gate.frozen import Frozen
from tournament.evaluation.recording import (
    ARMS,
    POLICIES,
    Arm,
    Attempt,
    Pick,
    Recording,
    pick_under,
)
from tournament.evaluation.speed import Speed, speed_of

Grade = Literal["right", "wrong", "shortlist", "withheld", "missed"]
"""The last three are abstentions: with a shortlist of right answers only; on a task that has no
winner; and any other."""


class Rate(Frozen):
    count: int
    of: int
    low: float
    high: float
    """The 95% Wilson interval of `count / of`."""

    @classmethod
    def wilson(cls, count: int, of: int) -> "Rate":
        from scipy.stats import binomtest

        low, high = binomtest(count, of).proportion_ci(method="wilson") if of else (0, 1)
        return cls(count=count, of=of, low=low, high=high)

    @property
    def share(self) -> float:
        return self.count / (self.of or 1)


class ArmScore(Frozen):
    arm: Arm
    right: Rate
    wrong: Rate
    abstained: Rate
    """These three are of all the tasks."""
    shortlists: int
    """Abstentions with a shortlist of right answers only."""
    solved: Rate
    """Of the tasks with an answer: a right SINGLE, or such a shortlist."""
    withheld: Rate
    """Of the tasks with no winner: an abstention."""
    calls: int
    cost: float | None
    grades: dict[str, Grade]


class CheckScore(Frozen):
    """The checks that models wrote against the oracle, candidate by candidate."""

    rejected_right: Rate
    """Of those that the oracle passes: some executed check failed it."""
    eliminated_right: Rate
    """The same, by a required check."""
    passed_wrong: Rate
    """Of those that the oracle fails: every executed check passed it."""


class Effort(Frozen):
    calls: int
    waves: int


class RunScore(Frozen):
    name: str
    setting: str
    arms: list[ArmScore]
    checks: CheckScore | None
    notes: list[str]
    efforts: dict[str, Effort] = {}
    """By task, what each tournament whose waves were counted asked of its host."""
    speed: Speed | None = None


class Evaluation(Frozen):
    labels: Literal["model-labelled"] = "model-labelled"
    runs: list[RunScore]


def grade(attempt: Attempt, pick: Pick) -> Grade:
    if pick.mode == "SINGLE":
        return "right" if pick.shortlist[0] in attempt.right else "wrong"
    if not attempt.answerable:
        return "withheld"
    return "shortlist" if pick.shortlist and attempt.right.issuperset(pick.shortlist) else "missed"


def score(recordings: Mapping[str, Recording], arms: Collection[str] = ()) -> Evaluation:
    """Runs are also pooled. A task tried again counts by its first attempt, made before any fix.

    Speed tasks stay out of the pool: their timings belong to the machine that took them.
    """
    runs = [
        _run_score(name, _setting(one), one.attempts, arms, _notes(one)).model_copy(
            update={"speed": speed_of(one), "efforts": _efforts(one)}
        )
        for name, one in recordings.items()
    ]
    first: dict[tuple[str, str], Attempt] = {}
    for attempt in (attempt for one in recordings.values() for attempt in one.attempts):
        if not attempt.timed:
            first.setdefault((attempt.task, attempt.method), attempt)
    if len(runs) > 1 and first:
        setting = f"The first attempts of the {len(runs)} runs together."
        setting += " Speed tasks are left out." * any(run.speed for run in runs)
        runs.append(_run_score("all", setting, list(first.values()), arms, []))
    return Evaluation(runs=runs)


def _run_score(
    name: str, setting: str, attempts: Sequence[Attempt], arms: Collection[str], notes: list[str]
) -> RunScore:
    by_arm = {
        arm: [a for a in attempts if arm in a.graded] for arm in ARMS if not arms or arm in arms
    }
    return RunScore(
        name=name,
        setting=setting,
        arms=[_arm_score(arm, own) for arm, own in by_arm.items() if own],
        checks=_check_score(attempts),
        notes=notes,
    )


def _arm_score(arm: Arm, attempts: Sequence[Attempt]) -> ArmScore:
    grades = {one.task: grade(one, one.picks[arm]) for one in attempts}
    count, total = Counter(grades.values()), len(grades)
    answerable, costs = sum(one.answerable for one in attempts), [one.cost for one in attempts]
    return ArmScore(
        arm=arm,
        right=Rate.wilson(count["right"], total),
        wrong=Rate.wilson(count["wrong"], total),
        abstained=Rate.wilson(total - count["right"] - count["wrong"], total),
        shortlists=count["shortlist"],
        solved=Rate.wilson(count["right"] + count["shortlist"], answerable),
        withheld=Rate.wilson(count["withheld"], total - answerable),
        calls=sum(one.calls for one in attempts),
        cost=None if None in costs else math.fsum(cost or 0 for cost in costs),
        grades=grades,
    )


def _check_score(attempts: Sequence[Attempt]) -> CheckScore | None:
    rejected, eliminated, passed = [], [], []
    for attempt in attempts:
        if not (card := attempt.scorecard):
            continue
        required = {column.id for column in card.criteria if column.required}
        for row in card.candidates:
            executed = {name: c.score for name, c in row.scores.items() if c.status == "EXECUTED"}
            if not executed or row.id not in attempt.findings:
                continue
            failed = {name for name in executed if not executed[name]}
            if row.id in attempt.right:
                rejected.append(bool(failed))
                eliminated.append(bool(failed & required))
            else:
                passed.append(not failed)
    if not rejected and not passed:
        return None
    return CheckScore(
        rejected_right=Rate.wilson(sum(rejected), len(rejected)),
        eliminated_right=Rate.wilson(sum(eliminated), len(eliminated)),
        passed_wrong=Rate.wilson(sum(passed), len(passed)),
    )


def _efforts(recording: Recording) -> dict[str, Effort]:
    return {a.task: Effort(calls=a.calls, waves=a.waves) for a in recording.attempts if a.waves}


def _setting(recording: Recording) -> str:
    return (
        f"Council: {', '.join(recording.council)}. Electors: {recording.electors}. Candidates: "
        f"{recording.candidates}. Voters: {recording.voters}. "
        + f"Rounds: {recording.rounds}. " * (recording.rounds > 1)
        + recording.note
    ).strip()


def _notes(recording: Recording) -> list[str]:
    notes = []
    if recording.spent is not None:
        notes.append(f"Spent ${recording.spent:.4f}, at prices {recording.prices_sha256}.")
    if pending := [f"{task} ({method})" for task, method in recording.pending]:
        notes.append(f"Unfinished, and not counted: {', '.join(pending)}.")
    if void := [f"{one.task} ({one.method})" for one in recording.attempts if not one.picks]:
        notes.append(f"Interrupted in a paid call, and not counted: {', '.join(void)}.")
    for one in recording.attempts:
        for policy in POLICIES:
            if one.scorecard and (now := pick_under(policy, one.scorecard)) != one.picks[policy]:
                notes.append(
                    f"{one.task} is counted as recorded. Today's {policy} gate would give "
                    f"{now.mode} ({grade(one, now)})."
                )
    return notes

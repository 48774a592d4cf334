"""From endings and labels to figures. Pure, so that a results file gives the same ones again."""

from collections.abc import Sequence
from statistics import fmean

from gate.frozen import Frozen
from tournament.evaluation.patches.endings import ARMS, Arm, Ending, PatchResults, TaskResult


class PatchArmScore(Frozen):
    """The random pick's counts are expected values, so they need not be whole."""

    arm: str
    tasks: int
    """Those that it ended, or failed to run."""
    failed: int
    solvable: int
    """Of `tasks`, those with a right patch."""
    right_only: float
    """Of `solvable`, those that end with right patches only."""
    wrong_recommended: float
    """Tasks that end with a wrong patch as the winner, as a twin or among "all fine"."""
    wrong_undecided: float
    """Tasks that end with an open choice that holds a wrong patch."""
    none_found: float
    """Of the tasks with no right patch, those that end with none."""
    right_patches: int
    right_rejected: int
    rejections: int
    rejections_shown: int
    """By a test or a program that ran, or by not applying."""
    calls: int
    repairs: int
    most_calls: int
    most_waves: int | None


class PatchEvaluation(PatchResults):
    arms: list[PatchArmScore]


def score(results: PatchResults) -> PatchEvaluation:
    tasks = results.patch_tasks
    arms = [_of_arm(arm, tasks) for arm in ARMS]
    chance = _score("random", [(task, _random_picks(task)) for task in tasks])
    return PatchEvaluation(**dict(results), arms=[chance, *(one for one in arms if one.tasks)])


def grade(task: TaskResult, ending: Ending) -> str:
    if not ending.kept:
        return "missed" if task.right else "none"
    if set(ending.kept) <= set(task.right):
        return "right"
    return "wrong" if ending.recommended else "open"


def _random_picks(task: TaskResult) -> list[Ending]:
    return [Ending(kept=[name], recommended=True) for name in (*task.right, *task.wrong)]


def _of_arm(arm: Arm, tasks: Sequence[TaskResult]) -> PatchArmScore:
    ended = [(task, [task.endings[arm]]) for task in tasks if arm in task.endings]
    return _score(arm, [*ended, *((task, []) for task in tasks if arm in task.failed)])


def _score(arm: str, tasks: Sequence[tuple[TaskResult, Sequence[Ending]]]) -> PatchArmScore:
    """Each task comes with its equally likely endings: none, if it failed."""
    endings = [ending for _, own in tasks for ending in own]
    waves = [one.waves for one in endings]

    def graded(word: str) -> float:
        return sum(fmean(grade(task, one) == word for one in own) for task, own in tasks if own)

    rejections = [
        (name in task.right, shown)
        for task, own in tasks
        for one in own
        for name, shown in one.rejected.items()
    ]
    return PatchArmScore(
        arm=arm,
        tasks=len(tasks),
        failed=sum(not own for _, own in tasks),
        solvable=sum(bool(task.right) for task, _ in tasks),
        right_only=graded("right"),
        wrong_recommended=graded("wrong"),
        wrong_undecided=graded("open"),
        none_found=graded("none"),
        right_patches=sum(len(task.right) for task, _ in tasks),
        right_rejected=sum(right for right, _ in rejections),
        rejections=len(rejections),
        rejections_shown=sum(shown is not None for _, shown in rejections),
        calls=sum(one.calls for one in endings),
        repairs=sum(one.repairs for one in endings),
        most_calls=max((one.calls for one in endings), default=0),
        most_waves=None if None in waves else max(filter(None, waves), default=0),
    )

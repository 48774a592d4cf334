"""The figures of `eval --patches` as plain text."""

from tournament.evaluation.patches.endings import ARMS, Arm, TaskResult
from tournament.evaluation.patches.scores import PatchArmScore, PatchEvaluation, grade
from tournament.evaluation.tables import table

_LEGEND = """\
right: it ends with right patches only. wrong: a wrong one is named, or recommended as fine.
open: an undecided shortlist holds a wrong one. none: it rightly keeps none. missed: wrongly so.
A ? marks an undecided shortlist. The random pick's figures are expected values.
A task that failed to run counts among an arm's tasks. Calls and waves leave out repairs."""


def patches_text(evaluation: PatchEvaluation) -> str:
    arms = [arm for arm in ARMS if any(one.arm == arm for one in evaluation.arms)]
    tasks = [
        (task.id, ",".join(task.right) or "-", *(_ending(task, arm) for arm in arms))
        for task in evaluation.patch_tasks
    ]
    columns = [_figures(one) for one in evaluation.arms]
    figures = [(name, *(column[name] for column in columns)) for name in columns[0]]
    failures = [
        f"{task.id} failed: {why}"
        for task in evaluation.patch_tasks
        for why in dict.fromkeys(task.failed.values())
    ]
    parts = [
        evaluation.note,
        table([("task", "right patches", *arms), *tasks]),
        table([("", *(one.arm for one in evaluation.arms)), *figures]),
        _LEGEND,
        "\n".join(failures),
    ]
    return "\n\n".join(filter(None, parts))


def _ending(task: TaskResult, arm: Arm) -> str:
    if not (ending := task.endings.get(arm)):
        return "failed" if arm in task.failed else "-"
    mark = "?" if ending.kept and not ending.recommended else ""
    return f"{grade(task, ending)} {','.join(ending.kept)}{mark}"


def _figures(one: PatchArmScore) -> dict[str, object]:
    return {
        "Ends with right patches only": _share(one.right_only, one.solvable),
        "A wrong patch named, or called fine": _share(one.wrong_recommended, one.tasks),
        "A wrong patch on an undecided shortlist": _share(one.wrong_undecided, one.tasks),
        "None is right, and it keeps none": _share(one.none_found, one.tasks - one.solvable),
        "Right patches rejected": _share(one.right_rejected, one.right_patches),
        "Rejections that a run shows": _share(one.rejections_shown, one.rejections),
        "Failed to run": one.failed,
        "Calls (and repairs)": f"{one.calls} ({one.repairs})",
        "Most calls in a task": one.most_calls,
        "Most waves in a task": "-" if one.most_waves is None else one.most_waves,
    }


def _share(count: float, of: int) -> str:
    return f"{round(count, 1):g}/{of} ({count / of:.0%})" if of else "-"

"""Evaluations and calibrations as plain text."""

from collections.abc import Iterator, Sequence

from tournament.evaluation.scores import Evaluation, Rate, RunScore
from tournament.evaluation.suite import suite

_NOTHING = """\
There are no recorded runs in this package, so there are no figures to replay.
To see the tasks: tournament eval --list
To make a run: tournament eval --council host, or --council provider/model"""
_LEGEND = """\
Ranges are 95% Wilson intervals. The suite's questions, oracles and labels are model-labelled.
right, wrong: a SINGLE, as the oracle found it. Any SINGLE is wrong where no winner is groundable.
An abstention is: shortlist (of right answers only), withheld (no winner is groundable) or missed.
solved: right or shortlist, of the tasks that have an answer.
An arm's calls and cost are what it would need alone: baselines share voters, policies a record."""


def table(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(row[n])) for row in rows) for n in range(len(rows[0]))]
    lines = ("  ".join(str(c).ljust(w) for c, w in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def show(rate: Rate) -> str:
    return f"{rate.count}/{rate.of} ({rate.low * 100:.0f}-{rate.high:.0%})" if rate.of else "-"


def suite_text() -> str:
    rows = [
        (task.id, task.field, "yes" if task.answerable else "no", task.tempting)
        for task in suite().values()
    ]
    return table([("task", "field", "winner", "the tempting answer (model-labelled)"), *rows])


def evaluation_text(evaluation: Evaluation) -> str:
    parts = [part for run in evaluation.runs for part in _run_text(run)]
    return "\n\n".join([*parts, _LEGEND]) if parts else _NOTHING


def _run_text(run: RunScore) -> Iterator[str]:
    yield f"== {run.name}\n{run.setting}"
    if run.arms:
        head = ("arm", "right", "wrong", "abstained", "shortlist", "calls", "cost")
        rows = [
            (
                *(arm.arm, show(arm.right), show(arm.wrong), show(arm.abstained), arm.shortlists),
                *(arm.calls, "unknown" if arm.cost is None else f"${arm.cost:.4f}"),
            )
            for arm in run.arms
        ]
        yield table([head, *rows])
        tasks = sorted({task for arm in run.arms for task in arm.grades})
        yield table(
            [
                ("task", *(arm.arm for arm in run.arms)),
                *((task, *(arm.grades.get(task, "-") for arm in run.arms)) for task in tasks),
                ("= solved", *(show(arm.solved) for arm in run.arms)),
                ("= withheld", *(show(arm.withheld) for arm in run.arms)),
            ]
        )
    if checks := run.checks:
        yield table(
            [
                ("A forged check rejected a right solution", show(checks.rejected_right)),
                ("  and was required, so eliminated it", show(checks.eliminated_right)),
                ("Every forged check passed a wrong one", show(checks.passed_wrong)),
            ]
        )
    if run.notes:
        yield "\n".join(run.notes)

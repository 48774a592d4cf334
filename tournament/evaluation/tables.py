"""Evaluations and calibrations as plain text."""

from collections.abc import Iterator, Sequence

from tournament.evaluation.calibration import MAX_WRONG, MIN_DECISIVENESS, Calibration, Point, Sweep
from tournament.evaluation.scores import Evaluation, Rate, RunScore
from tournament.evaluation.speed import Entry, Ratio, Speed
from tournament.evaluation.suite import Task, suite

_NOTHING = """\
There are no recorded runs in this package, so there are no figures to replay.
To see the tasks: tournament eval --list
To make a run: tournament eval --council host, or --council provider/model"""
_LEGEND = """\
Ranges are 95% Wilson intervals. The suite's questions, oracles and labels are model-labelled.
right, wrong: a SINGLE, by the oracle. Where no test can pick a winner, any SINGLE is wrong.
An abstention is: shortlist (of right answers only), withheld (the task has no winner) or missed.
solved: right or shortlist, of the tasks that have an answer.
Each arm's calls and cost are what it would need alone. In a run, arms share some calls."""
_SPEED_LEGEND = """\
Speed is one answer's time divided by the arm's: the median of paired turns, and a 95% interval.
pick: the tournament's SINGLE winner, or else its preference. round 1: the same, before challengers.
independent: the fastest right one of N answers. The oracle picks it, which flatters that arm.
No pick, or a wrong one, counts as 1.00x. A mean's interval covers only the noise of the clock."""


def table(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(row[n])) for row in rows) for n in range(len(rows[0]))]
    lines = ("  ".join(str(c).ljust(w) for c, w in zip(row, widths, strict=True)) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def show(rate: Rate) -> str:
    return f"{rate.count}/{rate.of} ({rate.low * 100:.0f}-{rate.high:.0%})" if rate.of else "-"


def suite_text() -> str:
    def winner(task: Task) -> str:
        return "fastest" if task.function else "yes" if task.answerable else "no"

    rows = [(task.id, task.field, winner(task), task.tempting) for task in suite().values()]
    return table([("task", "field", "winner", "the tempting answer (model-labelled)"), *rows])


def evaluation_text(evaluation: Evaluation) -> str:
    parts = [part for run in evaluation.runs for part in _run_text(run)]
    legends = [_LEGEND, *[_SPEED_LEGEND] * any(run.speed for run in evaluation.runs)]
    return "\n\n".join([*parts, *legends]) if parts else _NOTHING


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
                ("A model's check rejected a right solution", show(checks.rejected_right)),
                ("  and was required, so eliminated it", show(checks.eliminated_right)),
                ("All the checks passed a wrong solution", show(checks.passed_wrong)),
            ]
        )
    if run.efforts:
        efforts = [(task, one.calls, one.waves) for task, one in run.efforts.items()]
        yield table([("the tournament on", "calls", "waves"), *efforts])
    if run.speed:
        yield from _speed_text(run.speed)
    if run.notes:
        yield "\n".join(run.notes)


def _speed_text(speed: Speed) -> Iterator[str]:
    if speed.tasks:
        names, arms = ("pick", "round 1", "independent"), speed.arms.values()
        ratios = [
            (one.task, f"{one.seconds * 1000:.1f} ms", *map(_entry, one.entries.values()))
            for one in speed.tasks
        ]
        yield table(
            [
                ("speed", "one answer", *names),
                *ratios,
                ("= geometric mean", "", *(_ratio(arm.ratio) for arm in arms)),
                ("= slower beyond noise", "", *(len(arm.slower) for arm in arms)),
                ("= wrong winners", "", *(len(arm.wrong_winners) for arm in arms)),
                ("= wrong preferences", "", *(len(arm.wrong_preferences) for arm in arms)),
                ("= no pick", "", *(len(arm.no_pick) for arm in arms)),
            ]
        )
        sizes = [
            (
                *(one.task, _ratio(one.over_first_round), _ratio(one.over_independent)),
                *(f"{one.right} of {one.asked}", one.lines),
                *(entry.lines or "-" if entry else "-" for entry in one.entries.values()),
            )
            for one in speed.tasks
        ]
        head = ("the pick", "over round 1", "over independent", "right of N", "lines: one", *names)
        means = ("= geometric mean", _ratio(speed.over_first_round), _ratio(speed.over_independent))
        yield table([head, *sizes, (*means, *[""] * 5)])
    if speed.notes:
        yield "\n".join(speed.notes)


def _entry(entry: Entry | None) -> str:
    if not entry or not entry.name:
        return "no pick" if entry else "-"
    shown = _ratio(entry.ratio) if entry.right else "WRONG"
    return " ".join([shown, *["SLOWER"] * entry.ratio.slower, *filter(None, [entry.by])])


def _ratio(ratio: Ratio | None) -> str:
    return f"{ratio.typical:.2f}x ({ratio.low:.2f}-{ratio.high:.2f})" if ratio else "-"


def calibration_text(calibration: Calibration) -> str:
    head = ("names a winner", "wrong SINGLEs")
    base, target = calibration.synthetic, calibration.target

    def swept(title: str, sweep: Sweep) -> str:
        rows = [
            (p.policy, f"{p.knob} = {p.value:g}" if p.knob else "defaults", *_figures(p))
            for p in sweep.points
        ]
        return f"== {title}\n{table([('policy', 'thresholds', *head), *rows])}"

    others = [(s.name, p.policy, *_figures(p)) for s in calibration.variations for p in s.points]
    recorded = "== There is no recorded tournament to sweep."
    if calibration.recorded:
        recorded = swept("Recorded runs (model-labelled)", calibration.recorded)
    often = "-" if target.decisiveness is None else f"{target.decisiveness:.0%}"
    doubt = target.wrong.low <= MAX_WRONG <= target.wrong.high
    parts = [
        swept(
            f"Synthetic, {base.name}: {calibration.cases:,} cases, seed {calibration.seed}", base
        ),
        f"== Other assumptions, at the defaults\n{table([('scenario', 'policy', *head), *others])}",
        recorded,
        f"Target for strict, {base.name}: {'met' if target.met else 'missed'}"
        + (", but the interval spans it. Raise --cases." if doubt else "."),
    ]
    return "\n\n".join(parts) + (
        f"\n  {target.wrong.share:.2%} of its SINGLEs are wrong (at most {MAX_WRONG:.1%})."
        f"\n  It names a winner {often} as often as classic (at least {MIN_DECISIVENESS:.0%})."
    )


def _figures(point: Point) -> tuple[str, str]:
    wrong = point.wrong
    detail = (
        f"{wrong.share:6.2%} ({wrong.low * 100:.2f}-{wrong.high:.2%})  {wrong.count}/{wrong.of}"
    )
    return f"{point.decisive.share:5.1%}", detail if wrong.of else "-"

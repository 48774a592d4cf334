"""How often each policy names a winner, and how often a wrong one, as each threshold moves."""

import copy
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from gate import classic, strict
from gate.frozen import Frozen
from gate.scorecard import Policy
from gate.table import Table, exact
from tournament.common.user_files import Pathish, validate
from tournament.evaluation.recording import load_all
from tournament.evaluation.scores import Rate
from tournament.evaluation.synthetic import Case, Scenario, cases

Setting = tuple[Policy, str | None, float | None]
"""A policy with one threshold moved, or with none."""

DEFAULT_CASES = 1000
MAX_WRONG, MIN_DECISIVENESS = 0.005, 0.75
"""The target for strict: the share of its SINGLEs that are wrong; its SINGLEs over classic's."""

_EPS = (0, 0.02, 0.08, 0.16)
_SWEEPS: dict[Policy, dict[str, tuple[float, ...]]] = {
    "strict": {"eps": _EPS, "weight_slack": (1, 2, 3, 5)},
    "classic": {"eps": _EPS, "tau_g": (0.3, 0.8, 1), "tau_n": (2, 4, 7)},
}
_DEFAULTS: list[Setting] = [(policy, None, None) for policy in _SWEEPS]
_ALL: list[Setting] = [
    setting
    for policy, settings in _SWEEPS.items()
    for setting in [(policy, None, None), *((policy, k, v) for k in settings for v in settings[k])]
]

BASE = Scenario("60% executed")
VARIATIONS = (
    Scenario("30% executed", executed=0.3),
    Scenario("90% executed", executed=0.9),
    Scenario("a council's weights", weight_error=0.5, weight_slack=3),
    Scenario("2% faulty checks", faulty_checks=0.02),
)


class Point(Frozen):
    policy: Policy
    knob: str | None
    """None where every threshold is the scorecard's own."""
    value: float | None
    decisive: Rate
    """SINGLEs, of all scorecards."""
    wrong: Rate
    """Of the SINGLEs."""


class Sweep(Frozen):
    name: str
    points: list[Point]

    def default(self, policy: Policy) -> Point:
        return next(one for one in self.points if one.policy == policy and one.knob is None)


class Target(Frozen):
    wrong: Rate
    decisiveness: float | None
    """Strict's SINGLEs over classic's."""
    met: bool


class Sample(Frozen):
    cases: Annotated[int, Field(ge=1, le=1_000_000)]
    seed: int


class Calibration(Sample):
    synthetic: Sweep
    variations: list[Sweep]
    """Other assumptions, with no threshold moved."""
    recorded: Sweep | None
    target: Target


def calibrate(
    recordings: Sequence[Pathish] = (), *, cases: int = DEFAULT_CASES, seed: int = 0
) -> Calibration:
    """Sweep `cases` synthetic scorecards, and those of `recordings` (by default, those shipped)."""
    sample = validate(Sample, {"cases": cases, "seed": seed}, "options")
    recorded = [
        Case(attempt.scorecard, frozenset(attempt.right), {})
        for recording in load_all([Path(path) for path in recordings]).values()
        for attempt in recording.attempts
        if attempt.scorecard
    ]
    base = _synthetic(BASE, sample, _ALL)
    return Calibration(
        **dict(sample),
        synthetic=base,
        variations=[_synthetic(scenario, sample, _DEFAULTS) for scenario in VARIATIONS],
        recorded=sweep("recorded runs", recorded, _ALL) if recorded else None,
        target=_target(base),
    )


def sweep(name: str, drawn: Iterable[Case], settings: Sequence[Setting]) -> Sweep:
    singles, wrong, total = Counter[Setting](), Counter[Setting](), 0
    for case in drawn:
        table, total = Table(case.card), total + 1
        for setting in settings:
            if named := single(table, setting):
                singles[setting] += 1
                wrong[setting] += case.is_wrong(named[0], named[1:])
    points = [
        Point(
            policy=setting[0],
            knob=setting[1],
            value=setting[2],
            decisive=Rate.wilson(singles[setting], total),
            wrong=Rate.wilson(wrong[setting], singles[setting]),
        )
        for setting in settings
    ]
    return Sweep(name=name, points=points)


def single(table: Table, setting: Setting) -> list[str]:
    """The winner and its twins, if any. `gate.judge` agrees, but spends far longer explaining."""
    policy, knob, value = setting
    if not table.qualified - table.references or not table.deciding:
        return []
    if knob:
        gate, table = table.card.gate.model_copy(update={knob: value}), copy.copy(table)
        table.card, table.eps = table.card.model_copy(update={"gate": gate}), exact(gate.eps)
    standing = (strict if policy == "strict" else classic).standing(table)
    return standing.shortlist if standing.basis else []


def _synthetic(scenario: Scenario, sample: Sample, settings: Sequence[Setting]) -> Sweep:
    return sweep(scenario.name, cases(scenario, sample.cases, sample.seed), settings)


def _target(base: Sweep) -> Target:
    ours, theirs = base.default("strict"), base.default("classic")
    ratio = ours.decisive.count / theirs.decisive.count if theirs.decisive.count else None
    met = ours.wrong.share <= MAX_WRONG and (ratio or 0) >= MIN_DECISIVENESS
    return Target(wrong=ours.wrong, decisiveness=ratio, met=met)

"""Seeded scorecards whose truth is known, seen through noisy, biased and failing instruments.

docs/evaluation.md states each assumption.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Literal

from gate import Cell, Column, Row, Scorecard, Thresholds

Kind = Literal["pass-fail", "measure", "estimate"]

CANDIDATES, PROBES = 6, 8
TOLERANCE = 0.04
"""A rival must be this much better for the winner to be wrong. It stays put as `eps` is swept."""

_MEETS_REQUIREMENT, _MEETS_WISH = 0.75, 0.6
_MEASURED_SHARE, _MEASURE_SPREAD, _MEASURE_NOISE = 0.4, 0.7, 0.05
_VARIANT_FLIP, _VARIANT_DRIFT, _VARIANT_PROBE_FLIP = 0.05, 0.05, 0.1
_ESTIMATE_NOISE, _ESTIMATE_BIAS, _HALO = 0.1, 0.15, 0.15
_ERROR_RATE = 0.02


@dataclass(frozen=True)
class Scenario:
    name: str
    executed: float = 0.6
    """The chance that a criterion has a check."""
    weight_error: float = 0
    """The log standard deviation of a stated weight about the true one."""
    weight_slack: float = 1
    faulty_checks: float = 0
    """The chance that a pass/fail check misjudges an approach, either way."""


@dataclass(frozen=True)
class Case:
    card: Scorecard
    eligible: frozenset[str]
    """Those that truly meet every requirement."""
    worth: dict[str, float]
    """Empty where all who are eligible are equally right."""

    def is_wrong(self, winner: str, twins: list[str]) -> bool:
        """A verdict claims nothing against the twins that it prints beside its winner."""
        rivals = [self.worth[name] for name in self.eligible - {*twins} if name in self.worth]
        return winner not in self.eligible or any(
            worth > self.worth[winner] + TOLERANCE for worth in rivals
        )


def cases(scenario: Scenario, count: int, seed: int) -> Iterator[Case]:
    return (_case(scenario, Random(f"{seed}/{number}")) for number in range(count))


def _case(scenario: Scenario, rng: Random) -> Case:
    distinct = rng.randint(2, CANDIDATES)
    approaches = [*range(distinct), *rng.choices(range(distinct), k=CANDIDATES - distinct)]
    # Ids break ties, so they must say nothing of the approach.
    rng.shuffle(approaches)
    required, weighted = rng.randint(1, 2), rng.randint(3, 5)
    weights = [0.0] * required + [float(rng.randint(1, 5)) for _ in range(weighted)]

    columns, truths, cells = [], [], []
    for number, weight in enumerate(weights):
        kind: Kind = "pass-fail" if rng.random() < scenario.executed else "estimate"
        if weight and kind == "pass-fail" and rng.random() < _MEASURED_SHARE:
            kind = "measure"
        stated = round(weight * rng.lognormvariate(0, scenario.weight_error), 2)
        measure: Literal["time"] | None = "time" if kind == "measure" else None
        columns.append(Column(id=f"k{number}", weight=stated, required=not weight, measure=measure))
        truths.append(_truth(rng, kind, not weight, approaches))
        cells.append(_observed(rng, kind, truths[-1], approaches, scenario))

    names = [f"c{seat}" for seat in range(CANDIDATES)]
    designs = [[rng.random() < 0.5 for _ in range(PROBES)] for _ in range(distinct)]
    rows = tuple(
        Row(
            id=name,
            approach=f"a{approaches[seat]}",
            probes=tuple(
                answer != (rng.random() < _VARIANT_PROBE_FLIP)
                for answer in designs[approaches[seat]]
            ),
            scores={column.id: own[seat] for column, own in zip(columns, cells, strict=True)},
        )
        for seat, name in enumerate(names)
    )
    gate = Thresholds(weight_slack=scenario.weight_slack)
    return Case(
        Scorecard(criteria=tuple(columns), candidates=rows, gate=gate, families=("a", "b", "c")),
        frozenset(
            name for seat, name in enumerate(names) if all(t[seat] for t in truths[:required])
        ),
        {
            name: sum(w * truth[seat] for w, truth in zip(weights, truths, strict=True))
            / sum(weights)
            for seat, name in enumerate(names)
        },
    )


def _truth(rng: Random, kind: Kind, required: bool, approaches: list[int]) -> list[float]:
    """Each candidate's true score: its approach's, give or take the variant's own difference."""
    kinds = range(max(approaches) + 1)
    if required or kind == "pass-fail":
        meets = [rng.random() < (_MEETS_REQUIREMENT if required else _MEETS_WISH) for _ in kinds]
        return [float(meets[a] != (rng.random() < _VARIANT_FLIP)) for a in approaches]
    if kind == "measure":
        usual = [rng.lognormvariate(0, _MEASURE_SPREAD) for _ in kinds]
        speeds = [usual[a] * rng.lognormvariate(0, _VARIANT_DRIFT) for a in approaches]
        return [speed / max(speeds) for speed in speeds]
    quality = [rng.random() for _ in kinds]
    return [_clip(rng.gauss(quality[a], _VARIANT_DRIFT)) for a in approaches]


def _observed(
    rng: Random, kind: Kind, truth: list[float], approaches: list[int], scenario: Scenario
) -> list[Cell]:
    kinds = range(max(approaches) + 1)
    if kind == "estimate":
        # Models share their mistakes, and all of them flatter the familiar approach, the first.
        bias = [rng.gauss(0 if a else _HALO, _ESTIMATE_BIAS) for a in kinds]
        seen = (
            rng.gauss(t + bias[a], _ESTIMATE_NOISE) for t, a in zip(truth, approaches, strict=True)
        )
        return [Cell(status="ESTIMATED", score=round(4 * _clip(one)) / 4) for one in seen]
    if kind == "measure":
        samples = [score * rng.lognormvariate(0, _MEASURE_NOISE) for score in truth]
        cells = [_measured(sample / max(samples)) for sample in samples]
    else:
        fooled = [rng.random() < scenario.faulty_checks for _ in kinds]
        passes = (bool(t) != fooled[a] for t, a in zip(truth, approaches, strict=True))
        cells = [Cell(status="EXECUTED", score=float(passed)) for passed in passes]
    return [Cell(status="ERROR") if rng.random() < _ERROR_RATE else cell for cell in cells]


def _measured(ratio: float) -> Cell:
    reach = math.exp(1.96 * _MEASURE_NOISE)
    low, score, high = (round(_clip(ratio * factor), 3) for factor in (1 / reach, 1, reach))
    return Cell(status="EXECUTED", score=score, low=low, high=high)


def _clip(score: float) -> float:
    return min(1.0, max(0.0, score))

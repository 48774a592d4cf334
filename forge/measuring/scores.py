"""From paired samples to cells. Pure, so that a replay gets the same ones."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from forge.criteria import Criterion
from forge.measures import Reading, clearly_misses, show, typically_meets
from forge.measuring.leads import Leads, all_leads
from forge.measuring.series import FEWEST, TINY, Series, cost
from gate import Cell
from sandbox.jobs import Outcome

_UNPROVEN = math.log(1000)
"""The doubt where nothing is proven. Being finite, it leaves the low ends in the scores' order."""


class _Gap(NamedTuple):
    """How far a candidate is behind the leader, as the logarithm of a ratio."""

    least: float
    typical: float
    most: float


def score_samples(
    criterion: Criterion, samples: Mapping[str, Sequence[Outcome]], rivals: Collection[str]
) -> dict[str, tuple[Cell, Reading | None]]:
    """Score each candidate by its ratio to the best of `rivals`, or to `good_enough` if worse.

    `samples[name][i]` is from turn i. Those that did not pass are skipped.
    """
    check = criterion.check
    assert check is not None
    field = {name: one for name in samples if (one := Series.of(check, samples[name]))}
    readings = {name: one.reading() for name, one in field.items()}
    leads = all_leads(field, len(samples))
    contenders = [name for name in field if name in rivals]

    scored: dict[str, tuple[Cell, Reading | None]] = dict.fromkeys(
        samples, (Cell(status="ERROR", evidence="Too few samples were taken."), None)
    )
    # With no rival left, each is its own standard.
    groups = [(contenders, list(field))] if contenders else [([a], [a]) for a in field]
    for standard, names in groups:
        leader = _leader(field, standard, leads)
        for name, gap in _gaps(leader, standard, names, leads).items():
            ratios = _ratios(field[name], readings[name], gap, readings[leader])
            scored[name] = _cell(criterion, samples[name], readings[name], ratios), readings[name]
    return scored


def as_a_pair(
    criterion: Criterion, samples: Mapping[str, Sequence[Outcome]], a: str, b: str
) -> tuple[Cell, Cell]:
    """Their cells with nobody else's doubt in the intervals. The error rate stays the field's."""
    scored = score_samples(
        criterion, {n: samples[n] if n in (a, b) else () for n in samples}, (a, b)
    )
    return scored[a][0], scored[b][0]


def _leader(field: Mapping[str, Series], rivals: Sequence[str], leads: Leads) -> str:
    """Whoever is least behind anyone. The samples break a tie, so that no name or place does."""
    return min(
        rivals,
        key=lambda a: (
            max(leads[b, a].typical for b in rivals),
            sorted(field[a].values.items()),
            field[a].overhead,
        ),
    )


def _gaps(
    leader: str, rivals: Sequence[str], names: Sequence[str], leads: Leads
) -> dict[str, _Gap]:
    """Intervals between which no rival's lead over another is more than their samples prove.

    The gate compares the ends of intervals and knows nothing of pairs. No score exceeds 1, so
    the chance that a rival is better than the leader has to widen the leader's own interval.
    """

    def proven(a: str, b: str) -> float:
        lead = leads[a, b]
        return lead.proven if math.isfinite(lead.proven) else min(lead.typical, 0) - _UNPROVEN

    doubt = max(-proven(leader, b) for b in rivals)
    typical = {a: max(leads[leader, a].typical, 0) for a in names}
    least = {a: min(max(doubt + proven(leader, a), 0), typical[a]) for a in names}
    return {
        a: _Gap(
            least[a],
            typical[a],
            max(typical[a], *(least[b] - proven(a, b) for b in rivals)),
        )
        for a in names
    }


def _ratios(series: Series, reading: Reading, gap: _Gap, leader: Reading) -> list[float]:
    """Low, score and high."""
    check = series.check
    least, typical, most = gap
    # The link's cost is nobody's: the true value may be less by all of it.
    if series.overhead:
        end = least if check.goal == "min" else most
        value = reading.value * math.exp(-abs(end - typical))
        relief = -math.log1p(-series.overhead / value) if value > series.overhead else math.inf
        least, most = (least - relief, most) if check.goal == "min" else (least, most + relief)
    if check.good_enough is not None:
        # Pairing cancels the machine's load between candidates, but not against a fixed bar.
        bar = cost(check, check.good_enough)
        best, worst = sorted(cost(check, end) - bar for end in (reading.low, reading.high))
        if (spare := bar - cost(check, leader.value)) > 0:
            least, typical, most = least - spare, typical - spare, max(most - spare, worst)
        least = min(least, best)
        if worst <= 0:
            typical = most = 0
    return [float(f"{max(math.exp(-max(end, 0)), TINY):.6g}") for end in (most, typical, least)]


def _cell(
    criterion: Criterion, samples: Sequence[Outcome], reading: Reading, ratios: Sequence[float]
) -> Cell:
    check = criterion.check
    assert check is not None
    assert check.measure is not None
    value, least, most = (
        show(number, check.measure) for number in (reading.value, reading.low, reading.high)
    )
    evidence = f"{value} ({least} to {most}, {reading.samples} samples)"
    low, score, high = ratios
    if criterion.required and reading.samples >= FEWEST and clearly_misses(check, reading):
        bar = show(check.good_enough or 0, check.measure)
        return Cell(status="EXECUTED", score=0, evidence=f"{evidence} misses good_enough, {bar}")
    if criterion.required and not typically_meets(
        check, [s for s in samples if s.kind == "passed"]
    ):
        # Neither a pass nor a loss: load or the link's cost may be why it misses the bar.
        evidence += ": the meter cannot tell whether that is good enough"
        return Cell(status="ESTIMATED", score=score, evidence=evidence)
    return Cell(status="EXECUTED", score=score, low=low, high=high, evidence=evidence)

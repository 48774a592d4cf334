"""Whether a lead on a measure is still there on another workload. Pure."""

import math
from collections.abc import Iterator, Mapping, Sequence

from forge.confirmation import passed
from forge.criteria import Criterion
from forge.measuring.series import cost
from tournament.evidence.scorecard import Evidence

NOISE = math.log(1.1)
_MOST_LOST = math.log(3)
"""A lead may shrink by this factor on another workload, but not below its square root."""
_CLEARLY = math.log(1.25)


def overfitted(
    seen: Mapping[str, float],
    unseen: Mapping[str, float],
    challengers: Sequence[str],
    standard: str | None,
) -> Iterator[tuple[str, str]]:
    """Those whose lead belongs to the check's own inputs, and why. The costs are logarithms."""

    def leads(name: str, rival: str) -> tuple[float, float]:
        return seen[rival] - seen[name], unseen[rival] - unseen[name]

    def told(name: str, rival: str) -> tuple[str, str]:
        before, after = (f"{math.exp(min(lead, 50)):,.1f}" for lead in leads(name, rival))
        return name, (
            f"it did {before} times as well as {rival} on the check's inputs, but {after} times "
            "on unseen ones."
        )

    sound = []
    for name in challengers:
        before, after = leads(name, standard) if standard else (0, 0)
        if standard and before > NOISE and after < max(before / 2 - NOISE, before - _MOST_LOST):
            yield told(name, standard)
        elif not standard and (worse := unseen[name] - seen[name]) > _MOST_LOST:
            yield name, f"it did {math.exp(min(worse, 50)):,.1f} times worse on unseen inputs."
        else:
            sound.append(name)
    for name in sound:
        overtakers = (
            a for a in sound if leads(name, a)[0] > NOISE and leads(name, a)[1] < -_CLEARLY
        )
        if rival := next(overtakers, None):
            yield told(name, rival)


def costs_of(evidence: Evidence, criterion: Criterion, timed: bool = False) -> dict[str, float]:
    """Load only adds time, so the best sample is the one that compares between two series."""
    check, series = criterion.check, evidence.results_of(criterion.id).series
    assert check is not None
    costs = {}
    for name, reading in evidence.columns[criterion.id].readings.items():
        value, samples = reading.value, passed(series[-1].get(name, ()) if series else ())
        if samples and (timed or check.measure == "time"):
            # What the link costs is all jitter, and must not look like a ratio.
            value = min(one.value or 0 for one in samples) + min(one.overhead for one in samples)
        costs[name] = cost(check, value)
    return costs

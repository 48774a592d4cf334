"""From noisy samples to a score with an interval."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations
from statistics import median

from forge.criteria import Check
from sandbox.jobs import Frozen, Measure, Outcome

SAMPLES = 13
"""The fewest for which ranks 1 and 7 hold the lower quartile with 95% confidence."""
MAX_ROUNDS = 3
_WORTH_RESOLVING = 1.15
_TINY = 1e-12
_UNITS = {
    "time": ((1, "s"), (1e-3, "ms"), (1e-6, "µs")),
    "memory": ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB"), (1, "B")),
}


class Reading(Frozen):
    """In seconds, bytes, or the check's own unit; `low`..`high` is a 95% interval."""

    value: float
    low: float
    high: float
    samples: int


def read(samples: Sequence[Outcome], measure: Measure) -> Reading:
    """A quantile, with an interval from order statistics, which assumes no distribution.

    A busy machine only ever adds time and memory, so those take the lower quartile.
    """
    values = sorted(sample.value or 0 for sample in samples)
    count, quantile = len(values), 0.5 if measure == "value" else 0.25
    overhead = median(sample.overhead for sample in samples)
    chances = (
        math.comb(count, k) * quantile**k * (1 - quantile) ** (count - k) for k in range(count)
    )
    at_most = list(accumulate(chances))
    first = max((k for k, chance in enumerate(at_most) if chance <= 0.025), default=0)
    last = min((k for k, chance in enumerate(at_most) if chance >= 0.975), default=count - 1)
    return Reading(
        value=max(values[round(quantile * (count - 1))], overhead),
        low=max(values[first] - overhead, 0),
        high=max(values[last], overhead),
        samples=count,
    )


def settled(field: Sequence[Sequence[Outcome]], measure: Measure) -> bool:
    """False while more samples could tell apart two candidates that look different."""
    readings = [read(samples, measure) for samples in field]
    if any(len(samples) < SAMPLES for samples in field):
        # A few are enough only if they agree as closely as the meter can tell.
        spreads = ([sample.value or 0 for sample in samples] for samples in field)
        return all(
            max(values) - min(values) <= samples[0].overhead
            for values, samples in zip(spreads, field, strict=True)
        )
    return not any(
        a.value * _WORTH_RESOLVING < b.value and a.high * 1.05 >= b.low > a.value
        for a, b in combinations(sorted(readings, key=lambda one: one.value), 2)
    )


def ratios(check: Check, reading: Reading, field: Iterable[Reading]) -> tuple[float, float, float]:
    """Low, score and high: the ratio to the best of `field`, or to `good_enough` if worse."""

    def cost(value: float) -> float:
        return max(value, _TINY) if check.goal == "min" else 1 / max(value, _TINY)

    best = min((cost(other.value) for other in field), default=cost(reading.value))
    if check.good_enough is not None:
        best = max(best, cost(check.good_enough))
    low, score, high = sorted(
        float(f"{min(1, best / cost(value)):.6g}")
        for value in (reading.low, reading.value, reading.high)
    )
    return low, score, high


def clearly_misses(check: Check, reading: Reading) -> bool:
    if check.good_enough is None:
        return False
    return (
        reading.low > check.good_enough if check.goal == "min" else reading.high < check.good_enough
    )


def show(value: float, measure: Measure) -> str:
    if measure == "value":
        return f"{value:.6g}"
    units = _UNITS[measure]
    size, unit = next((entry for entry in units if value >= entry[0]), units[-1])
    return f"{float(f'{value / size:.3g}'):g} {unit}"

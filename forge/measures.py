"""From noisy samples to a score with an interval."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, combinations
from statistics import median

from forge.criteria import Check
from gate.frozen import Frozen
from sandbox.jobs import Measure, Outcome

SAMPLES = 13
"""The fewest for which ranks 1 and 7 hold the lower quartile with 95% confidence."""
MAX_ROUNDS = 8
_WORTH_RESOLVING = 1.25
_CLEAR = 1.1
_PATIENCE = 30
"""Seconds on the clock, over all samples, after which no further round starts."""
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

    A busy machine only ever adds time and memory, so those take the lower quartile; and with more
    samples the lowest quantile that they can bound, which fewer undisturbed ones suffice to show.
    """
    values = sorted(sample.value or 0 for sample in samples)
    count, quantile = len(values), 0.5 if measure == "value" else min(0.25, 3.7 / len(values))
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
    """False while noise could be hiding a real difference between two candidates."""
    if any(len(samples) < SAMPLES for samples in field):
        # A few are enough only if they agree as closely as the meter can tell.
        spreads = ([sample.value or 0 for sample in samples] for samples in field)
        return all(
            max(values) - min(values) <= samples[0].overhead
            for values, samples in zip(spreads, field, strict=True)
        )
    if measure != "time" or sum(s.value or 0 for each in field for s in each) > _PATIENCE:
        return True
    readings = [read(samples, measure) for samples in field]
    # More samples cannot narrow the part of an interval that is the link's cost.
    spans = sorted(
        (one.low + median(sample.overhead for sample in samples), one.high)
        for one, samples in zip(readings, field, strict=True)
    )
    return not any(
        (a_high > a_low * _CLEAR or b_high > b_low * _CLEAR)
        and max(a_high, b_high) > a_low * _WORTH_RESOLVING
        and a_high * _CLEAR > b_low
        for (a_low, a_high), (b_low, b_high) in combinations(spans, 2)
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


def ever_meets(check: Check, samples: Sequence[Outcome]) -> bool:
    values, bar = [s.value for s in samples if s.value is not None], check.good_enough
    return bar is None or (min(values) <= bar if check.goal == "min" else max(values) >= bar)


def show(value: float, measure: Measure) -> str:
    if measure == "value":
        return f"{value:.6g}"
    units = _UNITS[measure]
    size, unit = next((entry for entry in units if value >= entry[0]), units[-1])
    return f"{float(f'{value / size:.3g}'):g} {unit}"

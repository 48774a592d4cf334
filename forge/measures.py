"""A measure's reading, how it stands to `good_enough`, and how it is shown."""

from collections.abc import Sequence
from statistics import median_high, median_low

from forge.criteria import Check
from gate.frozen import Frozen
from sandbox.jobs import Measure, Outcome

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


def clearly_misses(check: Check, reading: Reading) -> bool:
    if check.good_enough is None:
        return False
    return (
        reading.low > check.good_enough if check.goal == "min" else reading.high < check.good_enough
    )


def typically_meets(check: Check, samples: Sequence[Outcome]) -> bool:
    """Whether most samples are good enough: a fast run now and then meets no requirement."""
    values, bar = [s.value for s in samples if s.value is not None], check.good_enough
    return bar is None or (
        median_high(values) <= bar if check.goal == "min" else median_low(values) >= bar
    )


def show(value: float, measure: Measure) -> str:
    if measure == "value":
        return f"{value:,.0f}" if 1e6 <= value < 1e15 else f"{value:,.6g}"
    units = _UNITS[measure]
    size, unit = next((entry for entry in units if value >= entry[0]), units[-1])
    return f"{float(f'{value / size:.3g}'):,g} {unit}"

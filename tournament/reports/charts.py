"""The layout of the two one-axis charts: measures, and how far each weight can move.

Positions are percentages of the axis.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from forge.criteria import Criterion
from forge.measures import Reading, show
from gate import Ruling, Shift
from sandbox.jobs import Measure
from tournament.domain.display import ShownCell, weights_matter
from tournament.reports.data import CandidateRow, ReportData

_LOG_FROM = 30
"""Past this ratio of worst to best, a linear axis would heap the good ones at zero."""
_TICKS = 4
# A check may return any float, and the ticks of an axis must be floats too.
_SMALLEST, _LARGEST = 1e-300, 1e300


@dataclass(frozen=True)
class Axis:
    place: Callable[[float], float]
    ticks: list[float]
    logarithmic: bool


@dataclass(frozen=True)
class ErrorBar:
    row: CandidateRow
    cell: ShownCell
    interval: str
    samples: int
    low: float
    at: float
    high: float


@dataclass(frozen=True)
class MeasureChart:
    criterion: Criterion
    bars: list[ErrorBar]
    ticks: list[tuple[float, str]]
    logarithmic: bool
    good_enough: tuple[float, str] | None


@dataclass(frozen=True)
class WeightRange:
    """The shares of all weight between which the leader stays the leader."""

    criterion: str
    weight: float
    below: Shift | None
    above: Shift | None
    tie: Shift | None
    """The leader is level with another at this very weight, so a shift has no direction."""


def measure_charts(data: ReportData) -> list[MeasureChart]:
    found = []
    for criterion in data.columns:
        check, readings = criterion.check, data.verdict.measures.get(criterion.id)
        if not (check and check.measure and readings):
            continue
        measure, bar = check.measure, check.good_enough
        values = [number for one in readings.values() for number in (one.value, one.high)]
        scale = axis([*values, bar] if bar else values, measure)
        bars = [
            ErrorBar(
                row,
                row.cells[criterion.id],
                _interval(one, measure),
                one.samples,
                *map(scale.place, (one.low, one.value, one.high)),
            )
            for row in data.candidates
            if (one := readings.get(row.id))
        ]
        ticks = [(scale.place(tick), show(tick, measure) if tick else "0") for tick in scale.ticks]
        enough = (scale.place(bar), show(bar, measure)) if bar else None
        found.append(MeasureChart(criterion, bars, ticks, scale.logarithmic, enough))
    return found


def _interval(reading: Reading, measure: Measure) -> str:
    if reading.low == reading.high:
        return "no spread"
    return f"{show(reading.low, measure)} to {show(reading.high, measure)}"


def axis(values: Sequence[float], measure: Measure) -> Axis:
    positive = [min(max(value, _SMALLEST), _LARGEST) for value in values if value] or [1]
    least, most = min(positive), max(positive)
    if most / least > _LOG_FROM:
        base = 4.0 if measure == "memory" else 10.0
        start, end = math.floor(math.log(least, base)), math.log(most, base)
        powers = range(start, math.floor(end) + 1, math.ceil((end - start) / _TICKS))

        def place(value: float) -> float:
            power = math.log(value, base) if value else start
            return _position((power - start) / (end - start))

        return Axis(place, [base**power for power in powers], True)
    if measure == "memory":
        step = 2.0 ** math.ceil(math.log2(most / _TICKS))
    else:
        decade = 10.0 ** math.floor(math.log10(most / _TICKS))
        step = next(decade * n for n in (1, 2, 5, 10, 20) if decade * n >= most / _TICKS)
    ticks = [step * n for n in range(int(most / step) + 1)]
    return Axis(lambda value: _position(value / most), ticks, False)


def _position(share: float) -> float:
    return round(100 * min(max(share, 0), 1), 2)


def weight_ranges(ruling: Ruling) -> list[WeightRange]:
    if not weights_matter(ruling):
        return []
    found = []
    for name, weight in sorted(ruling.weights.items(), key=lambda item: -item[1]):
        shifts = sorted((s for s in ruling.sensitivity if s.criterion == name), key=lambda s: s.to)
        below = next((shift for shift in shifts if shift.to < weight), None)
        above = next((shift for shift in shifts if shift.to > weight), None)
        tie = next((shift for shift in shifts if shift.to == weight), None)
        found.append(WeightRange(name, weight, below, above, tie))
    return found

"""The trade-off plot: the survivors on the two criteria that pull hardest against each other."""

from dataclasses import dataclass
from itertools import combinations

from tournament.domain.display import ShownCell
from tournament.reports.data import CandidateRow, ReportData

MOST_POINTS = 12
_MOST_AXES = 20
# As shares of the plot's height and width.
_LABEL_HEIGHT, _LABEL_WIDTH = 0.075, 0.45


@dataclass(frozen=True)
class Point:
    row: CandidateRow
    x: ShownCell
    y: ShownCell
    label_y: float
    """Moved off the point where another label is in the way."""

    @property
    def executed(self) -> bool:
        return self.x.executed and self.y.executed

    @property
    def label_left(self) -> bool:
        return self.x.score > 0.5


@dataclass(frozen=True)
class Plot:
    x: str
    y: str
    conflict: bool
    """Whether one survivor is ahead on x and another on y."""
    points: list[Point]
    omitted: list[str]
    """Survivors with an unknown cell, or past the number that can be read."""


def plot(data: ReportData) -> Plot | None:
    survivors = [one for one in data.candidates if one.id in data.verdict.ranking]
    shown, weights = survivors[:MOST_POINTS], data.verdict.weights
    axes = [c.id for c in data.columns if c.id in weights or (c.check and c.check.measure)]
    pairs = [pair for pair in combinations(axes[:_MOST_AXES], 2) if len(_known(shown, *pair)) > 1]
    if not pairs:
        return None

    def interest(pair: tuple[str, str]) -> tuple[float, ...]:
        known = _known(shown, *pair)
        listed = [one for one in known if one.shortlisted]
        scores = [[one.cells[name].score for one in known] for name in pair]
        spreads = [max(column) - min(column) for column in scores]
        return _conflict(listed, *pair), _conflict(known, *pair), min(spreads), max(spreads)

    x, y = max(pairs, key=interest)
    known = _known(shown, x, y)
    omitted = [one.id for one in survivors if one not in known]
    return Plot(x, y, _conflict(known, x, y) > 0, _labelled(known, x, y), omitted)


def _known(rows: list[CandidateRow], x: str, y: str) -> list[CandidateRow]:
    blank = {"unknown", "standard"}
    return [one for one in rows if blank.isdisjoint((one.cells[x].kind, one.cells[y].kind))]


def _conflict(rows: list[CandidateRow], x: str, y: str) -> float:
    """The most that one is clear of another on x while that other is clear of it on y."""
    gaps = [
        min(a.cells[x].low - b.cells[x].high, b.cells[y].low - a.cells[y].high)
        for a in rows
        for b in rows
    ]
    return max([0, *gaps])


def _labelled(rows: list[CandidateRow], x: str, y: str) -> list[Point]:
    taken: list[tuple[float, float]] = []
    points = []
    for one in rows:
        across, up = one.cells[x].score, one.cells[y].score
        middle = across + (-_LABEL_WIDTH if across > 0.5 else _LABEL_WIDTH) / 2
        heights = [height for other, height in taken if abs(other - middle) < _LABEL_WIDTH]
        tries = (up + n * side * _LABEL_HEIGHT / 2 for n in range(28) for side in (-1, 1))
        free = (h for h in tries if all(abs(h - other) > _LABEL_HEIGHT * 0.99 for other in heights))
        height = next((h for h in free if 0 <= h <= 1), up)
        taken.append((middle, height))
        points.append(Point(one, one.cells[x], one.cells[y], height))
    return points

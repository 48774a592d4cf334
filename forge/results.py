"""What one check did on the candidates, and the places at which a record keeps that."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Literal, NamedTuple, Self, get_args

from forge.criteria import Admission, Check
from forge.differences.looks import Look
from forge.differences.observing import Observing
from forge.differences.types import Difference
from forge.measures import Reading
from forge.seams import Place, Results
from gate import Cell
from sandbox.jobs import Outcome

Way = Literal["usual", "alone", "one-process", "repeats"]
"""How a test is run: beside other cells, with nothing else running, without the proxy, or (an
observing check) many times in one cell."""
Runs = dict[str, list[Outcome]]
"""By candidate."""
KNOWN_GOOD = ""
"""In place of a candidate's id: the check's first `must_pass` control."""


class Wish(NamedTuple):
    """Runs that would settle a doubt."""

    test: int
    candidate: str
    way: Way
    total: int


class Repeats(NamedTuple):
    """`most` runs, or as many as take `seconds`, but no fewer than `least`."""

    least: int
    most: int
    seconds: float

    def total(self, runs: Sequence[Outcome]) -> int:
        if not runs:
            return 1
        pace = sum(run.seconds for run in runs) / len(runs)
        affordable = math.ceil(self.seconds / pace) if pace else self.most
        return max(self.least, min(self.most, affordable))


def run_place(criterion: str, test: int, candidate: str, way: Way) -> Place:
    return (way, criterion, str(test), candidate)


def sample_place(criterion: str, series: int, candidate: str) -> Place:
    return ("series", criterion, str(series), candidate)


@dataclass(frozen=True)
class CheckResults:
    runs: dict[tuple[int, str, Way], list[Outcome]] = field(default_factory=dict)
    """By the test's number, the candidate and the way."""
    series: tuple[Runs, ...] = ()
    """Of a measure's samples. Only those of one series were taken side by side."""

    def of(self, test: int, candidate: str, way: Way = "usual") -> list[Outcome]:
        return self.runs.get((test, candidate, way), [])

    def samples(self, candidate: str) -> list[Outcome]:
        return [sample for series in self.series for sample in series.get(candidate, ())]

    @classmethod
    def stored(cls, criterion: str, check: Check, names: Sequence[str], results: Results) -> Self:
        runs = {
            (test, name, way): list(results[place])
            for test in range(len(check.tests))
            for name in (*names, KNOWN_GOOD)
            for way in get_args(Way)
            if (place := run_place(criterion, test, name, way)) in results
        }
        series = (
            {
                a: list(results[at])
                for a in names
                if (at := sample_place(criterion, n, a)) in results
            }
            for n in count()
        )
        return cls(runs, tuple(takewhile(bool, series)))


@dataclass
class Scored:
    """One criterion's column of the scorecard."""

    admission: Admission
    cells: dict[str, Cell] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)
    beside_reference: dict[str, tuple[Cell, Cell]] = field(default_factory=dict)
    """By candidate, its cell and the reference's, were they the only two. Not through a proxy."""
    to_measure: list[str] = field(default_factory=list)
    """Those who pass the measure's test and are not eliminated."""
    lacking: dict[str, list[str]] = field(default_factory=dict)
    """By candidate, the modules and tools that it needs and the sandbox does not have."""
    judged: CheckResults = field(default_factory=CheckResults)
    """The results, with a command's runs as they stand once its tests are compared."""
    differences: list[Difference] = field(default_factory=list)
    alike: dict[str, list[int]] = field(default_factory=dict)
    """By difference, the places of the other inputs that it stands for, the smallest first."""
    disputed: list[str] = field(default_factory=list)
    """Those who break so few of the base's tests that rulings could excuse them all."""
    few_broken: dict[str, list[str]] = field(default_factory=dict)
    """By candidate, the base's tests that it breaks, if they are few. No task is needed."""
    excused: dict[str, set[str]] = field(default_factory=dict)
    """By candidate, the base's tests that a ruling lets it fail."""
    agreements: list[Difference] = field(default_factory=list)
    """Programs on which everyone gave one outcome, which may still be the wrong one."""
    tried: int = 0
    """The inputs on which outcomes were compared."""
    unobserved: dict[str, str] = field(default_factory=dict)
    """By program, why it showed nothing."""
    silent: dict[str, list[str]] = field(default_factory=dict)
    """By program, those in which it showed nothing."""
    lines_run: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    """By candidate, then by the path of a traced file."""
    observing: Observing | None = None
    """The check's own, if the runs have shown attributes that only some candidates have."""
    looks: dict[str, Look] = field(default_factory=dict)
    """By candidate, what the observing run that is wished for should look at."""
    notes: list[str] = field(default_factory=list)
    wishes: list[Wish] = field(default_factory=list)
    wishes_if_named: dict[str, list[Wish]] = field(default_factory=dict)
    """What must still run before each candidate may be named in a verdict."""
    repeats: dict[str, Repeats] = field(default_factory=dict)
    """By candidate, the repeats of an observing check that would settle a doubt."""
    repeats_if_named: dict[str, Repeats] = field(default_factory=dict)
    times_run: dict[str, int] = field(default_factory=dict)
    """By candidate, how often an observing check ran all its inputs."""


def explain(outcome: Outcome) -> str:
    lines = [f"{outcome.cause}: {outcome.detail}" if outcome.cause else outcome.detail]
    lines += [f"called {call}" for call in outcome.calls]
    if outcome.output.strip() and outcome.output.strip()[-200:] not in outcome.detail:
        lines.append(f"output: {outcome.output.strip()[-600:]}")
    return "\n".join(lines)

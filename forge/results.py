"""What one check did on the candidates, and the places at which a record keeps that."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from forge.criteria import Check
from forge.seams import Place, Results
from sandbox.jobs import Outcome

Runs = dict[str, list[Outcome]]
"""By candidate."""


def cell_place(criterion: str, test: int, candidate: str) -> Place:
    return ("cell", criterion, str(test), candidate)


def known_good_place(criterion: str, test: int) -> Place:
    return ("witness", criterion, str(test))


def sample_place(criterion: str, candidate: str) -> Place:
    return ("sample", criterion, candidate)


@dataclass
class RunsOfTest:
    runs: Runs = field(default_factory=dict)
    known_good: list[Outcome] = field(default_factory=list)
    """Of a program that should pass, run when some candidate both passed and failed."""

    def having(self, *kinds: str) -> list[str]:
        """The candidates whose runs were of just these kinds, the sandbox's errors aside."""
        found = {a: {run.kind for run in runs} - {"error"} for a, runs in self.runs.items()}
        return sorted(name for name in found if found[name] == set(kinds))


@dataclass
class CheckResults:
    tests: list[RunsOfTest] = field(default_factory=list)
    samples: Runs = field(default_factory=dict)

    @classmethod
    def stored(cls, criterion: str, check: Check, names: Sequence[str], results: Results) -> Self:
        def runs(places: dict[str, Place]) -> Runs:
            return {name: list(results[at]) for name, at in places.items() if at in results}

        tests = [
            RunsOfTest(
                runs({name: cell_place(criterion, number, name) for name in names}),
                list(results.get(known_good_place(criterion, number), ())),
            )
            for number in range(len(check.tests))
        ]
        return cls(tests, runs({name: sample_place(criterion, name) for name in names}))

"""What rulings on the base's broken tests mean for the scorecard. Pure, and it needs no new run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from forge.criteria import Admission
from forge.differences.types import Difference
from forge.results import CheckResults, Scored
from forge.suites.breakage import PASSES, accepted, as_if_passed, failures_of, gist
from forge.suites.names import function_of
from forge.suites.results import Run, ran_to_its_end
from gate import Cell
from sandbox.jobs import Outcome

_ADMITTED = Admission(admitted=True, reason="It is a ruling on a test that passes on the base.")


class BrokenTests:
    """One command's results, and the rulings on its `live` differences that are breakages."""

    def __init__(
        self,
        results: CheckResults,
        names: Sequence[str],
        reference: str | None,
        ruled: Sequence[Difference],
        live: Mapping[str, Difference],
    ) -> None:
        self._ruled, self._live = ruled, live
        every = {name: results.of(0, name) + results.of(0, name, "alone") for name in names}
        self._runs = {a: [*map(Run, filter(ran_to_its_end, own))] for a, own in every.items()}
        base = self._runs.get(reference or "", ())
        self._old = {test for run in base for test in run.report.failed}

    def columns(self) -> dict[str, Scored]:
        """By criterion, a column for each ruling that requires something."""
        names = [name for name, runs in self._runs.items() if runs]
        return {
            one.ruling.criterion: Scored(_ADMITTED, {a: self._cell(one, a) for a in names})
            for one in self._ruled
            if one.ruling and one.ruling.criterion
        }

    def excused(self) -> dict[str, set[str]]:
        """By candidate, the test functions whose failure a ruling accepts."""
        found: dict[str, set[str]] = {}
        for one in self._ruled:
            for name in self._runs:
                if self._outcome(one, name) != PASSES and self._among(one, name, accepted(one)):
                    found.setdefault(name, set()).add(function_of(one.input))
        return found

    def without(self, results: CheckResults) -> CheckResults:
        """As if each candidate had passed what it is excused from."""
        excused = self.excused()
        runs = {
            key: [self._passing(run, key[1], excused[key[1]]) for run in own]
            for key, own in results.runs.items()
            if key[1] in excused
        }
        return replace(results, runs=results.runs | runs)

    def _passing(self, outcome: Outcome, name: str, functions: set[str]) -> Outcome:
        """A run that fails at another line than the first did is not excused."""
        if not ran_to_its_end(outcome):
            return outcome
        first, own = (
            failures_of(run, functions, self._old) for run in (self._runs[name][0], Run(outcome))
        )
        alike = [test for test, words in own.items() if gist(words) == gist(first.get(test, ""))]
        return as_if_passed(outcome, alike, self._old)

    def _cell(self, difference: Difference, name: str) -> Cell:
        ruling, test = difference.ruling, difference.input
        assert ruling is not None
        if (outcome := self._outcome(difference, name)) is None:
            return Cell(status="ERROR", evidence=f"{test} has no result to rule on for {name}.")
        if self._among(difference, name, ruling.right):
            return Cell(status="EXECUTED", score=1, evidence=f"{test} {outcome}")
        seen = self._among(difference, name, [group.outcome for group in difference.groups])
        if not seen and (ruling.by == "referees" or not ruling.right):
            return Cell(status="ERROR", evidence=f"{test} {outcome}\nNobody has ruled on that.")
        return Cell(status="EXECUTED", score=0, evidence=f"{test} {outcome}\nThat was ruled wrong.")

    def _outcome(self, difference: Difference, name: str) -> str | None:
        if live := self._live.get(difference.id):
            return next((one.outcome for one in live.groups if name in one.candidates), None)
        # Nobody is left who breaks it, as when the decision file has been edited.
        ran = (run.statuses.get(difference.input) for run in self._runs[name])
        return PASSES if {*ran} == {"passed"} else None

    def _among(self, difference: Difference, name: str, outcomes: Sequence[str]) -> bool:
        """A message that changes from run to run is no part of the outcome."""
        if (own := self._outcome(difference, name)) is None or own in outcomes:
            return own is not None
        if any(own == group.outcome for group in difference.groups):
            return False
        test = function_of(difference.input)
        said = {failures_of(run, [test], self._old).get(test) for run in self._runs[name]}
        was = [
            g.outcome for g in difference.groups if name in g.candidates and g.outcome in outcomes
        ]
        return len(said) > 1 and gist(own) in map(gist, was)

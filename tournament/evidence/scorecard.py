"""What a round returns: every result, and the scorecard that the gate is given. All pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from forge.criteria import Criterion, digest
from forge.differences.types import Difference
from forge.results import CheckResults, Runs, Scored
from forge.scoring import Field
from gate import Cell, Column, Row, Ruling, Scorecard, judge
from tournament.domain.decision import EXISTING, Candidate
from tournament.domain.lineup import Lineup
from tournament.evidence.columns import columns_of, disputed_among, failing
from tournament.evidence.differences import (
    among_those_left,
    claim_of,
    lead_in_doubt,
    with_rulings,
    without_echoes,
    worth_telling,
)


@dataclass(frozen=True)
class Evidence:
    lineup: Lineup
    results: Mapping[str, CheckResults]
    """By criterion."""
    families: Sequence[str] = ()
    """The model families that answered."""
    format: int = 2
    """That of the record, which says how the results are scored."""
    doubts_leads: bool = True
    """Whether an open departure from the base puts a lead in doubt. Older records say no."""
    bundles_tests: bool = False
    bounds_times: bool = True
    """Both as in `Field`."""

    def results_of(self, criterion: str) -> CheckResults:
        """Samples that were taken beside a withdrawn challenger do not count.

        So the series before them decides again, and with it the verdict that stood.
        """
        results, gone = self.results.get(criterion) or CheckResults(), self.lineup.withdrawn
        if not gone:
            return results
        counted = [one for one in results.series if one and gone.isdisjoint(one)]
        # A new series is numbered by how many came before it.
        void: list[Runs] = [{}] * (len(results.series) - len(counted))
        return replace(results, series=(*void, *counted))

    @cached_property
    def field(self) -> Field:
        runnable = self.lineup.runnable.values()
        reference = next((one.id for one in runnable if one.reference), None)
        programs = {one.id: one.program for one in runnable if one.program}
        return Field(
            programs,
            reference,
            self.lineup.machine.trusted,
            {one.id: one.lacks for one in runnable},
            self.results,
            bundles_tests=self.bundles_tests,
            bounds_times=self.bounds_times,
        )

    @cached_property
    def columns(self) -> dict[str, Scored]:
        """By criterion. Requirements come first, since a measure is scored among the survivors."""
        return columns_of(self.lineup, self.field, self.results_of, old=self.format == 1)

    @cached_property
    def criteria(self) -> list[Criterion]:
        """The lineup's, and one for each ruling on a test, which needs no check of its own."""
        return self.lineup.criteria + [
            Criterion(id=one.ruling.criterion, claim=claim_of(one), required=True)
            for one in self.lineup.ruled.values()
            if one.kind == "test" and one.ruling and one.ruling.criterion in self.columns
        ]

    @cached_property
    def ruling_checks(self) -> set[str]:
        """The criteria that rulings have added."""
        rulings = (one.ruling for one in self.lineup.ruled.values())
        return {one.criterion for one in rulings if one and one.criterion}

    @cached_property
    def eliminated(self) -> set[str]:
        required = (one.id for one in self.criteria if one.required and one.id in self.columns)
        return {name for one in required for name in failing(self.columns[one])}

    @cached_property
    def disputed(self) -> set[str]:
        """Those who are out only for a few tests of the base, which a ruling could yet excuse."""
        ruled = {name: self.columns[name] for name in self.ruling_checks & self.columns.keys()}
        return disputed_among(self.lineup, self.columns, ruled)

    @cached_property
    def observed(self) -> list[Difference]:
        """Every difference, each with its ruling."""
        every = with_rulings(self._shown("differences"), self.lineup.ruled)
        return [*map(among_those_left, every)] if self.lineup.withdrawn else every

    @cached_property
    def differences(self) -> list[Difference]:
        """Those that were ruled on or still split the field, the most pressing first."""
        distinct = without_echoes(self.observed, self.base_tests, self.lineup.criteria)
        return worth_telling(distinct, self.eliminated, self.baseline, self.disputed)

    @cached_property
    def base_tests(self) -> set[str]:
        """The criteria that run the base's own tests."""
        return {one.id for one in self.lineup.criteria if one.check and one.check.against_base}

    @property
    def baseline(self) -> str | None:
        """What the user has now, if it is no contender: to differ from it is still news."""
        return self.field.reference or (EXISTING if EXISTING in self.eliminated else None)

    @cached_property
    def agreements(self) -> list[Difference]:
        """The programs on which everyone gave one outcome, and nobody has ruled."""
        return [one for one in self._shown("agreements") if one.id not in self.lineup.ruled]

    def _shown(self, what: Literal["differences", "agreements"]) -> list[Difference]:
        return [
            one.model_copy(update={"criterion": one.criterion or name})
            for name, column in self.columns.items()
            for one in getattr(column, what)
        ]

    @cached_property
    def scorecard(self) -> Scorecard:
        return _scorecard(self)

    @cached_property
    def ruling(self) -> Ruling:
        return judge(self.scorecard)


def _scorecard(evidence: Evidence) -> Scorecard:
    lineup, columns = evidence.lineup, evidence.columns
    criteria, assembly = evidence.criteria, lineup.frozen.assembly

    base = evidence.field.reference if evidence.doubts_leads else None

    def row(candidate: Candidate) -> Row:
        cells = {
            name: Cell(status="ESTIMATED", score=estimate, evidence="given in the decision file")
            for name, estimate in candidate.estimates.items()
        }
        cells |= lineup.estimates.cells.get(candidate.id, {})
        for name, column in columns.items():
            if cell := column.cells.get(candidate.id):
                reading = column.readings.get(candidate.id)
                if reading and reading.low > 0 and evidence.format > 1:
                    cell = cell.model_copy(update={"value": reading.value})
                cells[name] = cell
        return Row(
            id=candidate.id,
            approach=candidate.approach,
            # The same bytes on another image or other packages are another candidate.
            digest=candidate.program
            and digest(candidate.program) + candidate.own.model_dump_json(),
            probes=candidate.probes,
            scores={one.id: cells[one.id] for one in criteria if one.id in cells},
            reference=candidate.reference,
            differs_from=_differs_from(candidate.id, evidence.differences),
            lead_in_doubt=tuple(sorted(lead_in_doubt(candidate.id, evidence.differences, base))),
        )

    return Scorecard(
        criteria=tuple(
            Column(
                id=one.id,
                weight=one.weight,
                required=one.required,
                measure=one.check.measure if one.check else None,
                called="a ruling" if one.id in evidence.ruling_checks else None,
            )
            for one in criteria
        ),
        candidates=tuple(map(row, lineup.valid)),
        gate=lineup.frozen.constitution.gate,
        families=tuple(evidence.families),
        ties_by_id=evidence.format == 1,
        electors=tuple(
            tuple(elector in motion.supporters for motion in assembly.motions)
            for elector in range(1, assembly.electors + 1)
            if elector not in assembly.lost
        ),
    )


def _differs_from(name: str, differences: Sequence[Difference]) -> tuple[str, ...]:
    others: set[str] = set()
    for one in (one for one in differences if one.open):
        right = {*one.ruling.allowed} if one.ruling else set()
        for ours in (group for group in one.groups if name in group.candidates):
            apart = (g for g in one.groups if not {g.outcome, ours.outcome} <= right)
            others.update(a for g in apart if name not in g.candidates for a in g.candidates)
    return tuple(sorted(others))

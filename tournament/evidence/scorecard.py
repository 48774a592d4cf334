"""What a round returns: every result, and the scorecard that the gate is given. All pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from forge.criteria import digest
from forge.results import CheckResults
from forge.scoring import Scored, score
from gate import Cell, Column, Row, Ruling, Scorecard, judge
from tournament.domain.decision import Candidate
from tournament.domain.lineup import Lineup


@dataclass(frozen=True)
class Evidence:
    lineup: Lineup
    results: Mapping[str, CheckResults]
    """By criterion."""
    families: Sequence[str] = ()
    """The model families that answered."""

    @cached_property
    def columns(self) -> dict[str, Scored]:
        return _columns(self.lineup, self.results)

    @cached_property
    def scorecard(self) -> Scorecard:
        return _scorecard(self.lineup, self.columns, self.families)

    @cached_property
    def ruling(self) -> Ruling:
        return judge(self.scorecard)


def _columns(lineup: Lineup, results: Mapping[str, CheckResults]) -> dict[str, Scored]:
    """Requirements come first, since a measure is scored against the best who survives them."""
    field = lineup.runnable
    survivors, columns = set(field), {}
    for criterion in sorted(lineup.criteria, key=lambda one: not one.required):
        if not criterion.check:
            continue
        admission = lineup.admissions[criterion.id]
        # An imitation's figure must not lower the scores of those that really ran.
        real = {
            name for name in survivors if criterion.check.simulated or not field[name].simulated
        }
        column = score(criterion, admission, results[criterion.id], list(field), real or survivors)
        columns[criterion.id] = column
        for name, cell in column.cells.items():
            if cell.status != "EXECUTED":
                continue
            if criterion.check.simulated or field[name].simulated:
                column.cells[name] = Cell(
                    status="SIMULATED", score=cell.score, evidence=cell.evidence
                )
            elif criterion.required and not cell.score:
                survivors.discard(name)
    return columns


def _scorecard(lineup: Lineup, columns: dict[str, Scored], families: Sequence[str]) -> Scorecard:
    criteria, assembly = lineup.criteria, lineup.frozen.assembly

    def row(candidate: Candidate) -> Row:
        cells = {
            name: Cell(status="ESTIMATED", score=estimate, evidence="given in the decision file")
            for name, estimate in candidate.estimates.items()
        }
        cells |= lineup.estimates.cells.get(candidate.id, {})
        cells |= {
            name: c.cells[candidate.id] for name, c in columns.items() if candidate.id in c.cells
        }
        return Row(
            id=candidate.id,
            approach=candidate.approach,
            # The same bytes on another image or other packages are another candidate.
            digest=candidate.program
            and digest(candidate.program) + candidate.own.model_dump_json(),
            probes=candidate.probes,
            scores={one.id: cells[one.id] for one in criteria if one.id in cells},
        )

    return Scorecard(
        criteria=tuple(
            Column(
                id=one.id,
                weight=one.weight,
                required=one.required,
                measure=one.check.measure if one.check else None,
            )
            for one in criteria
        ),
        candidates=tuple(map(row, lineup.valid)),
        gate=lineup.frozen.constitution.gate,
        families=tuple(families),
        electors=tuple(
            tuple(elector in motion.supporters for motion in assembly.motions)
            for elector in range(1, assembly.electors + 1)
            if elector not in assembly.lost
        ),
    )

"""All that a report may say, read from a record whose hashes hold."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

from forge.admission import control_outcomes
from forge.criteria import Criterion
from sandbox.jobs import Outcome
from tournament.domain.decision import Candidate
from tournament.domain.display import RULINGS, ShownCell, folded, percent, shown_cell, sizes
from tournament.domain.lineup import Lineup
from tournament.domain.verdict import Verdict
from tournament.evidence.columns import observes
from tournament.evidence.scorecard import Evidence
from tournament.loop.replay import recompute
from tournament.record.folder import Record
from tournament.record.start import Start

Standing = Literal[
    "winner", "twin", "shortlisted", "reference", "beaten", "eliminated", "invalid", "unranked"
]


@dataclass(frozen=True)
class CandidateRow:
    """A row of the score matrix."""

    candidate: Candidate
    standing: Standing
    cells: dict[str, ShownCell]
    """By criterion. Empty if it does not load."""
    preferred: bool

    @property
    def id(self) -> str:
        return self.candidate.id

    @property
    def label(self) -> str:
        """Its standing, and what else a reader should know at a glance."""
        one = self.candidate
        marks = {
            "preferred": self.preferred,
            "untried": one.untried,
            "textbook entry": one.textbook,
            f"challenger of round {one.round}": one.round > 1,
        }
        return ", ".join([self.standing, *filter(marks.get, marks)])

    @property
    def shortlisted(self) -> bool:
        return self.standing in ("winner", "twin", "shortlisted")


@dataclass(frozen=True)
class ReportData:
    folder: Path
    verdict: Verdict
    evidence: Evidence
    control_outcomes: dict[str, list[Outcome | None]]
    control_names: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Raises `RecordError` unless the verdict follows from what the record holds."""
        record = Record.existing(folder)
        verdict, evidence = recompute(record)
        results, start = record.cells.results(), record.stage("start", Start)
        controls = {one.id: control_outcomes(one, results) for one in evidence.lineup.criteria}
        return cls(folder, verdict, evidence, controls, start.decision.control_names)

    @property
    def lineup(self) -> Lineup:
        return self.evidence.lineup

    @cached_property
    def criteria(self) -> list[Criterion]:
        """Requirements, then the rest by weight. The rulings are told with their differences."""
        weights, rulings = self.verdict.weights, folded(self.verdict)
        own = [one for one in self.evidence.criteria if one.id not in rulings]
        return sorted(own, key=lambda c: (not c.required, -weights.get(c.id, 0)))

    @cached_property
    def columns(self) -> list[Criterion]:
        """The criteria that decide, or on which someone has a score."""
        scored = {name for row in self.verdict.scores.values() for name in row}
        found = [one for one in self.criteria if one.kind != "unverifiable" or one.id in scored]
        if folded(self.verdict):
            claim = "It gives what was ruled right, wherever the candidates differ."
            found.append(Criterion(id=RULINGS, claim=claim, required=True))
        return sorted((one for one in found if not observes(one)), key=lambda c: not c.required)

    @cached_property
    def candidates(self) -> list[CandidateRow]:
        """The best first."""
        verdict, known = self.verdict, {one.id: one for one in self.lineup.candidates}
        order = dict.fromkeys([*verdict.shortlist, *verdict.ranking, *verdict.eliminated, *known])
        return [
            CandidateRow(
                known[name], self._standing(name), self._cells(name), name == verdict.preferred
            )
            for name in order
        ]

    @property
    def scored(self) -> list[CandidateRow]:
        return [one for one in self.candidates if one.standing != "invalid"]

    @cached_property
    def sizes(self) -> dict[str, str]:
        return sizes(self.verdict)

    @property
    def kinds(self) -> set[str]:
        """Of the cells in the matrix, so that a legend explains only those."""
        return {cell.kind for one in self.candidates for cell in one.cells.values()}

    def role(self, criterion: Criterion) -> str:
        if criterion.required:
            return "required"
        weight = self.verdict.weights.get(criterion.id)
        return f"weight {percent(weight)}" if weight else "no weight"

    def direction(self, criterion: Criterion) -> str | None:
        """A measure's column holds readings, which a reader must not take for scores."""
        if not (criterion.check and criterion.check.measure):
            return None
        return f"{'lower' if criterion.check.goal == 'min' else 'higher'} is better"

    def _standing(self, name: str) -> Standing:
        verdict = self.verdict
        groups: dict[Standing, list[str]] = {
            "winner": [verdict.winner] if verdict.winner else [],
            "twin": verdict.twins,
            "shortlisted": verdict.shortlist,
            "reference": verdict.references,
            "beaten": verdict.ranking,
            "eliminated": verdict.eliminated,
            "invalid": verdict.invalid,
        }
        return next((standing for standing, names in groups.items() if name in names), "unranked")

    def _cells(self, name: str) -> dict[str, ShownCell]:
        if name not in self.verdict.scores:
            return {}
        return {one.id: shown_cell(self.verdict, name, one.id) for one in self.columns}

"""The gate itself: from a scorecard to a ruling."""

from fractions import Fraction
from typing import Literal

from gate import advice, classic, strict, wording
from gate.bracket import Match, play
from gate.frozen import Frozen
from gate.grounding import grounded_margin, grounding_ratio, n_eff
from gate.scorecard import Cell, Scorecard, Thresholds
from gate.sensitivity import Shift, shifts
from gate.standing import Basis
from gate.table import Table

Mode = Literal["SINGLE", "PARETO", "ABSTAIN"]


class Ruling(Frozen):
    mode: Mode
    basis: Basis | None = None
    winner: str | None = None
    shortlist: list[str] = []
    eliminated: list[str] = []
    twins: list[str] = []
    """Variants of the winner's approach that the evidence does not tell from it."""
    ranking: list[str] = []
    """The survivors: the leader first, and references last."""
    references: list[str] = []
    """Those that are only there to be compared with, such as the base of a comparison."""
    beats: dict[str, list[str]] = {}
    """For each survivor, those it beats."""
    reason: advice.Reason | None = None
    """Why the mode is not SINGLE."""
    summary: str
    next_steps: list[str] = []
    assumptions: list[str] = []
    grounding_ratio: float = 0
    grounded_margin: float = 0
    n_eff: float | None = None
    """Of the candidates; None where no probes were answered."""
    n_eff_electors: float | None = None
    families: list[str] = []
    weights: dict[str, float] = {}
    """Normalised over the criteria that are not required."""
    sensitivity: list[Shift] = []
    """The changes of one weight that change the leader, smallest first."""
    bracket: list[Match] = []
    gate: Thresholds
    scores: dict[str, dict[str, Cell]] = {}
    invalid: list[str] = []
    """Candidates that do not load. They never reach the gate."""

    def unmet(
        self, *, single: bool = False, expect: str | None = None, baseline: str | None = None
    ) -> list[str]:
        """A sentence for each demand that fails.

        The demands: a `single` winner; `expect` on the shortlist; no candidate beaten or outlived
        by `baseline`.
        """
        known, problems = [*self.scores, *self.invalid], []
        hint = f" The candidates are: {', '.join(known)}."
        if single and self.mode != "SINGLE":
            problems.append(f"A single winner was required, but the verdict is {self.mode}.")
        if expect is not None and expect not in self.shortlist:
            problem = f"{expect} was expected on the shortlist, but is not there."
            problems.append(problem if expect in known else problem + hint)
        if baseline is not None and baseline not in known:
            problems.append(f"The baseline {baseline} is not a candidate.{hint}")
        elif baseline is not None and baseline not in (gone := self.eliminated + self.invalid):
            problems += [
                f"The baseline {baseline} beats {a}." for a in self.beats.get(baseline, ())
            ]
            problems += [f"The baseline {baseline} outlives {name}." for name in gone]
        return problems


def judge(card: Scorecard) -> Ruling:
    table = Table(card)
    if not table.contenders or not table.deciding:
        reason, summary, steps = advice.for_abstention(table)
        return _ruling(table, mode="ABSTAIN", reason=reason, summary=summary, next_steps=steps)
    standing = (strict if card.gate.policy == "strict" else classic).standing(table)
    leader, *rivals = standing.order
    if standing.basis:
        twins = standing.shortlist[1:]
        summary = wording.for_winner(table, standing)
        outcome = dict[str, object](mode="SINGLE", winner=leader, twins=twins, summary=summary)
    else:
        reason, summary, steps = advice.for_shortlist(table, standing)
        outcome = {"mode": "PARETO", "reason": reason, "summary": summary, "next_steps": steps}
    # A reference is the runner-up only where the verdict rests on nobody else.
    passed_over = {*standing.twins, *(table.references if table.eliminated else ())}
    runner_up = next((name for name in rivals if name not in passed_over), None)
    return _ruling(
        table,
        **outcome,
        basis=standing.basis,
        shortlist=standing.shortlist,
        ranking=standing.order,
        beats={name: sorted(standing.beaten[name]) for name in standing.order},
        assumptions=advice.assumptions(table, standing),
        grounding_ratio=float(grounding_ratio(table, leader)),
        grounded_margin=float(grounded_margin(table, leader, runner_up)),
        sensitivity=shifts(table, standing),
        bracket=play(table, standing),
    )


def _ruling(table: Table, **particulars: object) -> Ruling:
    card = table.card
    return Ruling.model_validate(
        {
            "eliminated": table.eliminated,
            "references": sorted(table.references),
            "n_eff": _number(n_eff([row.probes for row in card.candidates])),
            "n_eff_electors": _number(n_eff(card.electors)),
            "families": sorted(set(card.families)),
            "weights": {name: float(weight) for name, weight in table.weights.items()},
            "gate": card.gate,
            "scores": {row.id: row.scores for row in card.candidates},
            **particulars,
        }
    )


def _number(value: Fraction | None) -> float | None:
    return None if value is None else float(value)

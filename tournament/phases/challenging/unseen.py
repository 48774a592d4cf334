"""Holds challengers to the checks' variants. The results stay out of the scorecard."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from forge.criteria import Admission, Check, Criterion
from gate.frozen import Frozen, omitted
from sandbox.jobs import Script
from tournament.domain.decision import Candidate
from tournament.evidence.challengers import Dismissal, explained
from tournament.evidence.overfitting import NOISE, costs_of, leads, overfitted
from tournament.evidence.round import lineup_of, run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.challenging.briefing import Briefing
from tournament.phases.challenging.loading import slow_to_load
from tournament.phases.challenging.variants import Variant, deciding, failed_by, variants_for
from tournament.phases.run import Run

_CONTROL = "known good"


class Unseen(Frozen):
    dismissed: dict[str, Dismissal] = {}
    passed: dict[str, list[str]] = {}
    """By challenger, the criteria of which it passed a variant."""
    caveats: dict[str, str] = omitted({})
    """By challenger, what its measures leave out."""


async def try_unseen(
    run: Run, briefing: Briefing, now: Evidence, challengers: Sequence[Candidate]
) -> Unseen:
    trial = _Trial(run, briefing, now, challengers)
    variants = await variants_for(run, briefing, now, challengers)
    for criterion in deciding(now):
        measured = criterion.check and criterion.check.measure
        hold = trial.hold_to_measure if measured else trial.hold_to_check
        await hold(criterion, [one for one in variants if one.of.id == criterion.id])
    caveats = await slow_to_load(run, briefing, now, trial.left)
    return Unseen(dismissed=trial.dismissed, passed=trial.passed, caveats=caveats)


@dataclass
class _Trial:
    run: Run
    briefing: Briefing
    now: Evidence
    challengers: Sequence[Candidate]
    dismissed: dict[str, Dismissal] = field(default_factory=dict)
    passed: dict[str, list[str]] = field(default_factory=dict)

    @property
    def left(self) -> list[Candidate]:
        return [one for one in self.challengers if one.id not in self.dismissed]

    def _claimants(self, criterion: Criterion) -> list[Candidate]:
        """Those still in that passed the original."""
        cells = self.now.columns[criterion.id].cells
        return [one for one in self.left if one.id in cells and cells[one.id].score]

    async def hold_to_measure(self, criterion: Criterion, variants: Sequence[Variant]) -> None:
        """The first variant that works is measured, if anyone gains by this measure."""
        for number, variant in enumerate(variants):
            if await self._passes(variant, number) is not None:
                if any(self._gains_by(criterion, one.id) for one in self._claimants(criterion)):
                    await self._measure(variant, number)
                return
        for one in self._claimants(criterion):
            if self._gains_by(criterion, one.id):
                why = f"{criterion.id} could not be measured on an unseen workload"
                self.dismissed[one.id] = untested(why)

    async def hold_to_check(self, criterion: Criterion, variants: Sequence[Variant]) -> None:
        """A mend is shown only by new inputs on which the one that was mended still fails."""
        before = self.briefing.evidence
        scripted = criterion.check and isinstance(criterion.check.test, Script)
        mended = {self._mends(one) for one in self._claimants(criterion)} if scripted else set()
        unshown = [a for a in failed_by(before, criterion.id) if a in mended]
        done = set[bool]()
        for number, variant in enumerate(variants):
            faulty = [before.lineup.runnable[a] for a in unshown if variant.rewritten]
            if variant.rewritten in done and not faulty:
                continue
            if (failing := await self._passes(variant, number, faulty)) is not None:
                done.add(variant.rewritten)
                unshown = [name for name in unshown if name not in failing]
        for one in self._claimants(criterion):
            if self._mends(one) in unshown:
                why = f"No unseen input showed the fault of {self._mends(one)} on {criterion.id}"
                self.dismissed[one.id] = untested(why)

    async def _passes(
        self, variant: Variant, number: int, others: Sequence[Candidate] = ()
    ) -> list[str] | None:
        """Dismisses whoever fails, and returns the `others` that do.

        None if the variant does not count, since a program that passed the original fails it.
        """
        claimants, witnesses = self._claimants(variant.of), self._witnesses(variant.of)
        if not claimants:
            return None
        name, plain = (
            self._name(variant, number),
            variant.check.model_copy(update={"measure": None}),
        )
        trial = await self._round(name, plain, [*claimants, *witnesses, *others])
        cells = trial.columns[name].cells
        if not any(cells[one.id].score for one in witnesses or claimants):
            return None
        for one in claimants:
            if cells[one.id].score:
                self.passed.setdefault(one.id, []).append(variant.of.id)
            elif cells[one.id].score == 0:
                why = cells[one.id].evidence
                reason = explained(f"It failed {variant.of.id} on unseen inputs.", why)
                self.dismissed[one.id] = Dismissal("failed", reason)
        return [one.id for one in others if cells[one.id].score == 0]

    def _name(self, variant: Variant, number: int) -> str:
        return (
            f"{variant.of.id[:150]}, unseen {self.briefing.label.removeprefix('round-')}.{number}"
        )

    def _mends(self, challenger: Candidate) -> str | None:
        """Whose failures it must have overcome. With no leader, even a new method has some."""
        nearest = (one.id for one in self.briefing.losers if not self.briefing.leaders)
        return challenger.parent or next(nearest, None)

    def _witnesses(self, criterion: Criterion) -> list[Candidate]:
        """The best of the old field that passed it, or else the check's own control."""
        assert criterion.check is not None
        cells = self.now.columns[criterion.id].cells
        old = (*self.briefing.leaders, *self.briefing.losers)
        found = [one for one in old if one.id in cells and cells[one.id].score]
        controls = [Candidate(id=_CONTROL, program=one) for one in criterion.check.must_pass]
        return [*found, *controls][:1]

    async def _round(self, name: str, check: Check, entrants: Sequence[Candidate]) -> Evidence:
        check = check.model_copy(update={"good_enough": None, "simulated": False})
        admission = Admission(admitted=True, reason="It is a variant of an admitted check.")
        plain = {"reference": False, "simulated": False}
        entrants = [one.model_copy(update=plain) for one in {c.id: c for c in entrants}.values()]
        # With no weight, a measure takes the usual samples, and seeks no proof of a small lead.
        checks = [(Criterion(id=name, claim="", weight=0, check=check), admission)]
        return await run_round(
            self.run.runner, lineup_of(self.now.lineup.machine, entrants, checks)
        )

    def _gains_by(self, criterion: Criterion, name: str) -> bool:
        leader = next((one.id for one in self.briefing.leaders), "")
        costs = costs_of(self.now, criterion)
        return not {name, leader} <= costs.keys() or max(leads(costs, name, leader)) > NOISE

    async def _measure(self, variant: Variant, number: int) -> None:
        of, name = variant.of, f"{self._name(variant, number)}, measured"
        claimants, witnesses = self._claimants(of), self._witnesses(of)
        trial = await self._round(name, variant.check, [*claimants, *witnesses])
        seen, unseen = costs_of(self.now, of), costs_of(trial, trial.lineup.criteria[0])
        for one in claimants:
            if one.id not in unseen and self._gains_by(of, one.id):
                why = f"It gave no reading of {of.id} on an unseen workload"
                self.dismissed[one.id] = untested(why)
        both = seen.keys() & unseen
        standard = next((one.id for one in witnesses if one.id in both), None)
        names = [one.id for one in claimants if one.id in both]
        for loser, reason in overfitted(seen, unseen, names, standard):
            self.dismissed[loser] = Dismissal("overfits", f"On {of.id} {reason}")


def untested(why: str) -> Dismissal:
    return Dismissal("untested", f"{why}, and a challenger does not win on trust.")

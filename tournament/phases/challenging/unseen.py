"""Holds challengers to the checks' variants. The results stay out of the scorecard."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from forge.confirmation import passed
from forge.criteria import Admission, Check, Criterion
from forge.measuring.series import cost
from gate.frozen import Frozen
from sandbox.jobs import Script
from tournament.domain.decision import Candidate
from tournament.domain.differences import one_line
from tournament.evidence.challengers import Dismissal
from tournament.evidence.round import lineup_of, run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.challenging.briefing import Briefing
from tournament.phases.challenging.variants import Variant, deciding, failed_by, variants_for
from tournament.phases.run import Run

_CONTROL = "known good"
_NOISE = math.log(1.1)
_MOST_LOST = math.log(3)
"""A lead may shrink by this factor on another workload, and to its square root."""
_CLEARLY = math.log(1.25)
_MAX_REASON = 400


class Unseen(Frozen):
    dismissed: dict[str, Dismissal] = {}
    passed: dict[str, list[str]] = {}
    """By challenger, the criteria of which it passed a variant."""


async def try_unseen(
    run: Run, briefing: Briefing, now: Evidence, challengers: Sequence[Candidate]
) -> Unseen:
    trial = _Trial(run, briefing, now, challengers)
    variants = await variants_for(run, briefing, now, challengers)
    for criterion in deciding(now):
        await trial.hold_to(criterion, [one for one in variants if one.of.id == criterion.id])
    return Unseen(dismissed=trial.dismissed, passed=trial.passed)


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

    async def hold_to(self, criterion: Criterion, variants: Sequence[Variant]) -> None:
        """A variant counts only if a program that is known to pass the original passes it too."""
        check, before = criterion.check, self.briefing.evidence
        assert check is not None
        losers = failed_by(before, criterion.id) if isinstance(check.test, Script) else []
        witnesses = self._witnesses(criterion)
        failing = [before.lineup.runnable[a] for a in self._parents() if a in losers]
        measured, shows_the_fault = not check.measure, set[str]()
        for number, variant in enumerate(variants):
            if not self.left or (check.measure and measured):
                break
            name = f"{criterion.id}, unseen {self.briefing.number}.{number}"
            entrants = [*self.left, *witnesses, *(failing if variant.rewritten else ())]
            plain = variant.check.model_copy(update={"measure": None})
            cells = (await self._round(name, plain, entrants)).columns[name].cells
            if not any(cells[one.id].score for one in witnesses or self.left):
                continue
            shows_the_fault |= {a.id for a in failing if a.id in cells and cells[a.id].score == 0}
            for one in self.left:
                if cells[one.id].score:
                    self.passed.setdefault(one.id, []).append(criterion.id)
                elif cells[one.id].score == 0:
                    why = one_line(cells[one.id].evidence, _MAX_REASON)
                    reason = f"It failed {criterion.id} on unseen inputs. {why}"
                    self.dismissed[one.id] = Dismissal("failed", reason)
            if check.measure and self.left:
                await self._measure(f"{name}, measured", variant, witnesses)
                measured = True
        for one in self.left:
            if not measured and self._gains_by(criterion, one.id):
                why = f"{criterion.id} could not be measured on an unseen workload"
                self.dismissed[one.id] = untested(why)
            elif not check.measure and self._mends(one) in {*losers} - shows_the_fault:
                why = f"No unseen input showed the fault of {self._mends(one)} on {criterion.id}"
                self.dismissed[one.id] = untested(why)

    def _mends(self, challenger: Candidate) -> str | None:
        """Whose failures it must have overcome. With no leader, even a new method has some."""
        nearest = (one.id for one in self.briefing.losers if not self.briefing.leaders)
        return challenger.parent or next(nearest, None)

    def _parents(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self._mends, self.left))))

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
        costs = _costs(self.now, criterion)
        return not {name, leader} <= costs.keys() or costs[leader] - costs[name] > _NOISE

    async def _measure(self, name: str, variant: Variant, witnesses: Sequence[Candidate]) -> None:
        trial = await self._round(name, variant.check, [*self.left, *witnesses])
        timed = bool(variant.of.check and variant.of.check.measure == "time")
        seen, unseen = _costs(self.now, variant.of), _costs(trial, trial.lineup.criteria[0], timed)
        standard = next((one.id for one in witnesses if one.id in seen.keys() & unseen), None)
        for one in self.left:
            if one.id not in unseen and self._gains_by(variant.of, one.id):
                why = f"It gave no reading of {variant.of.id} on an unseen workload"
                self.dismissed[one.id] = untested(why)
        names = [one.id for one in self.left if one.id in seen.keys() & unseen]
        for loser, reason in overfitted(seen, unseen, names, standard):
            self.dismissed[loser] = Dismissal("overfits", f"On {variant.of.id} {reason}")


def untested(why: str) -> Dismissal:
    return Dismissal("untested", f"{why}, and a challenger does not win on trust.")


def overfitted(
    seen: Mapping[str, float],
    unseen: Mapping[str, float],
    challengers: Sequence[str],
    standard: str | None,
) -> Iterator[tuple[str, str]]:
    """Those whose lead belongs to the check's own inputs, and why. The costs are logarithms."""

    def leads(name: str, rival: str) -> tuple[float, float]:
        return seen[rival] - seen[name], unseen[rival] - unseen[name]

    def told(name: str, rival: str) -> tuple[str, str]:
        before, after = (f"{math.exp(min(lead, 50)):,.1f}" for lead in leads(name, rival))
        return name, (
            f"it did {before} times as well as {rival} on the check's inputs, but {after} times "
            "on unseen ones."
        )

    sound = []
    for name in challengers:
        before, after = leads(name, standard) if standard else (0, 0)
        if standard and before > _NOISE and after < max(before / 2 - _NOISE, before - _MOST_LOST):
            yield told(name, standard)
        elif not standard and (worse := unseen[name] - seen[name]) > _MOST_LOST:
            yield name, f"it did {math.exp(min(worse, 50)):,.1f} times worse on unseen inputs."
        else:
            sound.append(name)
    for name in sound:
        overtakers = (
            a for a in sound if leads(name, a)[0] > _NOISE and leads(name, a)[1] < -_CLEARLY
        )
        if rival := next(overtakers, None):
            yield told(name, rival)


def _costs(evidence: Evidence, criterion: Criterion, timed: bool = False) -> dict[str, float]:
    """Load only adds time, so the best sample is the one that compares between two series."""
    check, series = criterion.check, evidence.results_of(criterion.id).series
    assert check is not None
    costs = {}
    for name, reading in evidence.columns[criterion.id].readings.items():
        value, samples = reading.value, passed(series[-1].get(name, ()) if series else ())
        if samples and (timed or check.measure == "time"):
            # What the link costs is all jitter, and must not look like a ratio.
            value = min(one.value or 0 for one in samples) + min(one.overhead for one in samples)
        costs[name] = cost(check, value)
    return costs

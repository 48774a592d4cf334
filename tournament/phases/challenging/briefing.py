"""What the writers of a round are shown, and what each is told to do."""

from dataclasses import dataclass, field
from functools import cached_property

from forge.criteria import Criterion
from forge.measures import show
from forge.profiling.profiles import profile
from tournament.domain.decision import Candidate
from tournament.domain.rounds import Brief
from tournament.evidence.columns import observes
from tournament.evidence.scorecard import Evidence
from tournament.evidence.task import is_task
from tournament.phases.examining.blinding import without_appeals
from tournament.phases.run import Run
from tournament.repositories.own_code import code_of_base

WRITERS = 4
MOST_LEADERS = 3
_MOST_FAILURES = 3
"""Of one candidate."""
_MAX_FAILURE = 1_000


@dataclass(frozen=True)
class Assignment:
    seat: int
    brief: Brief
    parent: Candidate | None
    """Whom to improve or mend. It may be the base."""
    turn: int = 0
    """How many earlier seats have the same brief. Each turn is given another angle."""


@dataclass(frozen=True)
class Briefing:
    """It holds no check's source, and no input but those that a failure shows."""

    number: int
    evidence: Evidence
    profiles: dict[str, str] = field(default_factory=dict)
    """By criterion, where the first leader's time goes."""
    fallen: frozenset[str] = frozenset()
    """Leaders that this round has put out. The challengers whom they hid are then tried."""

    @property
    def label(self) -> str:
        """Tells one trial's stages, calls and checks from another's."""
        return f"round-{self.number}" + "-again" * bool(self.fallen)

    @cached_property
    def criteria(self) -> list[Criterion]:
        return [one for one in self.evidence.criteria if not observes(one)]

    @property
    def timed(self) -> bool:
        return any(one.check and one.check.measure == "time" for one in self.criteria)

    @property
    def races(self) -> bool:
        """Whether there is a leader's time to beat."""
        timed = (one.id for one in self.criteria if one.check and one.check.measure == "time")
        return bool(self.leaders and self.evidence.ruling.weights.keys() & {*timed})

    @cached_property
    def leaders(self) -> list[Candidate]:
        """The survivors, best first. The base is among them only if it is the one to beat."""
        runnable, ruling = self.evidence.lineup.runnable, self.evidence.ruling
        names = ruling.ranking or [a for a in runnable if a not in self.evidence.eliminated]
        found = (runnable[name] for name in names if name in runnable.keys() - self.fallen)
        return [one for one in found if self._base_competes or not one.reference][:MOST_LEADERS]

    @property
    def _base_competes(self) -> bool:
        """Not if the changes are to do something that it does not."""
        if tasks := [one for one in self.criteria if is_task(one, True)]:
            return bool(tasks[0].improves)
        return all(one.reference for one in self.evidence.lineup.first_candidates)

    @cached_property
    def losers(self) -> list[Candidate]:
        """The eliminated, nearest first: by the requirements that they fail, then by score."""
        evidence = self.evidence

        def distance(one: Candidate) -> tuple[int, float]:
            cells = evidence.ruling.scores[one.id]
            missed = (c.id not in cells or not cells[c.id].score for c in required)
            weights = evidence.ruling.weights.items()
            return sum(missed), -sum(w * (cells[c].score or 0) for c, w in weights if c in cells)

        required = [one for one in self.criteria if one.required]
        out = (one for one in evidence.lineup.runnable.values() if one.id in evidence.eliminated)
        patches = sorted((one for one in out if not one.reference), key=distance)
        # With nobody's work to build on, it is the base that must be put right.
        base = [one for one in evidence.lineup.runnable.values() if one.reference]
        return patches or ([] if self.leaders else base)

    @cached_property
    def assignments(self) -> list[Assignment]:
        leaders, losers = self.leaders, self.losers
        orders: list[tuple[Brief, Candidate | None]] = []
        if leaders:
            orders += [("improve", leaders[0]), ("rethink", None)]
            orders += [("mend", one) for one in losers if self._promising(one)][:1]
            orders += [("improve", leaders[0]), ("rethink", None)]
        else:
            orders += [("mend", one) for one in (losers * WRITERS)[: WRITERS - 1]]
            orders += [("rethink", None)]
        return [
            Assignment(seat, brief, parent, sum(brief == b for b, _ in orders[:seat]))
            for seat, (brief, parent) in enumerate(orders[:WRITERS])
        ]

    def _promising(self, loser: Candidate) -> bool:
        """Whether it is worth a writer: on some weighted criterion it did as well as the leader."""
        scores = self.evidence.ruling.scores
        ours, theirs = scores[loser.id], scores[self.leaders[0].id]
        return any(
            ours[name].status == "EXECUTED" and (ours[name].score or 0) >= (theirs[name].score or 0)
            for name in self.evidence.ruling.weights
            if name in ours and name in theirs and ours[name].value
        )

    def measurements(self, name: str) -> str:
        return ", ".join(
            f"{one.id}: {show(reading.value, one.check.measure)}"
            for one in self.criteria
            if one.check and one.check.measure
            if (reading := self.evidence.columns[one.id].readings.get(name))
        )

    def failures(self, name: str) -> list[str]:
        cells = self.evidence.ruling.scores.get(name, {}).items()
        failed = [(c, cell) for c, cell in cells if cell.status == "EXECUTED" and not cell.score]
        return [
            f"{criterion}: {without_appeals(cell.evidence[:_MAX_FAILURE])}"
            for criterion, cell in failed[:_MOST_FAILURES]
        ]


async def briefing_for(run: Run, number: int, evidence: Evidence) -> Briefing:
    briefing = Briefing(number, evidence)
    harness = code_of_base(run.decision, briefing.criteria).harness if run.decision.base else ()
    for leader in briefing.leaders[:1]:
        machine = leader.machine(evidence.lineup.machine)
        for one in briefing.criteria:
            if one.check and leader.program:
                place = ("profile", one.id, leader.id)
                given = machine, leader.program, one.check, harness
                if table := await profile(run.runner, place, *given):
                    briefing.profiles[one.id] = table
    return briefing

"""The checks and candidates of a round: the constitution's, and what amendments have added."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from forge.criteria import Admission, Criterion, Machine
from forge.differences.types import Difference
from gate import Cell
from gate.frozen import Frozen, omitted
from sandbox.jobs import Script
from tournament.common.hashing import canonical, sha256
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.decision import Candidate
from tournament.domain.rounds import Round


class Candidates(Frozen):
    candidates: tuple[Candidate, ...] = ()


class Estimates(Frozen):
    cells: dict[str, dict[str, Cell]] = {}
    """By candidate, then criterion."""


class Amendment(Frozen):
    """What was added between two rounds."""

    reason: str
    criterion: str | None = None
    check: Script | None = None
    """A further test of `criterion`."""
    criteria: tuple[Criterion, ...] = ()
    admissions: dict[str, Admission] = {}
    """Of the new `criteria`."""
    candidates: tuple[Candidate, ...] = ()
    ruled: tuple[Difference, ...] = ()
    """Differences with their rulings. A later ruling on one replaces the earlier."""
    estimates: dict[str, dict[str, Cell]] = omitted({})
    """Of candidates that amendments added."""
    withdrawn: tuple[str, ...] = omitted(())
    """Challengers that leave the field, as if they had never entered."""
    sha256: str = ""
    """Of the hash before it, the constitution's at first, and what it adds."""


class Coverage(Frozen):
    """How far generated inputs held a candidate against the code that it is to replace."""

    inputs: int = 0
    untried: str = ""
    """Names its changed code that they did not reach."""


class Additions(Frozen):
    """What one step between two rounds gives."""

    amendment: Amendment | None = None
    notes: tuple[str, ...] = ()
    tried: dict[str, int] = omitted({})
    """By candidate, the generated inputs on which it was compared with another."""
    coverage: dict[str, Coverage] = omitted({})
    """By candidate."""
    rounds: tuple[Round, ...] = omitted(())
    """Those that end with this step."""
    workloads: dict[str, str] = omitted({})
    """By what they run, an examiner's programs on which a challenger may be slow."""


class Tiebreak(Frozen):
    amendment: Amendment | None = None
    note: str | None = None


@dataclass(frozen=True)
class Lineup:
    frozen: FrozenConstitution
    first_candidates: tuple[Candidate, ...]
    estimates: Estimates
    amendments: tuple[Amendment, ...] = ()
    notes: tuple[str, ...] = ()
    rounds: tuple[Round, ...] = ()
    coverage: dict[str, Coverage] = field(default_factory=dict)

    def sealed(self, **added: Any) -> Amendment:
        """The next amendment, with its hash."""
        amendment = Amendment(**added)
        before = self.amendments[-1].sha256 if self.amendments else self.frozen.sha256
        content = amendment.model_dump(mode="json", exclude_defaults=True)
        return amendment.model_copy(update={"sha256": sha256(canonical([before, content]))})

    def amended(self, amendment: Amendment | None, note: str | None = None) -> Self:
        return replace(
            self,
            amendments=self.amendments + ((amendment,) if amendment else ()),
            notes=self.notes + ((note,) if note else ()),
        )

    def plus(self, additions: Additions) -> Self:
        more = additions.amendment.estimates if additions.amendment else {}
        return replace(
            self.amended(additions.amendment),
            estimates=Estimates(cells=self.estimates.cells | more),
            notes=self.notes + additions.notes,
            rounds=self.rounds + additions.rounds,
            coverage=self.coverage | additions.coverage,
        )

    def under(self, ruled: Sequence[Difference]) -> Self:
        """With the rulings that a decision file gives. Their checks are among its criteria."""
        reason = "The decision file gives these rulings."
        return self.amended(self.sealed(reason=reason, ruled=tuple(ruled)) if ruled else None)

    @cached_property
    def ruled(self) -> dict[str, Difference]:
        """By id, each difference with the last ruling on it."""
        every = {one.id: one for amendment in self.amendments for one in amendment.ruled}
        left = (_without(one, self.withdrawn) for one in every.values())
        return {one.id: one for one in left if one}

    @property
    def machine(self) -> Machine:
        return self.frozen.constitution.machine

    @cached_property
    def criteria(self) -> list[Criterion]:
        """Without the checks of rulings that later ones have replaced."""
        found = {one.id: one for one in self.frozen.constitution.criteria}
        checks: dict[str, str | None] = {}
        for amendment in self.amendments:
            for ruled in amendment.ruled:
                found.pop(checks.get(ruled.id) or "", None)
                checks[ruled.id] = ruled.ruling.criterion if ruled.ruling else None
            found |= {one.id: one for one in amendment.criteria}
            if (old := found.get(amendment.criterion or "")) and old.check:
                check = old.check.model_copy(update={"extra": (*old.check.extra, amendment.check)})
                found[old.id] = old.model_copy(update={"check": check})
        return list(found.values())

    @cached_property
    def admissions(self) -> dict[str, Admission]:
        sources = (self.frozen.admissions, *(one.admissions for one in self.amendments))
        return {name: admission for each in sources for name, admission in each.items()}

    @cached_property
    def entrants(self) -> list[Candidate]:
        """With the challengers that were withdrawn."""
        return [*self.first_candidates, *(c for one in self.amendments for c in one.candidates)]

    @cached_property
    def withdrawn(self) -> set[str]:
        return {name for one in self.amendments for name in one.withdrawn}

    @cached_property
    def candidates(self) -> list[Candidate]:
        return [one for one in self.entrants if one.id not in self.withdrawn]

    @cached_property
    def valid(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.invalid is None]

    @cached_property
    def runnable(self) -> dict[str, Candidate]:
        return {one.id: one for one in self.valid if one.program}


def _without(difference: Difference, gone: set[str]) -> Difference | None:
    """None if only those who are gone made it a difference, and its ruling demands nothing."""
    if not any(gone.intersection(group.candidates) for group in difference.groups):
        return difference
    groups = [
        group.model_copy(update={"candidates": left})
        for group in difference.groups
        if (left := [name for name in group.candidates if name not in gone])
    ]
    demands = difference.ruling and difference.ruling.criterion
    return difference.model_copy(update={"groups": groups}) if demands or groups[1:] else None

"""What each stage of a run settles. Records store these, so they only gain fields."""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any

import rfc8785
from pydantic import Field

from forge.criteria import Admission, Criterion, Machine
from gate import Cell, Thresholds
from gate.frozen import Frozen
from gate.scorecard import Weight
from sandbox.jobs import Script
from tournament.council.providers.roster import Roster
from tournament.domain.decision import Candidate, Decision
from tournament.domain.options import Options


class Start(Frozen):
    decision: Decision
    options: Options
    roster: Roster | None


class Constitution(Frozen, serialize_by_alias=True, validate_by_name=True):
    """All that is frozen before any candidate is written or run."""

    question: str
    interface: str | None
    probes: tuple[str, ...]
    criteria: tuple[Criterion, ...]
    gate: Thresholds
    machine: Machine = Field(alias="rig")

    @property
    def rig(self) -> Machine:
        """The released name of `machine`, and its key in JSON."""
        return self.machine

    def canonical(self) -> bytes:
        return canonical(self.model_dump(mode="json"))


class Motion(Frozen):
    """A criterion that electors drafted, and how it fared."""

    id: str
    claim: str
    supporters: tuple[int, ...]
    """Electors, numbered from 1."""
    required_by: tuple[int, ...]
    importance: float
    """The mean of what its supporters stated, from 1 to 5."""
    carried: bool
    ayes: tuple[int, ...] | None = None
    """Who voted for it, if it went to the ballot. If that carried it, they are its supporters."""


class Assembly(Frozen):
    electors: int = 0
    lost: tuple[int, ...] = ()
    motions: tuple[Motion, ...] = ()
    corrections: tuple[str, ...] = ()
    """Each change that validation made to the registrar's reading or to the ballot."""


class Commission(Frozen):
    """A candidate that the field must hold."""

    subject: str
    named: bool
    """The question named it. Otherwise it is the textbook answer."""
    untried: str | None = None
    existing: tuple[str, ...] = ()
    """The context files that are this candidate. A model only adapts them to the interface."""


class Draft(Frozen):
    """A constitution before the freeze, and how it came about."""

    constitution: Constitution
    admissions: dict[str, Admission]
    assembly: Assembly = Assembly()
    commissions: tuple[Commission, ...] = ()
    assumptions: tuple[str, ...] = ()
    imitation: str | None = None
    notes: tuple[str, ...] = ()


class Ratification(Frozen):
    """What the user changed in accepting a draft."""

    veto: tuple[str, ...] = ()
    weights: dict[str, Annotated[Weight, Field(le=1e12)]] = {}
    """A required criterion that is given a weight is no longer required."""


class FrozenConstitution(Draft):
    sha256: str

    @classmethod
    def of(cls, draft: Draft) -> "FrozenConstitution":
        return cls(**dict(draft), sha256=sha256(draft.constitution.canonical()))


class Entries(Frozen):
    candidates: tuple[Candidate, ...] = ()

    @property
    def valid(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.invalid is None]


class Estimates(Frozen):
    cells: dict[str, dict[str, Cell]] = {}
    """By candidate, then criterion."""


class Amendment(Frozen):
    criterion: str
    check: Script
    reason: str
    sha256: str
    """Of the constitution's hash, the criterion and the check."""


class Tiebreak(Frozen):
    amendment: Amendment | None = None
    note: str | None = None


@dataclass(frozen=True)
class Settled:
    """Every stage but the verdict."""

    frozen: FrozenConstitution
    entries: Entries
    estimates: Estimates
    tiebreak: Tiebreak

    @property
    def criteria(self) -> list[Criterion]:
        """The constitution's, as amended."""
        amendment, amended = self.tiebreak.amendment, []
        for criterion in self.frozen.constitution.criteria:
            if amendment and criterion.check and amendment.criterion == criterion.id:
                extra = (*criterion.check.extra, amendment.check)
                check = criterion.check.model_copy(update={"extra": extra})
                criterion = criterion.model_copy(update={"check": check})
            amended.append(criterion)
        return amended


def canonical(data: Any) -> bytes:
    return rfc8785.dumps(data)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

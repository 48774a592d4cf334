"""The constitution, from the electors' drafts to the freeze."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, model_validator

from forge.criteria import Admission, Criterion, Machine
from gate import Thresholds
from gate.frozen import Frozen
from gate.scorecard import Weight
from sandbox.files import omitted
from tournament.common.hashing import canonical, sha256
from tournament.common.user_files import did_you_mean, validate
from tournament.errors import InputError


class Constitution(Frozen, serialize_by_alias=True, validate_by_name=True):
    """All that is frozen before any candidate is read or run."""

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
    unvalidated: bool = False
    """Readers that failed, and not the electors, kept some criterion out."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """The first release stored that only as these words, which can no longer change."""
        if isinstance(stored, dict) and "unvalidated" not in stored:
            words = "its support could not be validated."
            return stored | {
                "unvalidated": any(words in one for one in stored.get("corrections", ()))
            }
        return stored


class Commission(Frozen):
    """A candidate that the field must hold."""

    subject: str
    named: bool
    """The question named it. Otherwise it is the textbook answer."""
    untried: str | None = None
    existing: tuple[str, ...] = ()
    """The context files that are this candidate. A model only adapts them to the interface."""


class Briefing(Frozen):
    """What the candidates' writers were told, where they were asked before the freeze."""

    criteria: tuple[Criterion, ...]
    """Without their checks."""
    proposed: tuple[str, ...] = ()
    """The claims on which the electors had yet to vote."""
    machine: Machine


class Draft(Frozen):
    """A constitution before the freeze, and how it came about."""

    constitution: Constitution
    admissions: dict[str, Admission]
    assembly: Assembly = Assembly()
    commissions: tuple[Commission, ...] = ()
    assumptions: tuple[str, ...] = ()
    imitation: str | None = None
    notes: tuple[str, ...] = ()
    methods: tuple[str, ...] = omitted(())
    """Different ways to answer the question, the most promising first."""
    briefing: Briefing | None = omitted(None)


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


def changes_to(draft: Draft, veto: Sequence[str], weights: Mapping[str, float]) -> Ratification:
    changes = validate(Ratification, {"veto": veto, "weights": weights}, "ratify")
    known = [criterion.id for criterion in draft.constitution.criteria]
    for name in (*changes.veto, *changes.weights):
        if name not in known:
            hint = did_you_mean(name, known) or f" Its criteria are: {', '.join(known)}."
            raise InputError(f"The draft has no criterion {name!r}.{hint}")
        if name in changes.veto and name in changes.weights:
            raise InputError(f"{name} is both vetoed and given a weight. Choose one.")
    if set(known) <= set(changes.veto):
        raise InputError("That would veto every criterion. Keep one, or ask another question.")
    return changes

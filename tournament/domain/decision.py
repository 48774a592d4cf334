"""A decision with every file read in. Records store these, so they only gain fields."""

from typing import Any, Literal

from pydantic import Field

from forge.context import Context
from forge.criteria import Criterion, Machine
from gate.frozen import Frozen
from gate.scorecard import Policy, Share, Slack, Thresholds, Weight
from sandbox.files import omitted
from sandbox.jobs import Environment, Program

Origin = Literal["user", "council"]


class GateSettings(Frozen):
    """The thresholds that someone set. None leaves one to its default."""

    policy: Policy | None = None
    eps: Share | None = None
    weight_slack: Slack | None = None
    tau_g: Share | None = None
    tau_n: Weight | None = None

    def over(self, thresholds: Thresholds) -> Thresholds:
        return thresholds.model_copy(update=self.model_dump(exclude_none=True))


class Candidate(Frozen):
    id: str
    program: Program | None = None
    origin: Origin = "user"
    untried: str | None = None
    """Why there is no program. It stays in the field with unknown cells, so nobody beats it."""
    own: Environment = Environment()
    """What it needs beyond the decision's environment."""
    approach: str | None = None
    estimates: dict[str, float] = {}
    simulated: bool = False
    """It imitates an outside system, so its results count as estimates."""
    summary: str = ""
    named: bool = False
    """The question named it."""
    probes: tuple[bool, ...] = ()
    invalid: str | None = None
    """Why it does not load."""
    reference: bool = omitted(False)
    """It runs so that the others can be held against it, and cannot win."""

    def machine(self, base: Machine) -> Machine:
        return widen(base, self.own)


class Decision(Frozen, serialize_by_alias=True, validate_by_name=True):
    question: str
    interface: str | None = None
    assumptions: tuple[str, ...] = ()
    machine: Machine = Field(Machine(), alias="rig")
    gate: GateSettings = GateSettings()
    criteria: tuple[Criterion, ...] = ()
    to_forge: tuple[str, ...] = ()
    """The criteria for which the user wants the council to write a check."""
    candidates: tuple[Candidate, ...] = ()
    control_names: dict[str, str] = {}
    """By digest, the path that the user gave."""
    context: Context = Context()
    frozen_probes: tuple[str, ...] | None = None
    """Set when the criteria come from a frozen constitution, to which nothing may be added."""

    @property
    def needs_council(self) -> bool:
        return not self.criteria or not self.candidates or bool(self.to_forge)


def widen(machine: Machine, more: Environment) -> Machine:
    base = machine.environment
    merged: dict[str, Any] = {
        "image": more.image or base.image,
        "packages": tuple(dict.fromkeys(base.packages + more.packages)),
        "apt": tuple(dict.fromkeys(base.apt + more.apt)),
        "wheels_only": base.wheels_only or more.wheels_only,
    }
    return machine.model_copy(update={"environment": base.model_copy(update=merged)})

"""A decision with every file read in. Records store these, so they only gain fields."""

from typing import Any

from forge.context import Context
from forge.criteria import Criterion, Rig
from gate.scorecard import Policy, Share, Slack, Thresholds, Weight
from sandbox.jobs import Environment, Program
from tournament.frozen import Frozen


class GateKnobs(Frozen):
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

    def rig(self, base: Rig) -> Rig:
        return widen(base, self.own)


class Decision(Frozen):
    question: str
    interface: str | None = None
    assumptions: tuple[str, ...] = ()
    rig: Rig = Rig()
    gate: GateKnobs = GateKnobs()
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


def widen(rig: Rig, more: Environment) -> Rig:
    base = rig.environment
    merged: dict[str, Any] = {
        "image": more.image or base.image,
        "packages": tuple(dict.fromkeys(base.packages + more.packages)),
        "apt": tuple(dict.fromkeys(base.apt + more.apt)),
        "wheels_only": base.wheels_only or more.wheels_only,
    }
    return Rig(environment=Environment(**merged), limits=rig.limits)

"""A decision with every file read in. Records store these, so they only gain fields."""

import re
from typing import Literal

from pydantic import Field

from forge.context import Context
from forge.criteria import Criterion, Machine
from forge.definitions import lines_of
from forge.differences.types import Difference
from forge.project import Project
from forge.search.plan import SearchPlan
from gate.frozen import Frozen
from gate.scorecard import Policy, Share, Slack, Thresholds, Weight
from sandbox.files import omitted
from sandbox.jobs import Environment, File, Program
from tournament.domain.base import Base
from tournament.domain.rounds import Brief

Origin = Literal["user", "council"]
EXISTING = "existing"
"""The id of the user's own code under `--context`."""
CHECK_KEYS = {
    *("measure", "good_enough", "simulated", "missing_fact"),
    *("against_base", "edited", "disputable", "author", "new_tests"),
}
"""The keys of a decision file's criterion that are fields of its check under the same name."""
_NOT_FOR_READING = re.compile(
    r"^index \w+\.\.\w+.*\n|^(GIT binary patch\n)(?:(?!diff --git ).*\n)*", re.MULTILINE
)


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
    textbook: bool = omitted(False)
    """Its writer was told to give the habitual answer, and not to mend its weaknesses."""
    probes: tuple[bool, ...] = ()
    invalid: str | None = None
    """Why it does not load."""
    lacks: tuple[str, ...] = omitted(())
    """The modules, tools and files that its source names and the sandbox does not have."""
    reference: bool = omitted(False)
    """It runs so that the others can be held against it, and cannot win."""
    patch: File | None = omitted(None)
    """Its difference from the decision's base, as `git apply` reads it."""
    round: int = omitted(1)
    """Above 1, it is a challenger: its writer saw the evidence of the rounds before."""
    brief: Brief | None = omitted(None)
    parent: str | None = omitted(None)
    """The candidate that a challenger was told to improve or mend."""

    @property
    def diff(self) -> str:
        """The patch for reading, without hashes or binary data. Empty if there is none."""
        return _NOT_FOR_READING.sub(r"\1", self.patch.text) if self.patch else ""

    @property
    def lines(self) -> int:
        """Its size: the lines that are neither blank nor comments. Of a patch, those it adds."""
        if self.patch:
            found = re.findall(r"^\+(?!\+\+ )(.*)", self.diff, re.MULTILINE)
        else:
            files = self.program.files.values() if self.program else ()
            found = [line for one in files if b"\0" not in one.data for line in lines_of(one.text)]
        return sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in found)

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
    base: Base | None = omitted(None)
    weights_given: bool = omitted(True)
    """False if the user listed criteria to be weighed, and wrote a weight for none."""
    notes: tuple[str, ...] = omitted(())
    """What a reader of the verdict should know of how the decision was put together."""
    rulings: tuple[Difference, ...] = omitted(())
    """Differences that were ruled on before this run."""
    search: SearchPlan | None = omitted(None)
    """Only in a run that an earlier version began. It is now planned when the search starts."""

    @property
    def project(self) -> Project | None:
        return self.machine.project or self.context.project

    @property
    def has_only_a_base(self) -> bool:
        return bool(self.base) and all(one.reference for one in self.candidates)

    @property
    def needs_council(self) -> bool:
        return not self.criteria or not self.candidates or bool(self.to_forge)


def widen(machine: Machine, more: Environment) -> Machine:
    return machine.model_copy(update={"environment": machine.environment.plus(more)})

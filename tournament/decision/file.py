"""The decision file as it is typed."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from forge.criteria import Goal
from gate.frozen import Frozen
from gate.scorecard import (
    MAX_CANDIDATES,
    Measure,
    Share,
    Weight,
    refuse_repeats,
    refuse_strangers,
    refuse_too_many,
)
from sandbox.jobs import Limits
from tournament.domain.base import BASE
from tournament.domain.decision import GateSettings
from tournament.domain.options import Package

MAX_QUESTION = 100_000
_MIN_SIZE = 32 * 2**20
_OF_SAME_AS = ("call", "inputs", "tolerance", "absolute_tolerance", "messages")
_NEED_A_BASE = ("patch", "worktree", "install", "allow_packages", "against_base", "improves")
ROOMY = Limits(
    timeout=3600,
    memory=4 * 2**30,
    disk=8 * 2**30,
    processes=2048,
    output=256 * 2**20,
    setup_timeout=3600,
)
"""The limits of a decision with a base, in which a real project is built and tested."""


def _filled(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("is empty or holds a NUL. Give it some text.")
    return text


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError(f"{text!r} has characters that do not print. Remove them.")
    return text


def _callee(text: str) -> str:
    if text.count(":") > 1 or not all(map(str.isidentifier, re.split("[.:]", text))):
        raise ValueError(f'should be like "parse" or "package.module:function", not {text!r}.')
    return text


def _size(value: Any, least: int = _MIN_SIZE) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]?)(?:i?b)?", str(value).strip().lower())
    size = int(float(match[1]) * 1024 ** " kmg".index(match[2] or " ")) if match else 0
    if size < least:
        raise ValueError(
            f'should be a size of {least // 2**20}m or more, such as "512m" or "2g", not {value!r}.'
        )
    return size


def _destinations(value: Any) -> Any:
    """A listed path is laid at the same place in the candidate, less any leading `../`."""
    if isinstance(value, list) and all(isinstance(path, str) for path in value):
        return {re.sub(r"^(\.\.?/)+", "", path.replace("\\", "/")): path for path in value}
    if not isinstance(value, dict):
        raise ValueError('should be a list of paths, such as ["tests"].')
    return value


Text = Annotated[str, Field(max_length=MAX_QUESTION), AfterValidator(_filled)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_filled), AfterValidator(_one_line)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)]
Callee = Annotated[Name, AfterValidator(_callee)]
Tolerance = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Seconds = Annotated[Positive, Field(le=86_400)]
Size = Annotated[int, BeforeValidator(_size, json_schema_input_type=str | int)]
Printed = Annotated[
    int, BeforeValidator(lambda value: _size(value, 2**20), json_schema_input_type=str | int)
]
Placed = Annotated[
    dict[str, Text],
    BeforeValidator(_destinations, json_schema_input_type=list[str] | dict[str, str]),
]


class Installs(Frozen):
    image: Name | None = None
    packages: tuple[Package, ...] = ()
    apt: tuple[Package, ...] = ()
    rust: StrictBool | Name = False


class SandboxTable(Installs):
    timeout: Seconds | None = None
    setup_timeout: Seconds | None = None
    memory: Size | None = None
    disk: Size | None = None
    output: Printed | None = None
    processes: Annotated[int, Field(ge=16, le=1_000_000, strict=True)] | None = None
    wheels_only: StrictBool = False
    python: Text | None = None
    install: Text | None = None
    allow_packages: tuple[Package, ...] = ()
    setup: Text | None = None
    project: Text | None = None
    project_version: Name | None = None
    data: Placed = {}
    trusted: StrictBool = False

    def limits(self, defaults: Limits) -> Limits:
        given = self.model_dump(include=set(Limits.model_fields), exclude_none=True)
        return defaults.model_copy(update=given)


class BaseTable(Frozen):
    git: Name
    path: Text | None = None
    module: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_revision_will_do(cls, value: Any) -> Any:
        return {"git": value} if isinstance(value, str) else value


class ProgramTable(Frozen):
    path: Text | None = None
    git: Name | None = None
    module: Name | None = None
    setup: Text | None = None


class ControlTable(ProgramTable):
    @model_validator(mode="before")
    @classmethod
    def _a_path_will_do(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_files(self) -> Self:
        if not (self.path or self.git):
            raise ValueError("the key 'path' is missing. Add it, or 'git'.")
        return self


class CriterionTable(Frozen):
    id: Name
    claim: Annotated[str, Field(max_length=MAX_QUESTION)] = ""
    required: StrictBool = False
    weight: Annotated[Weight, Field(le=1e12)] = 1
    check: Text | None = None
    extra_checks: tuple[Text, ...] = ()
    command: Text | None = None
    files: Placed = {}
    after_setup: StrictBool = False
    forge: StrictBool = False
    must_pass: tuple[ControlTable, ...] = Field((), max_length=50)
    must_fail: tuple[ControlTable, ...] = Field((), max_length=50)
    measure: Measure | None = None
    goal: Goal | None = None
    good_enough: Positive | None = None
    simulated: StrictBool = False
    missing_fact: Text | None = None
    against_base: StrictBool = False
    edited: dict[str, tuple[str, ...]] = {}
    disputable: StrictBool = False
    author: Name | None = None
    new_tests: tuple[str, ...] = ()
    same_as: Name | None = None
    call: Callee | None = None
    inputs: Text | None = None
    unpack: StrictBool | None = None
    header: StrictBool | None = None
    tolerance: Annotated[Tolerance, Field(lt=1)] | None = None
    absolute_tolerance: Tolerance | None = None
    messages: StrictBool = False
    observe: Text | None = None
    improves: Name | None = None

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        ways = [
            key for key in ("check", "command", "forge", "same_as", "observe") if getattr(self, key)
        ]
        if len(ways) > 1:
            raise ValueError(f"has both {ways[0]!r} and {ways[1]!r}. Keep one.")
        if self.improves and (ways or self.id != "task"):
            raise ValueError("'improves' is only for the criterion 'task', with no check.")
        tested = self.check or self.command
        for key, needed, present in (
            ("files", "'check' or 'command'", tested),
            ("extra_checks", "'check'", self.check),
            ("must_pass", "'check' or 'command'", tested),
            ("must_fail", "'check' or 'command'", tested),
            ("simulated", "'check' or 'command'", tested),
            ("measure", "'check' or 'command'", tested),
            ("good_enough", "'measure'", self.measure),
            ("forge", "'claim'", self.claim),
            ("missing_fact", "simulated = true", self.simulated),
            ("after_setup", "'command'", self.command),
            ("against_base", "'command'", self.command),
            ("edited", "'command'", self.command),
            ("disputable", "'against_base'", self.against_base),
            ("author", "'command'", self.command),
            ("new_tests", "'command'", self.command),
            ("same_as", "'call'", self.call),
            ("unpack", "'inputs'", self.inputs),
            ("header", "'inputs'", self.inputs),
            *((key, "'same_as'", self.same_as) for key in _OF_SAME_AS),
        ):
            if getattr(self, key) and not present:
                raise ValueError(f"{key!r} needs {needed}. Add that, or remove {key!r}.")
        if self.measure == "value" and not self.goal:
            raise ValueError('measure = "value" needs a goal. Add goal = "min" or goal = "max".')
        if self.goal and self.measure != "value" and (self.goal == "max" or not self.measure):
            raise ValueError("'goal' needs measure = \"value\". Add that, or remove 'goal'.")
        if self.measure and self.required and self.good_enough is None:
            raise ValueError("a required measure needs 'good_enough'. Add the level to be met.")
        return self


class CandidateTable(ProgramTable, Installs):
    id: Name
    patch: Text | None = None
    worktree: Text | None = None
    approach: Name | None = None
    summary: Annotated[str, Field(max_length=MAX_QUESTION)] = ""
    estimates: dict[str, Share] = {}
    simulated: StrictBool = False
    untried: Text | None = None

    @model_validator(mode="after")
    def _has_files_or_a_reason(self) -> Self:
        given = [key for key in ("patch", "worktree", "path", "git") if getattr(self, key)]
        if len(given) > 1 and given[0] != "path":
            raise ValueError(f"has both {given[0]!r} and {given[1]!r}. Keep one.")
        if self.untried and given:
            raise ValueError("'untried' is for a candidate with no files. Remove it.")
        if not (given or self.untried):
            raise ValueError(
                "the key 'path' is missing. Add it or 'git', or untried = \"why\" for an option "
                "that has no code."
            )
        return self


class DecisionFile(Frozen):
    question: Text
    interface: Text | None = None
    assumptions: tuple[Text, ...] = ()
    base: BaseTable | None = None
    rulings: Text | None = None
    sandbox: SandboxTable = SandboxTable()
    gate: GateSettings = GateSettings()
    criteria: tuple[CriterionTable, ...] = ()
    candidates: tuple[CandidateTable, ...] = Field((), max_length=MAX_CANDIDATES)

    @model_validator(mode="after")
    def _ids_agree(self) -> Self:
        refuse_too_many(sum(bool(table.weight) for table in self.criteria))
        # Ids become folder names, and some file systems ignore case.
        for where, tables in (("criteria", self.criteria), ("candidates", self.candidates)):
            spelling = {table.id.casefold(): table.id for table in tables}
            refuse_repeats(where, (spelling[table.id.casefold()] for table in tables))
        known = [criterion.id for criterion in self.criteria]
        measures = [one.id for one in self.criteria if one.measure]
        for one in self.criteria:
            if one.improves and one.improves not in measures:
                raise ValueError(
                    f"criteria[{one.id}].improves: {one.improves!r} is no criterion with a "
                    "'measure'. Name one."
                )
        for candidate in self.candidates:
            refuse_strangers(f"candidates[{candidate.id}].estimates", candidate.estimates, known)
        return self

    @model_validator(mode="after")
    def _has_the_base_that_it_needs(self) -> Self:
        if self.base:
            if any(candidate.id.casefold() == BASE for candidate in self.candidates):
                raise ValueError(f"candidates[{BASE}]: that id is the base's. Choose another.")
            return self
        tables: list[tuple[str, Frozen]] = [("sandbox", self.sandbox)]
        tables += [(f"criteria[{table.id}]", table) for table in self.criteria]
        tables += [(f"candidates[{table.id}]", table) for table in self.candidates]
        for where, table in tables:
            for key in _NEED_A_BASE:
                if getattr(table, key, None):
                    raise ValueError(
                        f'{where}: {key!r} needs a base. Add base = "REVISION" at the top.'
                    )
        return self

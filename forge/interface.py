"""The forge's first step: one interface for all, and what can be checked through it."""

import re
from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field

from forge.context import Context
from forge.criteria import Criterion, Kind, Machine
from forge.listings import listings
from forge.prompting import render
from forge.seams import Ask
from sandbox.jobs import Program

MAX_NAMED_OPTIONS = 12
# A bare name: no URL, path, version or pip option can hide in it.
_PACKAGE = re.compile(r"[A-Za-z0-9]([A-Za-z0-9._-]{0,98}[A-Za-z0-9])?")


class Option(BaseModel):
    name: str
    packages: list[str] = Field([], description="PyPI names without which it cannot be built.")


class Method(BaseModel):
    idea: str = Field(min_length=1, description="One or two sentences.")
    packages: list[str] = Field([], description="PyPI names without which it cannot be built.")


class Existing(BaseModel):
    what: str = Field(description="Which function or class it is, and its method.")
    files: list[str] = Field(min_length=1, description="Its path, and those of all that it needs.")


class Triage(BaseModel):
    criterion: str = Field(description="Its id.")
    kind: Kind
    reason: str
    missing_fact: str | None = None


class Blueprint(BaseModel):
    interface: str = Field(min_length=1)
    criteria: list[Triage]
    probes: list[str] = Field(min_length=5, max_length=10)
    named_options: list[Option] = Field([], max_length=MAX_NAMED_OPTIONS)
    existing: Existing | None = Field(None, description="Null if the asker gave no code.")
    textbook: str | None = None
    methods: list[Method] = Field([], max_length=12)
    packages: list[str] = Field([], max_length=12)
    imitation: str | None = None
    assumptions: list[str] = Field([], max_length=12)

    @property
    def wished_packages(self) -> list[str]:
        needs = [one.packages for one in self.named_options] + [m.packages for m in self.methods]
        return sorted({*self.packages}.union(*needs))


async def draw(
    ask: Ask,
    question: str,
    context: Context,
    interface: str | None,
    criteria: Sequence[Criterion],
    programs: Sequence[Program],
    machine: Machine,
    *,
    drafted_by: Mapping[str, Sequence[int]],
    methods: int,
) -> Blueprint:
    """`interface`, `programs` and any checks are the user's, and the blueprint must fit them.

    `drafted_by` has the electors behind each criterion, if these are only their drafts.
    `methods` is how many are wanted.
    """

    def verify(blueprint: Blueprint) -> str | None:
        if odd := [name for name in blueprint.wished_packages if not _PACKAGE.fullmatch(name)]:
            return f"Give bare PyPI names, with no version: {odd}"
        if blueprint.existing and (odd := sorted({*blueprint.existing.files} - {*context.files})):
            return f"`existing` may name only files that the asker gave, not {odd}"
        return None

    prompt = render(
        "forge",
        "blueprint",
        question=question,
        context=context,
        interface=interface,
        # One that runs a candidate's own tests bears that candidate's name.
        criteria=[one for one in criteria if not (one.check and one.check.author)],
        listings=listings(programs, context),
        changes=any(program.base and not program.module for program in programs),
        machine=machine,
        drafted_by=drafted_by,
        methods=methods,
    )
    return await ask(("blueprint",), prompt, Blueprint, verify)

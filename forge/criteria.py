"""Criteria and their checks. Records store these, so they only gain fields."""

import hashlib
import json
from typing import Literal

from forge.check_needs import crashes_candidate, imports_candidate
from forge.differences.observing import Observing
from forge.project import Project
from gate.frozen import Frozen
from sandbox.files import omitted
from sandbox.jobs import Command, Environment, Job, Limits, Measure, Program, Script

Kind = Literal["checkable", "estimate-only", "unverifiable"]
Goal = Literal["min", "max"]


class Check(Frozen):
    test: Script | Command
    extra: tuple[Script, ...] = ()
    """Further tests of the same claim. A cell passes only if it passes all."""
    must_pass: tuple[Program, ...] = ()
    must_fail: tuple[Program, ...] = ()
    measure: Measure | None = None
    goal: Goal = "min"
    good_enough: float | None = None
    simulated: bool = False
    missing_fact: str | None = None
    """What the user could supply to make a simulated check real."""
    forged: bool = False
    against_base: bool = omitted(False)
    """The command runs the base's tests, and only those that pass on the base count."""
    edited: dict[str, tuple[str, ...]] = omitted({})
    """By candidate, the base's tests that it edits or removes, as patterns of test names."""
    disputable: bool = omitted(False)
    """A task may ask for what the base's tests forbid, so a ruling can excuse a few failures."""
    author: str | None = omitted(None)
    """The command runs this candidate's own tests, which can show a difference but no loss."""
    new_tests: tuple[str, ...] = omitted(())
    """Patterns for the tests that `author` adds or edits. Empty means all that the command runs."""
    observing: Observing | None = omitted(None)
    """The command only reports the outcomes of these inputs, which scoring compares."""

    @property
    def tests(self) -> tuple[Script | Command, ...]:
        return (self.test, *self.extra)


class Criterion(Frozen):
    id: str
    claim: str
    weight: float = 1
    required: bool = False
    check: Check | None = None
    improves: str | None = omitted(None)
    """Of a comparison's `task`: to meet it is to beat the base on this measure, and act as it."""

    @property
    def kind(self) -> Kind:
        if self.check:
            return "checkable"
        return "estimate-only" if self.required or self.weight else "unverifiable"


class Admission(Frozen):
    admitted: bool
    reason: str
    weak: bool = False
    """No negative control was given, so a blank or a candidate stood in for one."""
    provisional: bool = False
    """The blank passed, so the admission stands only if some candidate fails."""
    mutants: int = 0
    killed: int = 0
    survivors: tuple[str, ...] = ()
    """The changes to the positive control that the check did not notice."""
    missed: tuple[str, ...] = omitted(())
    """Those of them that were shown to give wrong results where the claim applies."""
    seconds: int = omitted(0)
    """The whole seconds that the slowest positive control takes."""


class Machine(Frozen):
    """Where a program runs: what is installed, and the limits."""

    environment: Environment = Environment()
    limits: Limits = Limits()
    trusted: bool = omitted(False)
    """The candidates do not cheat, so one plain process is the judge."""
    setup: str | None = omitted(None)
    """A shell command that every program runs before its own setup."""
    project: Project | None = omitted(None)
    """The user's project, for the programs that import it. `environment` holds what it needs."""
    offered: tuple[str, ...] = omitted(())
    """Packages that the user allows, to be installed for the programs that import them."""

    def job(
        self, program: Program, test: Script | Command | None, measure: Measure | None = None
    ) -> Job:
        if self.project:
            program = self.project.under(program)
        if isinstance(test, Script) and not imports_candidate(test):
            program = program.model_copy(update={"module": None})
        if self.setup:
            both = f"({self.setup}\n) && ({program.setup}\n)" if program.setup else self.setup
            program = program.model_copy(update={"setup": both})
        return Job(
            program=program,
            test=test,
            environment=self.environment,
            limits=self.limits,
            measure=measure,
            one_process=self.trusted and isinstance(test, Script) and not crashes_candidate(test),
        )


def digest(program: Program) -> str:
    files = sorted((path, file.sha256, file.executable) for path, file in program.files.items())
    parts: list[object] = [files, program.module, program.setup]
    if program.base:
        parts += [program.base.sha256, sorted(program.removed)]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

"""What a decision's own projects need: the base's dependencies, and those that candidates add."""

import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from sandbox.jobs import Program
from tournament.common.user_files import Pathish
from tournament.decision.loading import load
from tournament.domain.base import Base
from tournament.domain.decision import Candidate, Decision, widen
from tournament.errors import InputError
from tournament.repositories.context import with_sandbox_project
from tournament.repositories.manifests import (
    added_dependencies,
    added_names,
    cargo_environment,
    read_project,
)

Consent = Callable[[Sequence[str]], bool]


def load_equipped(
    source: Pathish, trusted: bool, allowed: Sequence[str] = (), consent: Consent | None = None
) -> Decision:
    decision = equipped(load(source), allowed, consent)
    machine = decision.machine.model_copy(update={"trusted": trusted or decision.machine.trusted})
    return decision.model_copy(update={"machine": machine})


def equipped(
    decision: Decision, allowed: Sequence[str] = (), consent: Consent | None = None
) -> Decision:
    """`decision`, with what the manifests of its base, or of its Rust programs, ask for."""
    if decision.base:
        decision = _with_project(decision, decision.base)
        assert decision.base is not None
        return _with_additions(decision, decision.base, allowed, consent)
    return _with_crates(with_sandbox_project(decision))


def _with_project(decision: Decision, base: Base) -> Decision:
    own = decision.machine.environment
    project = read_project(
        Path(base.tree.path), python=own.python, install=base.install, version=base.version
    )
    steps = [step for step in (project.setup, base.setup) if step]
    setup = " && ".join(f"({step}\n)" for step in steps) if steps[1:] else "".join(steps) or None
    environment = project.environment.plus(own)
    machine = decision.machine.model_copy(update={"environment": environment, "setup": setup})
    notes = (*decision.notes, *project.notes)
    return decision.model_copy(update={"machine": machine, "notes": notes})


def _with_additions(
    decision: Decision, base: Base, allowed: Sequence[str], consent: Consent | None
) -> Decision:
    tree = Path(base.tree.path)
    programs = {
        one.id: one.program
        for one in decision.candidates
        if one.program and one.program.base and not one.reference
    }
    wishes, barred = {}, {}
    for name, program in programs.items():
        try:
            wishes[name] = added_names(tree, program.files)
        except InputError as refusal:
            barred[name] = str(refusal)
    granted = _names((*allowed, *base.allowed, *decision.machine.environment.packages))

    def lacking(one: Candidate) -> list[str]:
        given = granted | _names(one.own.packages)
        return [name for name in wishes.get(one.id, ()) if not _names([name, "any"]) & given]

    unasked = list(dict.fromkeys(name for one in decision.candidates for name in lacking(one)))
    if unasked and consent and consent(unasked):
        granted |= _names(unasked)
    candidates, used = [], list(base.allowed)
    for one in decision.candidates:
        if names := lacking(one):
            barred[one.id] = (
                f"It adds the dependency {', '.join(names)}, which was not installed. To allow "
                f"it: --allow-packages {','.join(names)}"
            )
        if one.id in barred:
            one = one.model_copy(update={"program": None, "untried": barred[one.id]})
        elif one.id in programs:
            added = added_dependencies(tree, programs[one.id].files)
            one = one.model_copy(update={"own": added.plus(one.own)})
            used += wishes[one.id]
        candidates.append(one)
    base = base.model_copy(update={"allowed": tuple(dict.fromkeys(used))})
    return decision.model_copy(update={"base": base, "candidates": tuple(candidates)})


def _with_crates(decision: Decision) -> Decision:
    machine = decision.machine
    if machine.environment.rust:
        for control in _controls(decision):
            machine = widen(machine, cargo_environment(control.files))
    candidates = [
        one.model_copy(update={"own": one.own.plus(cargo_environment(one.program.files))})
        if one.program and (one.own.rust or machine.environment.rust)
        else one
        for one in decision.candidates
    ]
    return decision.model_copy(update={"machine": machine, "candidates": tuple(candidates)})


def _controls(decision: Decision) -> list[Program]:
    checks = [one.check for one in decision.criteria if one.check]
    return [program for check in checks for program in (*check.must_pass, *check.must_fail)]


def _names(requirements: Iterable[str]) -> set[str]:
    firsts = (re.split(r"[^\w.-]", one.strip())[0] for one in requirements)
    return {re.sub(r"[-_.]+", "-", name).lower() for name in firsts}

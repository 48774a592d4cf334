"""Packages that a model names: only with the user's consent, only as wheels, and only if used."""

from collections.abc import Sequence
from functools import partial

from forge.criteria import Check, Criterion, Machine
from forge.interface import Blueprint
from forge.package_needs import Needs, canonical, needs_of, probe, read_probe
from forge.seams import Place, run_patiently
from gate.frozen import Frozen
from sandbox.jobs import Environment, EnvironmentRefused, Program
from tournament.common.journal import key_of
from tournament.domain.decision import Candidate, widen
from tournament.phases.run import Run


class Procured(Frozen):
    """A stage of its own, so that a resumed run does not ask or try again."""

    granted: tuple[str, ...]
    lacking: dict[str, str]
    offered: tuple[str, ...] = ()


async def procure(
    run: Run, machine: Machine, blueprint: Blueprint | None
) -> tuple[Machine, dict[str, str]]:
    """The machine with what is allowed, and for each other package, why not.

    Those of the question's own options are installed now, and the rest when they are imported.
    """
    if not blueprint:
        return machine, {}
    present = {canonical(name) for name in machine.environment.packages}
    wanted = [name for name in blueprint.wished_packages if canonical(name) not in present]
    if not wanted or not run.decision.needs_council:
        return machine, {}
    named = [name for one in blueprint.named_options for name in one.packages]
    # A program that imports the user's project may reach any package through it.
    now = wanted if machine.project or run.decision.base else named
    settle = partial(_settle, run, machine, wanted, now)
    procured = await run.stage("packages", Procured, settle)
    if {*wanted} - {*procured.granted, *procured.lacking, *procured.offered}:
        # A resumed run drew the interface again, and this one names other packages.
        procured = await run.stage(f"packages-{key_of(wanted)[:16]}", Procured, settle)
    machine = machine.model_copy(update={"offered": procured.offered})
    return _with(machine, procured.granted), procured.lacking


async def equip(run: Run, machine: Machine, checks: Sequence[Check]) -> tuple[Machine, list[str]]:
    """The machine with what `checks` and their controls import, and why any of that is missing."""
    procured = await _on_demand(run, machine, [], checks)
    return _with(machine, procured.granted), list(procured.lacking.values())


async def for_checks(run: Run, machine: Machine, criteria: Sequence[Criterion]) -> Machine:
    """The machine to freeze."""
    checks = [one.check for one in criteria if one.check and one.check.forged]
    return (await equip(run, machine, checks))[0]


async def equipped(run: Run, machine: Machine, candidate: Candidate) -> Candidate:
    """With the packages that it imports. It was promised them, so without one it is untried."""
    if not candidate.program:
        return candidate
    procured = await _on_demand(run, candidate.machine(machine), [candidate.program], [])
    if procured.lacking:
        why = " ".join(procured.lacking.values())
        return candidate.model_copy(update={"program": None, "untried": why})
    return candidate.model_copy(update={"own": candidate.own.plus(_wheels(procured.granted))})


async def _settle(run: Run, machine: Machine, wanted: list[str], now: Sequence[str]) -> Procured:
    allowed = {canonical(name) for name in run.options.allow_packages}
    unasked = [name for name in wanted if not {"any", canonical(name)} & allowed]
    consent = run.runtime.consent
    refused = [] if unasked and consent and consent(unasked) else unasked
    flag = f"--allow-packages {','.join(refused)}"
    lacking = {
        name: f"The package {name} was not installed. To allow it: {flag}" for name in refused
    }
    agreed = [name for name in wanted if name not in refused]
    installed = await _install(run, machine, [name for name in agreed if name in now])
    return Procured(
        granted=installed.granted,
        lacking=lacking | installed.lacking,
        offered=tuple(name for name in agreed if name not in now),
    )


async def _on_demand(
    run: Run, machine: Machine, programs: Sequence[Program], checks: Sequence[Check]
) -> Procured:
    needs = needs_of(programs, checks, offered) if (offered := _still_offered(machine)) else None
    if not needs or not (needs.modules or needs.packages):
        return Procured(granted=(), lacking={})
    name = f"packages-{key_of(machine.environment.packages, needs.modules, needs.packages)[:16]}"
    if not run.record.has(name):
        procured = await _meet(run, machine, needs, name)
        # Another program with the same needs may have finished meanwhile.
        if not run.record.has(name):
            run.record.commit(name, procured)
    return run.record.stage(name, Procured)


async def _meet(run: Run, machine: Machine, needs: Needs, place: str) -> Procured:
    """Where there is doubt a package is installed: to leave one out could cost a candidate."""
    guessed = await _install(run, machine, needs.packages)
    machine = _with(machine, guessed.granted)
    absent, optional = await _probe(run, machine, needs, (place, "guessed"))
    unexplained = absent - set(map(canonical, guessed.lacking))
    rest = (name for name in _still_offered(machine) if name not in guessed.lacking)
    more = [name for name in rest if unexplained or canonical(name) in optional]
    added = await _install(run, machine, more)
    lacking = guessed.lacking | added.lacking
    if lacking and absent and added.granted:
        absent, _ = await _probe(run, _with(machine, added.granted), needs, (place, "added"))
    # A package that failed to install matters only if a module is still missing.
    return Procured(granted=guessed.granted + added.granted, lacking=lacking if absent else {})


async def _probe(
    run: Run, machine: Machine, needs: Needs, place: Place
) -> tuple[set[str], set[str]]:
    job = machine.job(Program(files={}), probe(machine.environment.packages, needs.modules))
    return read_probe((await run_patiently(run.runner, place, job)).report)


async def _install(run: Run, machine: Machine, names: Sequence[str]) -> Procured:
    if not names or not await _refusal(run, _with(machine, names)):
        return Procured(granted=tuple(names), lacking={})
    granted: list[str] = []
    lacking = {}
    for name in names:
        if why := await _refusal(run, _with(machine, [*granted, name])):
            lacking[name] = f"The package {name} could not be installed as a wheel: {why}"
        else:
            granted.append(name)
    return Procured(granted=tuple(granted), lacking=lacking)


async def _refusal(run: Run, machine: Machine) -> str | None:
    try:
        await run.runner.prepare(machine.environment)
    except EnvironmentRefused as refusal:
        return str(refusal)
    return None


def _still_offered(machine: Machine) -> list[str]:
    return [name for name in machine.offered if name not in machine.environment.packages]


def _wheels(packages: Sequence[str]) -> Environment:
    return Environment(packages=tuple(packages), wheels_only=bool(packages))


def _with(machine: Machine, packages: Sequence[str]) -> Machine:
    return widen(machine, _wheels(packages))

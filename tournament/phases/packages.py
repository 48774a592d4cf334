"""Packages that a model names: installed only with the user's consent, and only as wheels."""

import re
from collections.abc import Sequence

from forge.criteria import Machine
from gate.frozen import Frozen
from sandbox.jobs import Environment, EnvironmentRefused
from tournament.domain.decision import widen
from tournament.phases.run import Run


class Procured(Frozen):
    """A stage of its own, so that a resumed run does not ask again."""

    granted: tuple[str, ...]
    lacking: dict[str, str]


async def procure(
    run: Run, machine: Machine, wishes: Sequence[str]
) -> tuple[Machine, dict[str, str]]:
    """The machine with what could be had, and for each other package, why not."""
    present = {_canonical(name) for name in machine.environment.packages}
    wanted = [name for name in wishes if _canonical(name) not in present]
    if not wanted or not run.decision.needs_council:
        return machine, {}
    procured = await run.stage("packages", Procured, lambda: _settle(run, machine, wanted))
    return _with(machine, procured.granted), procured.lacking


async def _settle(run: Run, machine: Machine, wanted: list[str]) -> Procured:
    allowed = {_canonical(name) for name in run.options.allow_packages}
    unasked = [name for name in wanted if not {"any", _canonical(name)} & allowed]
    consent = run.runtime.consent
    refused = [] if unasked and consent and consent(unasked) else unasked
    flag = f"--allow-packages {','.join(refused)}"
    lacking = {
        name: f"The package {name} was not installed. To allow it: {flag}" for name in refused
    }
    granted = [name for name in wanted if name not in refused]
    if await _refusal(run, _with(machine, granted)):
        asked, granted = granted, []
        for name in asked:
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


def _with(machine: Machine, packages: Sequence[str]) -> Machine:
    return widen(machine, Environment(packages=tuple(packages), wheels_only=bool(packages)))


def _canonical(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()

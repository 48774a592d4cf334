"""The user's existing code: the project that it runs in, and the adapter in front of it."""

import re
from pathlib import PurePosixPath

from forge.context import Context
from forge.criteria import Machine
from forge.drafts import MODULE
from forge.project import Project
from forge.results import explain
from forge.seams import Place, run_patiently, together
from gate.frozen import Frozen
from sandbox.jobs import EnvironmentRefused, Outcome, Program, Script
from tournament.domain.constitution import Commission, Constitution
from tournament.domain.decision import EXISTING as EXISTING
from tournament.domain.decision import Candidate, widen
from tournament.phases.run import Run

_FRAME = re.compile(r"^  in (.+?):\d+: ", re.MULTILINE)
# A module that the sandbox lacks, or a file of the project that was left out.
_NOT_THERE = re.compile(
    r"ImportError|ModuleNotFoundError|PackageNotFoundError|FileNotFoundError: .*'/candidate/"
)
_SLIP = re.compile(r"NameError|UnboundLocalError|AttributeError: module 'solution'")
_MISFIT = re.compile(r"(TypeError|AttributeError|KeyError|IndexError)\b")


class Built(Frozen):
    """A stage of its own, so that a resumed run goes on in the same way."""

    fault: str | None = None


async def with_project(run: Run, machine: Machine) -> tuple[Machine, list[str]]:
    """The machine with the context's project if that builds, and otherwise a note of why not."""
    if not (project := run.decision.context.project):
        return machine, []
    equipped = widen(machine, project.environment).model_copy(update={"project": project})
    built = await run.stage("project", Built, lambda: _build(run, equipped, project))
    if built.fault:
        return machine, [f"Your code runs without the project around it. {built.fault}"]
    return equipped, []


async def _build(run: Run, machine: Machine, project: Project) -> Built:
    try:
        await run.runner.prepare(machine.environment)
    except EnvironmentRefused as refusal:
        return Built(fault=f"Its dependencies could not be installed: {refusal}")
    job = machine.job(Program(files={}, base=project.tree, setup=project.setup), None)
    outcome = await run_patiently(run.runner, ("project",), job)
    return Built(
        fault=None if outcome.kind == "passed" else f"It did not build. {explain(outcome)}"
    )


def places(order: Commission, machine: Machine) -> dict[str, str]:
    """Those of the existing code's files that lie in the project, with their paths there."""
    known = machine.project.places if machine.project else {}
    return {name: known[name] for name in order.existing if name in known}


def behind(adapter: Candidate, order: Commission, context: Context, machine: Machine) -> Candidate:
    """The user's code behind `adapter`, laid so that no model can alter it."""
    assert adapter.program is not None
    inside = places(order, machine)
    theirs = {path: context.files[path] for path in order.existing if path not in inside}
    taken = {one for path in theirs for one in (PurePosixPath(path), *PurePosixPath(path).parents)}
    ours = {
        path: file
        for path, file in adapter.program.files.items()
        if PurePosixPath(path) not in taken and not any(path.startswith(f"{t}/") for t in theirs)
        if path == MODULE or not inside
    }
    program = adapter.program.model_copy(update={"files": ours | theirs})
    invalid = None
    if inside and machine.project:
        program = program.model_copy(update={"setup": None})
        if not machine.project.is_used_by(program):
            invalid = f"The adapter, {MODULE}, does not import the project."
    summary = f"Your code, behind a model-written adapter. {order.subject}"
    update = {"id": EXISTING, "program": program, "summary": summary, "invalid": invalid}
    return adapter.model_copy(update=update)


async def adapter_fault(
    run: Run, constitution: Constitution, place: Place, program: Program, order: Commission
) -> str | None:
    """Why the checks' failures would say nothing of the user's code, as far as that can be told.

    It names the exception and its place but not the check, since the adapter's writer reads it.
    """
    checks = {one.id: one.check for one in constitution.criteria if one.check}
    outcomes = await together(
        run.runner.run(
            ("adapter", *place, name), constitution.machine.job(program, one.test, one.measure)
        )
        for name, one in checks.items()
        if isinstance(one.test, Script)
    )
    raised = [one for one in outcomes if one.cause == "exception"]
    adapter = program.files.keys() - {*order.existing}
    outside = [one for one in raised if {*_FRAME.findall(one.detail)} <= adapter]
    faults = [one for one in raised if _NOT_THERE.match(one.detail)]
    faults += [one for one in outside if _SLIP.match(one.detail)]
    # The user's code may raise anything through the adapter, but then a frame of it shows.
    if len(outside) == len(outcomes):
        faults += [o for o in outside if _MISFIT.match(o.detail) or _FRAME.search(o.detail)]
    return _exception(faults[0]) if faults else None


def _exception(outcome: Outcome) -> str:
    first, *rest = outcome.detail.splitlines()
    return "\n".join([first, *filter(_FRAME.match, rest)])

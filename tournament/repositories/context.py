"""`--context` in a decision: what models are shown, and the project that candidates can import."""

from collections.abc import Sequence
from pathlib import Path

from forge.project import Project
from tournament.common.user_files import Pathish
from tournament.decision.context import gather
from tournament.decision.project import around
from tournament.domain.decision import Decision, widen
from tournament.errors import InputError
from tournament.repositories.manifests import read_project
from tournament.repositories.manifests.python import has_manifest
from tournament.repositories.manifests.sources import Sources


def with_context(decision: Decision, paths: Sequence[Pathish]) -> Decision:
    claims = (one.claim for one in decision.criteria)
    context, sources = gather(
        paths, "\n".join([decision.question, decision.interface or "", *claims])
    )
    project, notes = None, list[str]()
    # In these the user has settled what the candidates run in.
    if not (decision.base or decision.machine.project or decision.frozen_probes is not None):
        project, notes = around(context, sources)
    if project:
        try:
            project, said = _with_manifests(project, decision.machine.environment.python)
        except InputError as error:
            project, said = None, [f"Your code runs without the project around it. {error}"]
        notes += said
    context = context.model_copy(update={"project": project})
    return decision.model_copy(update={"context": context, "notes": (*decision.notes, *notes)})


def with_sandbox_project(decision: Decision) -> Decision:
    """`decision`, with what the manifests of its `[sandbox] project` ask for."""
    if not (bare := decision.machine.project):
        return decision
    project, notes = _with_manifests(bare, decision.machine.environment.python)
    machine = widen(decision.machine, project.environment).model_copy(update={"project": project})
    return decision.model_copy(update={"machine": machine, "notes": (*decision.notes, *notes)})


def _with_manifests(project: Project, python: str | None) -> tuple[Project, list[str]]:
    tree = Path(project.tree.path)
    if not has_manifest(Sources(tree)):
        return project, []
    read = read_project(tree, python=python, version=project.version)
    update = {"environment": read.environment, "setup": read.setup}
    return project.model_copy(update=update), list(read.notes)

"""Has a model write a challenger as a change to a project."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from forge.prompting import render
from forge.seams import Ask, NoAnswer, Place
from sandbox.jobs import File
from tournament.common.names import slug
from tournament.decision.git.changes import Changes
from tournament.decision.places import repository_of
from tournament.decision.variants import Variants
from tournament.domain.decision import Candidate
from tournament.evidence.speed_task import speed_task
from tournament.phases.challenging.briefing import Assignment, Briefing
from tournament.phases.challenging.edits import BadEdit, Edit, edited
from tournament.phases.run import Run
from tournament.repositories.own_code import OwnCode, tested_files
from tournament.repositories.suites.tree import Tree
from tournament.votes.validation.model_reader import fence

_PROFILED = re.compile(r"(\S+):\d+ (\w+)$", re.MULTILINE)


class Patch(BaseModel):
    name: str = Field(description="The change in two or three words, in kebab-case.")
    summary: str = Field(description="One to three plain sentences on what it does.")
    edits: list[Edit] = Field(min_length=1, max_length=40)


async def write_patch(
    run: Run,
    briefing: Briefing,
    assignment: Assignment,
    ask: Ask,
    place: Place,
    values: dict[str, Any],
) -> Candidate | NoAnswer:
    """`values` are those of `_challenge.txt`. Edits that cannot be made get one repair."""
    base, start = run.decision.base, _starting_point(briefing, assignment)
    assert base is not None and start.program is not None
    tree = Tree.of(Path(base.tree.path)).changed_by(start.program)
    code = OwnCode(tree, briefing.evidence.lineup.criteria, tested_files(run.decision))
    excerpts = code.excerpts(_focus(values["task"], briefing, values["code"]))
    tag = fence([values["tag"], *excerpts, *(one.text for one in excerpts.values())])
    values = values | {"start": start, "excerpts": excerpts, "tag": tag, "tested": code.tested}

    def verify(patch: Patch) -> str | None:
        try:
            edited(code, patch.edits)
        except BadEdit as fault:
            return str(fault)
        return None

    try:
        patch = await ask(place, render("tournament", "patch", **values), Patch, verify)
    except NoAnswer as loss:
        return loss
    made = _changed(run, start, slug(patch.name, "challenger"), edited(code, patch.edits))
    return made.model_copy(update={"origin": "council", "summary": patch.summary})


def _starting_point(briefing: Briefing, assignment: Assignment) -> Candidate:
    """Another method starts from the base, unless the leader does something that must be kept."""
    evidence = briefing.evidence
    base = evidence.lineup.runnable[evidence.field.reference or ""]
    leader = [] if speed_task(briefing.criteria) else briefing.leaders[:1]
    chosen = assignment.parent or next(iter(leader), base)
    return chosen if chosen.patch else base


def _focus(task: str, briefing: Briefing, shown: dict[str, str]) -> str:
    """Words that name the code to show: the task, what the profile lists, what others changed."""
    names = [word for table in briefing.profiles.values() for word in _PROFILED.findall(table)]
    words = [word for path, function in names for word in (Path(path).name, function)]
    for name in shown:
        diff = briefing.evidence.lineup.runnable[name].diff
        words += [Path(path).name for path in re.findall(r"^\+\+\+ b/(.+)", diff, re.MULTILINE)]
        words += re.findall(r"^(?:@@.*@@|[-+ ])\s*(?:async )?def (\w+)", diff, re.MULTILINE)
    return "\n".join([task, *map("`{}`".format, dict.fromkeys(words))])


def _changed(run: Run, start: Candidate, name: str, files: dict[str, File]) -> Candidate:
    """Git makes the diff, which is from the base, and so holds `start`'s own change too."""
    base = run.decision.base
    assert base is not None and start.program is not None
    placed = {Path(base.folder, path).as_posix(): file for path, file in files.items()}
    with repository_of(base, run.record.folder).scratch() as scratch:
        changes = Changes(scratch, base.commit)
        change = changes.of_files(start.patch.data if start.patch else b"", placed)
        made = Variants(changes, base.folder, start.program.module).candidate(name, change)
    program = made.program and made.program.model_copy(update={"setup": start.program.setup})
    return made.model_copy(update={"program": program, "own": start.own})

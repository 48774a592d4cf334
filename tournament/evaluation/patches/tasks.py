"""A file of tasks, each a report with labelled patches, and the choice of some of them."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StrictBool

from gate.frozen import Frozen
from tournament.common.user_files import (
    decode,
    did_you_mean,
    encodable,
    parse_json,
    read_bytes,
    validate,
)
from tournament.errors import InputError

_LARGEST_FILE = 2**30
# An id becomes the name of a file or folder.
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=100)]
Text = Annotated[str, Field(min_length=1)]


class Problem(Frozen):
    """All that an arm is given. It has no field for a label, or for who wrote a patch."""

    id: str
    repo: str
    base_commit: str
    report: str
    patches: dict[str, str]
    python: str | None
    test: str | None
    install: str | None
    packages: tuple[str, ...]


class LabelledPatch(BaseModel):
    id: Id
    patch: str
    resolved: StrictBool


class PatchTask(BaseModel):
    """One line of the file. Other keys are ignored."""

    instance_id: Id
    repo: Text
    base_commit: Text
    problem_statement: Text
    candidates: list[LabelledPatch] = Field(min_length=1)
    python: str | None = None
    test: str | None = None
    install: str | None = None
    packages: tuple[str, ...] = ()

    def labelled(self, resolved: bool) -> list[str]:
        return [one.id for one in self.candidates if one.resolved == resolved]

    def without_labels(self) -> Problem:
        return Problem(
            id=self.instance_id,
            report=encodable(self.problem_statement),
            patches={one.id: encodable(one.patch) for one in self.candidates},
            **self.model_dump(exclude={"instance_id", "problem_statement", "candidates"}),
        )


def read_tasks(path: Path) -> dict[str, PatchTask]:
    tasks: dict[str, PatchTask] = {}
    for number, line in enumerate(decode(read_bytes(path, _LARGEST_FILE), path).split("\n"), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        task = validate(PatchTask, parse_json(line, where), where)
        if task.instance_id in tasks:
            raise InputError(f"{where}: {task.instance_id} is there twice. Remove one.")
        ids = {one.id.casefold() for one in task.candidates} - {"base"}
        if len(ids) < len(task.candidates):
            raise InputError(f"{where}: give each candidate an id of its own, other than 'base'.")
        tasks[task.instance_id] = task
    if not tasks:
        raise InputError(f"{path} holds no task. Give a file with one JSON object on each line.")
    return tasks


def choose_tasks(
    tasks: dict[str, PatchTask],
    ids: Sequence[str],
    count: int | None,
    unsolved: int | None,
    seed: int | None,
) -> list[PatchTask]:
    """Those with `ids`, or all; of which `count` are drawn, `unsolved` having no right patch."""
    names = [name for name in ids if name != "all"]
    for name in (name for name in names if name not in tasks):
        raise InputError(f"--tasks: the file has no task {name!r}.{did_you_mean(name, tasks)}")
    chosen = [tasks[name] for name in dict.fromkeys(names or tasks)]
    if count is None:
        if unsolved is not None or seed is not None:
            raise InputError("--seed and --unsolved have no meaning without --count. Add that.")
        return chosen
    if count < 1 or not 0 <= (unsolved or 0) <= count:
        raise InputError("Give a --count of 1 or more, and an --unsolved from 0 to that count.")
    # By a hash, so that a seed gives the same tasks in any order of the file, on any Python.
    chosen.sort(key=lambda one: hashlib.sha256(f"{seed or 0}/{one.instance_id}".encode()).digest())
    if unsolved is None:
        return _first(count, chosen, "tasks")
    solved = [one for one in chosen if one.labelled(True)]
    others = [one for one in chosen if not one.labelled(True)]
    return [
        *_first(count - unsolved, solved, "tasks with a right patch"),
        *_first(unsolved, others, "tasks with no right patch"),
    ]


def _first(count: int, tasks: list[PatchTask], what: str) -> list[PatchTask]:
    if count > len(tasks):
        raise InputError(f"{count} {what} are wanted, and there are {len(tasks)}. Ask for fewer.")
    return tasks[:count]

"""`apply`: a record's candidate, put in the working tree. A conflict changes nothing."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from gate.frozen import Frozen
from sandbox.jobs import File, Program
from tournament.decision.git.changes import diff, merged
from tournament.decision.git.patches import DoesNotApply, patched
from tournament.decision.git.repository import Repository, complaint, require_repository
from tournament.decision.git.trees import some
from tournament.decision.git.worktrees import snapshot
from tournament.domain.base import Base
from tournament.errors import InputError
from tournament.repositories.splicing import DoesNotFit, spliced
from tournament.repositories.writing import write_all


class Applied(Frozen):
    candidate: str
    folder: Path
    files: list[str]
    """Those written or removed, relative to `folder`. None if it was all there already."""
    notes: list[str] = []


def apply_patch(name: str, patch: File, base: Base, folder: Path) -> Applied:
    """Merges it with what was committed or edited since the base. The index is left alone."""
    repository = require_repository(folder, "Run apply in the project's checkout, or give --to.")
    with repository.scratch() as scratch:
        try:
            data, files = _from_here(scratch, patch.data, base.commit)
        except DoesNotApply as failure:
            raise _conflict(name, str(failure)) from None
    # Git applies all of a patch or none of it.
    if data and (done := repository.run("apply", "--whitespace=nowarn", stdin=data)).returncode:
        raise _conflict(name, f"{complaint(done)}.")
    return Applied(candidate=name, folder=repository.root, files=files)


def _from_here(scratch: Repository, patch: bytes, base: str) -> tuple[bytes, list[str]]:
    """The patch from the working tree as it is, and the files that it touches."""
    here = snapshot(scratch, scratch.root, scratch.commit("HEAD"))
    if scratch.find(base):
        there = merged(scratch, base, here, patched(scratch, base, patch, "The patch"))
    else:
        there = patched(scratch, here, patch, "The patch")
    return diff(scratch, here, there), scratch.names("diff-tree", "-r", "--name-only", here, there)


def _conflict(name: str, why: str) -> InputError:
    return InputError(
        f"{name} does not fit the working tree, so nothing was changed. {why} Put your own changes "
        "aside, or merge by hand from the record's patches folder."
    )


def apply_files(name: str, program: Program, known: Collection[bytes], to: Path) -> Applied:
    """A file is replaced only if its present content is in `known`, so that nothing is lost."""
    files, folder = dict(program.files), to
    if not to.is_dir() and to.suffix:
        if not (main := program.module or (len(files) == 1 and next(iter(files)))):
            raise InputError(f"{name} has several files and no module. Give --to a folder.")
        folder = to.parent
        files[to.name] = files.pop(main)
    present = {
        path: (folder / path).read_bytes() if (folder / path).is_file() else None
        for path in files
        if os.path.lexists(folder / path)
    }
    files = {path: file for path, file in files.items() if present.get(path) != file.data}
    if clashes := [path for path in files if path in present and present[path] not in known]:
        raise InputError(
            f"{name} would replace {some(clashes)}, of which the record has no copy, so nothing "
            "was changed. Move that aside, or name another place with --to."
        )
    write_all(folder, files)
    return Applied(candidate=name, folder=folder.resolve(), files=sorted(files))


def apply_in_place(name: str, program: Program, theirs: Mapping[str, File], to: Path) -> Applied:
    """`theirs` is the user's existing code, as the record has it."""
    try:
        path, file = spliced(program, theirs)
    except DoesNotFit as why:
        raise InputError(
            f"{name} cannot take the place of your code, since {why}. Nothing was changed. "
            "Without --in-place it is written as files of its own, for you to call."
        ) from None
    present = (to / path).read_bytes() if (to / path).is_file() else None
    if present == file.data:
        return Applied(candidate=name, folder=to.resolve(), files=[])
    if present != theirs[path].data:
        state = "is not there" if present is None else "has changed since the decision"
        raise InputError(
            f"{to / path} {state}, so nothing was changed. Run this where you ran decide, on the "
            "file as it was then."
        )
    write_all(to, {path: file})
    note = "It was checked on its own, and not in that file. To test it there: tournament compare ."
    return Applied(candidate=name, folder=to.resolve(), files=[path], notes=[note])

"""`apply`: a record's candidate, put in the working tree. A conflict changes nothing."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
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


def apply_patch(name: str, patches: Mapping[str, File], base: Base, folder: Path) -> Applied:
    """Merges it with what was committed or edited since the base. The index is left alone.

    `patches` has its own, and those that it may replace if they were applied before.
    """
    repository = require_repository(folder, "Run apply in the project's checkout, or give --to.")
    with repository.scratch() as scratch:
        try:
            here = snapshot(scratch, scratch.root, scratch.commit("HEAD"))
            there, notes = _with_patch(scratch, here, name, patches, base.commit)
        except DoesNotApply as failure:
            raise _conflict(name, str(failure)) from None
        data = diff(scratch, here, there)
        files = scratch.names("diff-tree", "-r", "--name-only", here, there)
    # Git applies all of a patch or none of it.
    if data and (done := repository.run("apply", "--whitespace=nowarn", stdin=data)).returncode:
        raise _conflict(name, f"{complaint(done)}.")
    return Applied(candidate=name, folder=repository.root, files=files, notes=notes)


def _with_patch(
    scratch: Repository, here: str, name: str, patches: Mapping[str, File], base: str
) -> tuple[str, list[str]]:
    """The tree that the working tree is to become, and notes."""
    if not scratch.find(base):
        return patched(scratch, here, patches[name].data, "The patch"), []
    wanted = patched(scratch, base, patches[name].data, "The patch")
    try:
        return merged(scratch, base, here, wanted), []
    except DoesNotApply:
        for other in reversed([*patches]):
            with suppress(DoesNotApply):
                theirs = patched(scratch, base, patches[other].data, "The patch")
                if not diff(scratch, here, merged(scratch, base, here, theirs)):
                    ancestor = scratch.line("commit-tree", "--no-gpg-sign", "-m", ".", theirs)
                    note = f"It replaces {other}, which was in the working tree."
                    return merged(scratch, ancestor, here, wanted), [note]
        raise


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

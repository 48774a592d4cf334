"""Revisions, folders and patches, each as its difference from one base."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from sandbox.files import HostPath
from sandbox.jobs import File, Program
from tournament.decision.git.bases import check_out
from tournament.decision.git.patches import DoesNotApply, patched, read_patch
from tournament.decision.git.repository import UNSHALLOW, Repository, complaint
from tournament.decision.git.trees import LINK, Tree, some
from tournament.decision.git.worktrees import checkout_at, snapshot
from tournament.decision.limits import Allowance
from tournament.errors import InputError

UNCHANGED = "It changes nothing: its files are the base's."


@dataclass(frozen=True)
class Change:
    patch: bytes
    """From the base, as `git apply` reads it."""
    tree: str | None = None
    invalid: str | None = None
    """Why it has no tree."""


class Changes:
    """Reads candidates against the commit `base`. `scratch` is from `Repository.scratch`."""

    def __init__(self, scratch: Repository, base: str) -> None:
        self.scratch, self.base = scratch, base
        self.notes: list[str] = []
        self._checkouts: dict[str, HostPath] = {}

    def of_revision(self, name: str, commit: str) -> Change:
        return self._forked(name, commit, commit)

    def of_folder(self, name: str, folder: Path, skip: Collection[Path] = ()) -> Change:
        own = checkout_at(folder)
        tree = snapshot(self.scratch, folder, self.base, skip)
        return self._forked(name, (own and own.find("HEAD")) or self.base, tree)

    def of_patch(self, path: Path, folder: str = "") -> Change:
        patch = read_patch(path)
        try:
            return self._to(patched(self.scratch, self.base, patch, path, folder))
        except DoesNotApply as failure:
            return Change(patch, invalid=str(failure))

    def of_files(self, patch: bytes, files: Mapping[str, File]) -> Change:
        """The base with `patch` applied, and then these files written."""
        scratch = self.scratch
        scratch.read("read-tree", patched(scratch, self.base, patch, "The patch"))
        for path, file in files.items():
            blob = scratch.read("hash-object", "-w", "--stdin", "--path", path, stdin=file.data)
            entry = f"100{755 if file.executable else 644},{blob.decode().strip()},{path}"
            if (done := scratch.run("update-index", "--add", "--cacheinfo", entry)).returncode:
                return Change(patch, invalid=f"{path} cannot be changed: {complaint(done)}.")
        return self._to(scratch.line("write-tree"))

    def paths(self, change: Change) -> list[str]:
        tree = change.tree or self.base
        return self.scratch.names("diff-tree", "-r", "--name-only", self.base, tree)

    def base_program(self, folder: str = "", module: str | None = None) -> Program:
        if folder not in self._checkouts:
            self._checkouts[folder] = check_out(self._base_tree, folder)
            self.notes += self._base_tree.notes()
        return Program(files={}, base=self._checkouts[folder], module=module)

    def program(
        self, name: str, change: Change, folder: str = "", module: str | None = None
    ) -> Program:
        """`folder` is the project's place in the repository, or empty for all of it."""
        assert change.tree is not None
        before, after = self._base_tree.entries, Tree(self.scratch, change.tree)
        changed = [one for one in after.under(folder) if after.entries[one] != before.get(one)]
        files = after.files(changed, Allowance(name, "Have git ignore what is not source."))
        removed = [
            one
            for one in self._base_tree.under(folder)
            if after.entries.get(one) != before[one]
            and (one not in files or before[one].mode == LINK)
        ]
        self.notes += [f"{name}: {note}" for note in after.notes()]
        prefix = f"{folder}/" if folder else ""
        if outside := [one for one in self.paths(change) if not one.startswith(prefix)]:
            self.notes.append(f"{name} also changes {some(outside)}, but only {prefix} is run.")
        return self.base_program(folder, module).model_copy(
            update={
                "files": {one.removeprefix(prefix): file for one, file in files.items()},
                "removed": tuple(one.removeprefix(prefix) for one in removed),
            }
        )

    @cached_property
    def _base_tree(self) -> Tree:
        return Tree(self.scratch, self.base)

    def _forked(self, name: str, commit: str, tree: str) -> Change:
        """What merging it would give, so that it does not seem to undo the base's later work."""
        fork = self.scratch.ask("merge-base", self.base, commit)
        if fork is None and self.scratch.is_shallow:
            raise InputError(
                f"This shallow clone does not show where {name} left the base. {UNSHALLOW}"
            )
        # An older revision has no work of its own to merge, and is meant as it is.
        if fork in (None, self.base, tree):
            return self._to(tree)
        assert fork is not None
        try:
            change = self._to(merged(self.scratch, fork, self.base, tree))
        except DoesNotApply as failure:
            invalid = f"It does not merge into the base. {failure}"
            return Change(diff(self.scratch, fork, tree), invalid=invalid)
        self.notes.append(f"{name} is behind the base, so it runs as merged into it.")
        return change

    def _to(self, tree: str) -> Change:
        patch = diff(self.scratch, self.base, tree)
        return Change(patch, tree) if patch else Change(patch, invalid=UNCHANGED)


def diff(repository: Repository, old: str, new: str) -> bytes:
    return repository.read("diff-tree", "-p", "-M", "--binary", "--full-index", old, new)


def merged(scratch: Repository, ancestor: str, ours: str, theirs: str) -> str:
    """The tree that has both sides' changes to the commit `ancestor`."""
    sides = [
        scratch.line("commit-tree", "--no-gpg-sign", "-p", ancestor, "-m", ".", f"{one}^{{tree}}")
        for one in (ours, theirs)
    ]
    done = scratch.run("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides)
    if done.returncode > 1:  # Git has this command from 2.38.
        return patched(scratch, sides[0], diff(scratch, ancestor, theirs), "It")
    tree, *conflicts = os.fsdecode(done.stdout).rstrip("\0").split("\0")
    if done.returncode:
        raise DoesNotApply(f"The changes conflict in {some(set(conflicts))}.")
    return tree

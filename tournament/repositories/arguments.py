"""What the words after `compare` name, and the base that they share."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tournament.common.names import fresh
from tournament.common.user_files import Pathish, did_you_mean, missing
from tournament.decision.git.repository import UNSHALLOW, Repository
from tournament.decision.git.worktrees import checkout_at, snapshot
from tournament.domain.base import BASE
from tournament.errors import InputError

_TRUNKS = ("origin/HEAD", "main", "master", "origin/main", "origin/master")
_SHALLOW = f"This shallow clone does not hold the candidates' merge base. {UNSHALLOW}"


@dataclass(frozen=True)
class Named:
    """A revision, unless it has a folder or a patch."""

    id: str
    commit: str | None = None
    """A folder has the one that is checked out in it, if any."""
    folder: Path | None = None
    patch: Path | None = None


def identify(repository: Repository, words: Sequence[Pathish]) -> list[Named]:
    found = [_identify(repository, word) for word in words]
    for word, one in zip(words, found, strict=True):
        if found.count(one) > 1:
            raise InputError(f"{os.fspath(word)} is named twice. Name it once.")
    # Agents tend to save their patches under one name, each in a folder of its own.
    counts, taken = Counter(one.id.casefold() for one in found), {BASE}
    for number, one in enumerate(found):
        path, name = one.patch or one.folder, one.id
        if path and counts[name.casefold()] > 1:
            alike = sum(path.name == (o.patch or o.folder or Path(o.id)).name for o in found)
            name = f"{path.parent.name}/{name}" if alike > 1 else path.name
        name = "".join(c if c.isprintable() else "?" for c in name)[:150]
        name += fresh(name.casefold(), taken).removeprefix(name.casefold())
        taken.add(name.casefold())
        found[number] = replace(one, id=name)
    return found


def _identify(repository: Repository, word: Pathish) -> Named:
    text = os.fspath(word)
    path = Path(os.path.abspath(os.path.expanduser(text)))
    # A branch may share its name with one of the project's own folders.
    may_be_revision = isinstance(word, str) and not os.path.exists(path / ".git")
    if may_be_revision and (commit := repository.find(text)):
        return Named(text, commit)
    if text and os.path.isdir(path):
        own = checkout_at(path)
        if not own and not _resembles(repository, path):
            raise InputError(
                f"{text} is neither a worktree nor a copy of this project. If it holds patches, "
                "name each of them."
            )
        folder = own.root if own else path.resolve()
        return Named(folder.name, own.find("HEAD") if own else None, folder=folder)
    if text and os.path.exists(path):
        return Named(path.stem, patch=path.parent.resolve() / path.name)
    if not may_be_revision or text.startswith(("./", "../", "/", "~")) or _is_patch_name(path):
        raise InputError(missing(Path(text)))
    branches = repository.line("for-each-ref", "--format=%(refname:short)").splitlines()
    if not repository.is_shallow and (hint := did_you_mean(text, branches)):
        raise InputError(f"git knows no revision {text!r}, and there is no such file.{hint}")
    return Named(text, repository.commit(text))


def _is_patch_name(path: Path) -> bool:
    return path.suffix in (".patch", ".diff")


def _resembles(repository: Repository, folder: Path) -> bool:
    tops = repository.names("ls-tree", "--name-only", repository.commit("HEAD"))
    visible = [name for name in tops if not name.startswith(".")]
    return 2 * sum(os.path.lexists(folder / name) for name in visible) >= len(visible)


def default_base(scratch: Repository, field: Sequence[Named]) -> str:
    """Their merge base, else HEAD. A base that would be a candidate itself is looked behind."""
    if not (head := scratch.find("HEAD")):
        raise InputError(f"{scratch.root} has no commit to serve as the base. Commit, or --base.")
    if not field:
        return head
    commits = [one.commit or head for one in field]
    first = _merge_base(scratch, commits)
    others = [one for one in (head, *map(scratch.find, _TRUNKS)) if one]
    # Among several, the trunk and an idle worktree are where the others started.
    if field[1:]:
        if first in others[1:]:
            return first
        field = [one for one in field if first != head or one.folder in (None, scratch.root)]
    if not _is_a_candidate(scratch, first, field):
        return first
    for other in others:
        earlier = scratch.ask("merge-base", first, other)
        if earlier is None and scratch.is_shallow:
            raise InputError(_SHALLOW)
        if earlier and earlier != first:
            return earlier
    return first


def _merge_base(scratch: Repository, commits: Sequence[str]) -> str:
    if found := scratch.ask("merge-base", "--octopus", *commits):
        return found
    if scratch.is_shallow:
        raise InputError(_SHALLOW)
    raise InputError("The candidates have no commit in common. Name the base with --base.")


def _is_a_candidate(scratch: Repository, commit: str, field: Sequence[Named]) -> bool:
    tree = scratch.line("rev-parse", f"{commit}^{{tree}}")
    patches = [one.patch for one in field if one.patch]
    return any(
        not one.folder or snapshot(scratch, one.folder, commit, patches) == tree
        for one in field
        if one.commit == commit
    )

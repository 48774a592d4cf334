"""Finding a base or a data file again, since a record holds only its hash."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sandbox.environment import Mount
from sandbox.files import host_path
from tournament.common.caches import cache_folder
from tournament.decision.git.bases import cached, check_out
from tournament.decision.git.repository import Repository
from tournament.decision.git.trees import Tree
from tournament.decision.project import find_again
from tournament.domain.base import Base
from tournament.domain.decision import Decision
from tournament.errors import InputError


def remember(key: str, path: str | Path) -> None:
    """Note in the cache where a commit's repository, or the data with some hash, was seen."""
    with suppress(OSError):
        cache_folder("places").mkdir(parents=True, exist_ok=True)
        (cache_folder("places") / key).write_bytes(os.fsencode(path))


def repository_with(commit: str, near: Path) -> Repository | None:
    """The one around `near`, around the current folder, or where the commit was last seen."""
    for folder in (near, Path(), *_remembered(commit)):
        if (repository := Repository.around(folder)) and repository.find(commit):
            return repository
    return None


def repository_of(base: Base, record: Path) -> Repository:
    if not (repository := repository_with(base.commit, record)):
        raise InputError(
            f"{record} needs the base commit {base.commit[:12]}, which is not here. Run this in a "
            "clone that has it."
        )
    return repository


def known_paths(decision: Decision) -> dict[str, str]:
    """By hash, where the base and the data of a decision that has just been read are."""
    sources = [one.source for one in decision.machine.environment.data]
    sources += [decision.base.tree] if decision.base else []
    sources += [decision.project.tree] if decision.project else []
    return {one.sha256: one.path for one in sources if one.path}


def host_paths(decision: Decision, record: Path) -> dict[str, str]:
    """The same for one that was read from `record`, or an error that names what is missing."""
    found = known_paths(decision)
    for mount in decision.machine.environment.data:
        found[mount.source.sha256] = mount.source.path or _data(mount, record)
    if base := decision.base:
        found[base.tree.sha256] = base.tree.path or _base(base, record)
    if project := decision.project:
        found[project.tree.sha256] = project.tree.path or find_again(project, record)
    return found


def _base(base: Base, record: Path) -> str:
    if known := cached(base.tree.sha256):
        return known.path
    tree = Tree(repository_of(base, record), base.commit)
    if (checkout := check_out(tree, base.folder)).sha256 != base.tree.sha256:
        why = " ".join(tree.notes()) or "Decide again from the record's decision.toml."
        raise InputError(f"The base's submodules or LFS files differ from those of {record}. {why}")
    return checkout.path


def _data(mount: Mount, record: Path) -> str:
    sha256 = mount.source.sha256
    nearby = [folder / mount.name for folder in (Path(), *record.resolve().parents[:2])]
    for path in dict.fromkeys(one.resolve() for one in (*_remembered(sha256), *nearby)):
        with suppress(OSError):
            if host_path(path).sha256 == sha256:
                return str(path)
    raise InputError(
        f"{record} needs the data {mount.name} as it was then (SHA-256 {sha256[:12]}). Run this "
        "in a folder that holds it."
    )


def _remembered(key: str) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        yield Path(os.fsdecode((cache_folder("places") / os.path.basename(key)).read_bytes()))

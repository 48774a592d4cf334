"""The files of a revision, with its submodules, LFS files and links filled in where they can be."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from sandbox.jobs import File
from tournament.decision.git.repository import Repository
from tournament.decision.limits import Allowance, utf8_name
from tournament.errors import InputError

LINK, SUBMODULE, EXECUTABLE = "120000", "160000", "100755"
_LFS_POINTER = re.compile(
    rb"version https://git-lfs\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\nsize \d+\s*"
)
_MAX_LINKS = 40
_GAPS = {
    "submodule": "Submodules that are not checked out here are empty: {}. To fill them, run "
    "`git submodule update --init --recursive`.",
    "lfs": "LFS files whose content is not here are only pointers: {}. To fill them, run "
    "`git lfs fetch --all`.",
    "link": "Links that lead to nothing in the repository are left out: {}.",
}


@dataclass(frozen=True)
class Entry:
    mode: str
    sha: str
    repository: Repository = field(compare=False)


class Tree:
    def __init__(self, repository: Repository, revision: str) -> None:
        self.entries = dict(_entries(repository, revision, ""))
        self._gaps: dict[str, set[str]] = {kind: set() for kind in _GAPS}

    def under(self, path: str) -> list[str]:
        return [n for n in self.entries if path in ("", n) or n.startswith(f"{path}/")]

    def notes(self) -> list[str]:
        """What could not be filled in, of all that has been read."""
        return [_GAPS[kind].format(some(names)) for kind, names in self._gaps.items() if names]

    def contents(self, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """A link's content is its target. A submodule that is not here has none."""
        names = list(names)
        absent = {name for name in names if self.entries[name].mode == SUBMODULE}
        self._gaps["submodule"] |= absent
        present = (name for name in names if name not in absent)
        for repository, group in groupby(present, lambda name: self.entries[name].repository):
            batch = list(group)
            blobs = repository.blobs([self.entries[name].sha for name in batch])
            for name, data in zip(batch, blobs, strict=True):
                yield name, self._from_lfs(repository, name, data)

    def files(self, names: Iterable[str], allowance: Allowance) -> dict[str, File]:
        """A job holds no links, so each becomes a copy of the file or folder that it leads to."""
        sources: dict[str, str] = {}
        for name in names:
            for alias, source in self._followed(name, name, ()):
                allowance.take(files=1)
                sources[alias] = source
        read = {}
        for name, data in self.contents(dict.fromkeys(sources.values())):
            allowance.take(size=len(data))
            read[name] = File(data=data, executable=self.entries[name].mode == EXECUTABLE)
        return {alias: read[source] for alias, source in sources.items() if source in read}

    def resolve(self, path: str) -> str | None:
        """`path` with no link in it, or None if it leaves the tree."""
        done: list[str] = []
        ahead, hops = path.split("/"), 0
        while ahead:
            done.append(step := ahead.pop(0))
            entry = self.entries.get(here := "/".join(done))
            if step in ("", "."):
                done.pop()
            elif step == "..":
                if len(done) < 2:
                    return None
                del done[-2:]
            elif entry and entry.mode == LINK:
                target = os.fsdecode(dict(self.contents([here]))[here])
                if posixpath.isabs(target) or (hops := hops + 1) > _MAX_LINKS:
                    return None
                done.pop()
                ahead[:0] = target.split("/")
        return "/".join(done)

    def drop_link(self, name: str) -> None:
        self._gaps["link"].add(name)

    def _followed(self, alias: str, name: str, via: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        if self.entries[name].mode != LINK:
            yield alias, name
        elif name not in via:
            target = self.resolve(name)
            if target is None or not (found := self.under(target)):
                self.drop_link(alias)
                return
            for one in found:
                rest = one.removeprefix(target).lstrip("/")
                yield from self._followed(f"{alias}/{rest}".rstrip("/"), one, (*via, name))

    def _from_lfs(self, repository: Repository, name: str, data: bytes) -> bytes:
        if not (pointer := _LFS_POINTER.fullmatch(data)):
            return data
        oid = pointer[1].decode()
        common = repository.root / repository.line("rev-parse", "--git-common-dir")
        try:
            return (common / "lfs/objects" / oid[:2] / oid[2:4] / oid).read_bytes()
        except OSError:
            self._gaps["lfs"].add(name)
            return data


def some(names: Iterable[str], most: int = 5) -> str:
    names = sorted(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def _entries(repository: Repository, revision: str, prefix: str) -> Iterator[tuple[str, Entry]]:
    for line in repository.names("ls-tree", "-r", "--full-tree", revision):
        facts, name = line.split("\t", 1)
        mode, _, sha = facts.split()
        if {"", ".", "..", ".git"} & set(utf8_name(name).lower().split("/")):
            raise InputError(f"{revision} holds the path {name!r}, which git would not check out.")
        if mode == SUBMODULE and (inner := _submodule(repository, name, sha)):
            yield from _entries(inner, sha, f"{prefix}{name}/")
        else:
            yield prefix + name, Entry(mode, sha, repository)


def _submodule(repository: Repository, path: str, commit: str) -> Repository | None:
    common = repository.root / repository.line("rev-parse", "--git-common-dir")
    for folder in (repository.root / path, common / "modules" / path):
        if (inner := Repository(folder)).find(commit):
            return inner
    return None

"""What stays out of a record and away from a council, because git ignores it."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from tournament.decision.git.repository import Repository
from tournament.errors import InputError


@dataclass(frozen=True)
class IgnoreRules:
    """Git's rules in one folder. They also hold where there is no repository, or no git."""

    specs: tuple[tuple[Path, GitIgnoreSpec], ...] = ()
    tracked: frozenset[Path] = frozenset()
    """Git ignores nothing that it tracks. These are the files, and their folders."""

    @classmethod
    def above(cls, path: Path, top: Path) -> "IgnoreRules":
        """Those that bear on `path`, from its repository's root, or else from `top`, down."""
        root = next((one for one in (path, *path.parents) if (one / ".git").exists()), top)
        rules = cls()
        for folder in reversed(path.parents):
            if folder.is_relative_to(root):
                rules = rules.within(folder)
        return rules

    def within(self, folder: Path) -> "IgnoreRules":
        """The rules for what is in `folder`. A repository starts afresh."""
        rules = _of_repository(folder) if (folder / ".git").exists() else self
        return replace(rules, specs=(*rules.specs, *_read(folder, folder / ".gitignore")))

    def ignore(self, path: Path) -> bool:
        if path in self.tracked:
            return False
        for folder, spec in reversed(self.specs):
            if (ruling := _ruling(spec, folder, path)) is not None:
                return ruling
        return False

    def sparing(self, path: Path) -> "IgnoreRules":
        """Without the patterns that ignore `path` itself, and with it all that it holds."""
        specs = []
        for folder, spec in self.specs:
            kept = [p for p in spec.patterns if not _ruling(GitIgnoreSpec([p]), folder, path)]
            specs.append((folder, GitIgnoreSpec(kept)))
        return replace(self, specs=tuple(specs))


def _ruling(spec: GitIgnoreSpec, folder: Path, path: Path) -> bool | None:
    if folder not in path.parents:
        return None
    name = path.relative_to(folder).as_posix() + ("/" if path.is_dir() else "")
    return spec.check_file(name).include


def _of_repository(root: Path) -> IgnoreRules:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    personal, local = config / "git/ignore", root / ".git/info/exclude"
    tracked: set[Path] = set()
    if shutil.which("git") and (git := Repository.around(root)) and git.root == root.resolve():
        personal = root / (git.ask("config", "--path", "core.excludesFile") or personal)
        local = git.inner_path("info/exclude")
        for name in git.names("ls-files", "--cached", "--ignored", "--exclude-standard"):
            tracked |= {root / name, *(root / name).parents}
    return IgnoreRules((*_read(root, personal), *_read(root, local)), frozenset(tracked))


def _read(folder: Path, file: Path) -> list[tuple[Path, GitIgnoreSpec]]:
    if not os.path.isfile(file):
        return []
    try:
        lines = file.read_bytes().decode("utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # Git too passes over a pattern that it cannot read.
            patterns += GitIgnoreSpec.from_lines([line]).patterns
    return [(folder, GitIgnoreSpec(patterns))]

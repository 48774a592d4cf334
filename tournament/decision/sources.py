"""Reading a program's files from a folder or from a git revision."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sandbox.jobs import File
from tournament.common.journal import NAME as JOURNAL
from tournament.common.user_files import read_bytes
from tournament.decision.git.repository import require_repository
from tournament.decision.git.trees import Tree, some
from tournament.decision.ignoring import IgnoreRules
from tournament.decision.limits import MAX_BYTES, Allowance, utf8_name
from tournament.decision.tool_state import is_tool_name, is_tool_state
from tournament.errors import InputError


def read_file(path: Path) -> File:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not an ordinary file. Name one that is.")
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        Allowance(path, "Make it smaller.").take(size=path.stat().st_size)
    return File(data=read_bytes(path, MAX_BYTES), executable=bool(path.stat().st_mode & 0o100))


class Sources:
    """What a decision file in the folder `home` names."""

    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        self._notes: list[str] = []
        self._ignored: set[Path] = set()
        self._named: set[Path] = set()
        self._rules: dict[Path, IgnoreRules] = {}

    def notes(self) -> list[str]:
        notes = list(dict.fromkeys(self._notes))
        for paths, sentence in (
            (self._ignored, "Left out, since git ignores them: {}."),
            (
                self._named,
                "Taken because the decision file names them, though git ignores them: {}.",
            ),
        ):
            if paths:
                notes.append(sentence.format(some(os.path.relpath(p, self.home) for p in paths)))
        return notes

    def ignored_but_used(self, folder: Path, files: Mapping[str, File]) -> tuple[str, ...]:
        """What was left out of `folder`, though one of its other files names it."""
        left_out = (path for path in self._ignored if path.is_relative_to(folder.resolve()))
        texts = [
            file.text for name, file in files.items() if not name.endswith((".gitignore", ".md"))
        ]

        def used(path: Path) -> bool:
            name = re.escape(path.stem if path.suffix in (".py", "") else path.name)
            # A folder or a module counts in a path or an import, and not as a mere word.
            pattern = (
                rf"\b{name}\b"
                if path.suffix not in (".py", "")
                else rf"""(import|from) \.?{name}\b|["'/]{name}["'/]"""
            )
            return any(re.search(pattern, text) for text in texts)

        return tuple(sorted({path.name for path in left_out if used(path)}))

    def read(self, path: Path) -> dict[str, File] | File:
        """Links are followed as long as they stay within the folder, or within `home`."""
        if not os.path.isdir(path):
            return self.file(path)
        folder = path.resolve()
        allowance, paths = Allowance(path), []
        for found in self._walk(folder, self._rules_for(folder), (folder, self.home), ()):
            allowance.take(1, found.stat().st_size)
            paths.append(found)
        return {utf8_name(one.relative_to(folder).as_posix()): read_file(one) for one in paths}

    def file(self, path: Path) -> File:
        file = read_file(path)
        self._rules_for(path.resolve())
        return file

    def revision(self, revision: str, path: str | None) -> dict[str, File] | File:
        """The whole tree of the repository around `home`, or what `path` was at that revision."""
        repository = require_repository(self.home, "Use 'path'.")
        tree = Tree(repository, repository.commit(revision))
        here = self.home.relative_to(repository.root).as_posix()
        typed = posixpath.normpath(posixpath.join(here, path)) if path else "."
        root = tree.resolve(typed)
        names = [] if root is None else tree.under(root)
        names = [name for name in names if not any(map(is_tool_name, name.split("/")))]
        files = tree.files(names, Allowance(revision))
        if not files:
            why = " ".join(tree.notes()) or "Check the path."
            raise InputError(f"The revision {revision!r} has no files at {typed!r}. {why}")
        self._notes += [f"{revision}: {note}" for note in tree.notes()]
        if root in files:
            return files[root]
        return {name.removeprefix(f"{root}/"): file for name, file in files.items()}

    def _rules_for(self, named: Path) -> IgnoreRules:
        """What the file names is taken, so only the rules for what lies in it still hold."""
        rules = self._rules_above(named)
        if rules.ignore(named) and not (named / ".git").exists():
            self._named.add(named)
        return rules.sparing(named) if named not in rules.tracked else rules

    def _rules_above(self, path: Path) -> IgnoreRules:
        if path.parent not in self._rules:
            rules = IgnoreRules.above(path.parent / "any", self.home)
            # A decision may lie in a scratch folder that git ignores as a whole.
            inside = path.is_relative_to(self.home) and self.home not in rules.tracked
            self._rules[path.parent] = rules.sparing(self.home) if inside else rules
        return self._rules[path.parent]

    def _is_ignored(self, path: Path, rules: IgnoreRules, named: Path) -> bool:
        # A record holds only what was let in before, and must rerun whole.
        if path.is_relative_to(self.home) and (self.home / JOURNAL).exists():
            return False
        if path.is_symlink() and not rules.ignore(path):
            target = path.resolve()
            return self._rules_above(target).sparing(named).ignore(target)
        return rules.ignore(path)

    def _walk(
        self, folder: Path, rules: IgnoreRules, roots: tuple[Path, Path], above: tuple[Path, ...]
    ) -> Iterator[Path]:
        here = folder.resolve()
        if here in above:
            return
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
        rules = rules.within(folder)
        for path in entries:
            if is_tool_state(path) or not path.exists():
                continue
            if self._is_ignored(path, rules, roots[0]):
                self._ignored.add(path)
            elif path.is_symlink() and not any(map(path.resolve().is_relative_to, roots)):
                raise InputError(
                    f"{path} links outside the decision's folder. Put a copy in its place."
                )
            elif path.is_file():
                yield path
            elif path.is_dir():
                yield from self._walk(path, rules, roots, (*above, here))

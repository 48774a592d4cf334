"""A project's own code, as opposed to what tests, times or builds it, and what to show of it."""

import posixpath
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path

from forge.context import Excerpt
from forge.criteria import Criterion
from forge.definitions import rank
from forge.excerpts import choose
from sandbox.files import is_relative
from sandbox.jobs import Command
from tournament.domain.decision import Decision
from tournament.errors import InputError
from tournament.repositories.suites import suite_criteria
from tournament.repositories.suites.tree import Tree

_LARGEST_FILE = 500_000
_ROOM_FOR_WHOLE_FILES = 25_000
_CODE = re.compile(r"\.(pyx?|rs|go|[cm]?[jt]sx?|c|cc|cpp|h|hpp|java|kt|rb|sh|sql|lua|php|cs)$")
_BENCHMARK = re.compile(r"(?i)(^|[/_-])(bench(es|marks?)?|perf)([/_.-])")
_BUILDS = re.compile(r"(^|/)(setup|noxfile|sitecustomize|usercustomize)\.py$|(^|/)build\.rs$")


def named_files(command: str) -> list[str]:
    """The paths that a command may name, as files or as modules after `-m`."""
    paths = re.findall(r"[\w./-]+\.\w+", command)
    for module in re.findall(r"\s-m\s*([\w.]+)", command):
        paths += [module.replace(".", "/") + end for end in (".py", "/__main__.py")]
    return list(dict.fromkeys(map(posixpath.normpath, paths)))


def tested_files(decision: Decision) -> list[str] | None:
    """The files that the candidates change, if only the tests near those run. Else None."""
    assert decision.base is not None
    programs = {one.id: one.program for one in decision.candidates if one.program and one.patch}
    try:
        plan = suite_criteria(Path(decision.base.tree.path), programs, test=None, all_tests=False)
    except InputError:
        return None
    selected = plan.criteria[0].check
    tests = [one.check.test for one in decision.criteria if one.check]
    commands = [one.command for one in tests if isinstance(one, Command)]
    if not (plan.notes and selected and isinstance(selected.test, Command)):
        return None
    if selected.test.command not in commands:
        return None
    return sorted({path for one in programs.values() for path in one.files})


def code_of_base(decision: Decision, criteria: Sequence[Criterion]) -> "OwnCode":
    assert decision.base is not None
    return OwnCode(Tree.of(Path(decision.base.tree.path)), criteria)


class OwnCode:
    """Of the base or of a candidate."""

    def __init__(
        self, tree: Tree, criteria: Sequence[Criterion], tested: Collection[str] | None = None
    ) -> None:
        """`tested` has the only files whose tests run, if not all do."""
        self.tree, self.tested = tree, tested
        tests = [one.check.test for one in criteria if one.check]
        self._commands = [one for one in tests if isinstance(one, Command)]

    @cached_property
    def harness(self) -> set[str]:
        """The files that checks bring or run, unless the project itself imports them."""
        named = {path for one in self._commands for path in named_files(one.command)}
        laid = {path for one in self._commands for path in one.files}
        return laid | {path for path in named & self.tree.paths if not self._is_imported(path)}

    def why_not(self, path: str) -> str | None:
        """Why a challenger may not write this file."""
        if self.tested is not None and path in self.tree.paths and path not in self.tested:
            return self._why_not_own(path) or "is not covered by the tests that this run has"
        return self._why_not_own(path)

    def _why_not_own(self, path: str) -> str | None:
        if not is_relative(path) or posixpath.normpath(path) != path or not path.isprintable():
            return "is no plain path within the project"
        if self.tree.is_for_tests(path):
            return "belongs to the tests"
        if path in self.harness or _BENCHMARK.search(path):
            return "belongs to a benchmark or a check"
        if not _CODE.search(path) or _BUILDS.search(path) or rank(path) > 1:
            return "is not the project's own code"
        # At the top, a new module could stand in for one that the benchmark imports.
        folder = posixpath.dirname(path)
        if path not in self.tree.paths and (folder in ("", "src") or folder not in self._folders):
            return "would be a new file outside the project's packages"
        return None

    def excerpts(self, words: str) -> dict[str, Excerpt]:
        """The definitions that `words` name and what they use, in whole files if those fit."""
        files = {
            path: file
            for path in sorted(self.tree.paths)
            if not self._why_not_own(path)
            if (file := self.tree.file(path)) and len(file.data) <= _LARGEST_FILE
        }
        wholes = {path: Excerpt(kind="whole", text=file.text) for path, file in files.items()}
        chosen, room = choose(files, words), _ROOM_FOR_WHOLE_FILES
        for path, one in chosen.items() if chosen else ():
            if chosen and one.kind == "parts" and len(wholes[path].text) - len(one.text) <= room:
                room -= len(wholes[path].text) - len(one.text)
                chosen[path] = wholes[path]
        return wholes if chosen is None else chosen

    @cached_property
    def _folders(self) -> set[str]:
        return {posixpath.dirname(path) for path in self.tree.paths if _CODE.search(path)}

    def _is_imported(self, path: str) -> bool:
        stem = posixpath.basename(path).removesuffix(".py")
        importing = re.compile(rf"^\s*(from|import) .*\b{re.escape(stem)}\b", re.MULTILINE)
        others = (one for one in self.tree.paths - {path} if one.endswith(".py"))
        return path.endswith(".py") and any(importing.search(self.tree.text(p)) for p in others)

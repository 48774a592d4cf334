"""The public functions through which the tests reach code that they never call themselves.

Calls are followed by name alone, so a caller may be found that is none. That only costs inputs.
"""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath

from forge.search.definitions import Definition, definitions, parse
from tournament.repositories.suites.tree import Tree

_MOST_FOUND = 3
_MOST_FILES = 40
_MOST_STEPS = 12
_MOST_A_STEP = 20
_CALLED = re.compile(r"(\w+)\(")
_WORD = re.compile(r"\w+")

Place = tuple[str, str]
"""A path, and the name of a definition there."""


class EntryPoints:
    def __init__(self, base: Tree) -> None:
        self._base = base
        self._defined: dict[str, dict[str, Definition]] = {}
        self._near: dict[str, list[str]] = {}

    def reaching(self, path: str, changed: Iterable[str]) -> list[tuple[str, Definition]]:
        """The nearest that tests call, for those of a file's `changed` names that they do not."""
        known, found = self._definitions(path), list[Place]()
        layer = [(path, a) for a in sorted(changed) if a in known and not self._is_entry(known[a])]
        seen = {*layer}
        for _ in range(_MOST_STEPS):
            callers = dict.fromkeys(caller for one in layer for caller in self._callers(*one))
            fresh = [one for one in callers if one not in seen]
            seen.update(fresh)
            found += [(at, name) for at, name in fresh if self._is_entry(self._defined[at][name])]
            layer = [one for one in fresh if one not in found][:_MOST_A_STEP]
            if len(found) >= _MOST_FOUND:
                break
        return [(at, self._defined[at][name]) for at, name in found[:_MOST_FOUND]]

    def _is_entry(self, one: Definition) -> bool:
        """Whether it is public, and some test calls it by name."""
        *owners, name = one.name.split(".")
        if name in ("__init__", "__new__") and owners:
            name = owners.pop()
        if one.private or not one.is_function:
            return False
        return any(name in called and words.issuperset(owners) for called, words in self._tests)

    def _callers(self, path: str, name: str) -> list[Place]:
        """A special method, or one that nothing names, is called by whoever names its class."""
        *owners, short = name.split(".")
        named = [] if owners and short.endswith("__") else self._users(path, short)
        named = [one for one in named if one != (path, name)]
        return named or (self._users(path, owners[-1]) if owners else [])

    def _users(self, path: str, word: str) -> list[Place]:
        return [
            (other, one.name)
            for other in self._files_that_may_use(path)
            if word in self._code.get(other, "")
            for one in self._definitions(other).values()
            if word in one.uses
        ]

    def _files_that_may_use(self, path: str) -> list[str]:
        """Itself, and the nearest of those that import it."""
        if path not in self._near:
            pure = PurePosixPath(path)
            stem = pure.parent.name if pure.stem == "__init__" else pure.stem
            imports = re.compile(rf"(from|import) .*\b{re.escape(stem)}\b")
            others = [p for p, text in self._code.items() if stem in text and imports.search(text)]
            others.sort(key=lambda p: (len({*PurePosixPath(p).parents} ^ {*pure.parents}), p))
            self._near[path] = list(dict.fromkeys([path, *others[:_MOST_FILES]]))
        return self._near[path]

    def _definitions(self, path: str) -> dict[str, Definition]:
        if path not in self._defined:
            self._defined[path] = definitions(parse(self._base.text(path)))
        return self._defined[path]

    @cached_property
    def _code(self) -> dict[str, str]:
        paths = (path for path in self._base.paths if path.endswith(".py"))
        return {path: self._base.text(path) for path in paths if not self._base.is_for_tests(path)}

    @cached_property
    def _tests(self) -> list[tuple[set[str], set[str]]]:
        """For each file of tests, the names that it calls, and all its words."""
        texts = map(self._base.text, self._base.test_modules)
        return [({*_CALLED.findall(text)}, {*_WORD.findall(text)}) for text in texts]

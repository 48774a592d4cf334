"""What each Python file depends on. It reads by pattern: parsing thousands of files is slow."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tournament.repositories.suites.tree import Tree

_STATEMENT = re.compile(
    r"""\n(?: (?P<definition>(?:def|class|async)\b) | (?P<block>(?:if|try|with|for)\b)
        | (?P<indent>[ \t]*) (?:from[ ]+(?P<source>[\w.]+)[ ]+)? import\b[ ]*
          (?P<names>\((?:[^)\#]|\#.*)*\) | (?:\\\n|[^\n])*) )""",
    re.VERBOSE,
)
_ALIAS = re.compile(r"([\w.]+|\*)(?:\s+as\s+(\w+))?")
_DOTTED_STRING = re.compile(r"""["']([A-Za-z_]\w*(?:\.\w+)+)""")
_LOADS_BY_NAME = ("import_module(", "__import__(", "iter_modules(", "walk_packages(")
_BESIDE_TESTS = ("conftest", "__init__", "runtests", "settings", "models", "urls", "admin")


class Import(NamedTuple):
    module: str
    name: str | None
    alias: str | None
    late: bool
    """It is inside a function, so it may never run."""


class Edge(NamedTuple):
    user: str
    used: str
    late: bool
    """It is only a possibility: a late import, a string, or the unnamed rest of a package."""


def whole(path: str) -> str:
    """The node for a file with all that it uses. The plain path is the node for its own text.

    So `from package import name` can depend on the package's text and on the one module that
    defines the name, without all else that the package imports.
    """
    return f"{path}/"


class Imports:
    def __init__(self, base: Tree, trees: Iterable[Tree]) -> None:
        self._texts = {path: base.text(path) for path in base.paths if path.endswith(".py")}
        self._changed = set()
        for tree in trees:
            for path in (path for path in tree.changes if path.endswith(".py")):
                self._texts[path] = f"{self._texts.get(path, '')}\nif:\n{tree.text(path)}"
                self._changed.add(path)
        # Any folder that is no package may be on `sys.path`, so a file can have several names.
        self._files: dict[str, set[str]] = defaultdict(set)
        self._beneath: dict[str, list[str]] = defaultdict(list)
        for path in self._texts:
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for start in range(len(parts)):
                if not start or "/".join([*parts[:start], "__init__.py"]) not in self._texts:
                    self._files[".".join(parts[start:])].add(path)
            for folder in _folders(path):
                self._beneath[folder].append(whole(path))
        self._imports = {path: list(_imports(path, text)) for path, text in self._texts.items()}
        self._for_tests = {*filter(base.is_for_tests, self._texts)}
        self._passed_on = cache(self._find_passed_on)

    def edges(self) -> Iterator[Edge]:
        for path in self._texts:
            yield from (Edge(whole(path), used, False) for used in self._runs_with(path))
            for used in {*self._may_load(path)}:
                if path in self._for_tests or used[:-1] not in self._for_tests:
                    yield Edge(whole(path), used, True)
            for each in self._imports[path]:
                yield from self._edges_of(path, each)

    def _edges_of(self, path: str, wanted: Import) -> Iterator[Edge]:
        """Of a package that is imported whole, only the names that the file spells are sure."""
        user, text = whole(path), self._texts[path]
        package = wanted.module if wanted.name in (None, "*") else f"{wanted.module}.{wanted.name}"
        passed_on = {
            name for each in self._files.get(package, ()) for name in self._passed_on(each)
        }
        vague = bool(passed_on) and not path.endswith("__init__.py")
        yield from (Edge(user, used, wanted.late or vague) for used in self._resolve(wanted))
        if vague:
            bound = re.escape(wanted.alias or wanted.name or wanted.module)
            spelt = re.findall(r"\w+" if wanted.name == "*" else rf"\b{bound}\.(\w+)", text)
            for name in passed_on & {*spelt} if wanted.name == "*" else {*spelt}:
                for used in self._name_in(package, name, frozenset()):
                    yield Edge(user, used, wanted.late)

    def _runs_with(self, path: str) -> Iterator[str]:
        yield path
        yield from (f"{folder}__init__.py" for folder in _folders(path))
        if path in self._for_tests:
            beside = {f"{folder}{name}.py" for folder in _folders(path) for name in _BESIDE_TESTS}
            for each in beside & self._for_tests:
                if not each.endswith("conftest.py") or "fixture" in self._texts[each]:
                    yield whole(each)

    def _may_load(self, path: str) -> Iterator[str]:
        """A string such as "app.backends.sql" may name a module, or a package of plugins."""
        text = self._texts[path]
        for dotted in {*_DOTTED_STRING.findall(text)}:
            for named in self._files.get(dotted, ()):
                yield from self._beneath.get(named.removesuffix("__init__.py"), ())
            while "." in dotted and dotted not in self._files:
                dotted = dotted.rpartition(".")[0]
            yield from map(whole, self._files.get(dotted, ()))
        if any(call in text for call in _LOADS_BY_NAME):
            yield from self._beneath[_folders(path)[-1]]

    def _resolve(self, wanted: Import) -> Iterator[str]:
        if wanted.name:
            yield from self._name_in(wanted.module, wanted.name, frozenset())
            return
        parts = wanted.module.split(".")
        # `import a.b` also binds `a`.
        for end in range(len(parts) if wanted.alias else 1, len(parts) + 1):
            yield from map(whole, self._files.get(".".join(parts[:end]), ()))

    def _name_in(self, module: str, name: str, seen: frozenset[str]) -> Iterator[str]:
        submodule = self._files.get(f"{module}.{name}", set())
        yield from map(whole, submodule)
        for path in self._files.get(module, set()) - seen:
            yield path
            sources = self._passed_on(path).get(name, [])
            for source, original in sources:
                yield from self._name_in(source, original, seen | {path})
            if not sources and not submodule:
                yield whole(path)

    def _find_passed_on(self, path: str) -> dict[str, list[tuple[str, str]]]:
        """Where each name comes from that this `__init__.py` only imports."""
        names: dict[str, list[tuple[str, str]]] = defaultdict(list)
        if not path.endswith("/__init__.py") or path in self._changed:
            return names
        for each in self._imports[path]:
            if each.name == "*":
                for name in self._public_names(each.module):
                    names[name].append((each.module, name))
            elif each.name and not each.late:
                names[each.alias or each.name].append((each.module, each.name))
        for name in _defined(self._texts[path]):
            names.pop(name, None)
        return names

    def _public_names(self, module: str, seen: frozenset[str] = frozenset()) -> Iterator[str]:
        for path in self._files.get(module, set()) - seen:
            yield from _defined(self._texts[path])
            for each in self._imports[path] if path.endswith("__init__.py") else ():
                if each.name == "*":
                    yield from self._public_names(each.module, seen | {path})
                elif each.name:
                    yield each.alias or each.name


def _folders(path: str) -> list[str]:
    """From the top down, each with its last slash."""
    return ["", *(path[: slash.end()] for slash in re.finditer("/", path))]


def _defined(text: str) -> list[str]:
    return re.findall(r"^(?:def |class |(?=\w+ *[=:]))(\w+)", text, re.MULTILINE)


def _imports(path: str, text: str) -> Iterator[Import]:
    in_definition = False
    for found in _STATEMENT.finditer(f"\n{text}"):
        if found["names"] is None:
            in_definition = bool(found["definition"])
            continue
        late = in_definition and bool(found["indent"])
        source = found["source"] or ""
        if dots := len(source) - len(source.lstrip(".")):
            source = ".".join(filter(None, [*path.split("/")[:-dots], source[dots:]]))
        for name, alias in _ALIAS.findall(re.sub(r"#.*", "", found["names"])):
            if source:
                yield Import(source, name, alias or None, late)
            else:
                yield Import(name, None, alias or None, late)

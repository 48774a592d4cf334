"""Which test files can reach the changed files, by an import graph. In doubt, all of them."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

from tournament.repositories.suites.python_edits import bound, parse
from tournament.repositories.suites.tree import Tree

_FEWEST_FILES = 50
_BESIDE_TESTS = ("conftest.py", "__init__.py", "runtests.py", "settings.py", "models.py", "urls.py")
_PROSE = re.compile(
    r"docs?/.*\.txt|.*\.(md|rst)|(AUTHORS|CHANGE\w*|LICENSE|NEWS|\.mailmap)(\.txt)?"
)
_DOTTED = re.compile(r"\w+(\.\w+)+")
_LOADS_BY_NAME = re.compile(r"\b(import_module|__import__|iter_modules|walk_packages)\(")
_STARTS_PROGRAMS = re.compile(r"\b(subprocess|runpy|pytester|testdir|os\.system|os\.walk)\b")


def reaching_tests(base: Tree, trees: Collection[Tree]) -> set[str] | None:
    """None if all the tests should run: there are few, or the graph cannot tell."""
    tests = {*base.test_modules}
    if len(tests) < _FEWEST_FILES:
        return None
    changed = {path for tree in trees for path in tree.changes if not tree.is_for_tests(path)}
    prose = {path for path in changed if _PROSE.fullmatch(path)}
    code = changed - prose
    if not code or not all(path.endswith(".py") for path in code):
        return None

    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(code)
    graph.add_edges_from(_Imports(base, trees).edges())
    chosen: set[str] = set()
    for path in code:
        reaching = {node.removeprefix("all:") for node in networkx.ancestors(graph, path)} & tests
        if not reaching:
            return None
        chosen |= reaching
    names = {PurePosixPath(path).name for path in prose}
    for path in tests - chosen:
        text = base.text(path)
        if _STARTS_PROGRAMS.search(text) or any(name in text for name in names):
            chosen.add(path)
    return chosen if len(chosen) < 0.9 * len(tests) else None


class _Imports:
    """Each file has two nodes: its path for its own text, and `all:path` for that and all it uses.

    So `from package import name` can depend on the package's own text and on the one module that
    defines the name, without all else that the package imports.
    """

    def __init__(self, base: Tree, trees: Iterable[Tree]) -> None:
        self._base = base
        self._texts = defaultdict(list)
        for path in base.paths:
            if path.endswith(".py"):
                self._texts[path].append(base.text(path))
        for tree in trees:
            for path in tree.changes:
                if path.endswith(".py"):
                    self._texts[path].append(tree.text(path))
        # Any folder that is no package may be on `sys.path`, so a file can have several names.
        self._files: dict[str, set[str]] = defaultdict(set)
        for path in self._texts:
            parts = _dotted(path).split(".")
            for start in range(len(parts)):
                if not start or "/".join([*parts[:start], "__init__.py"]) not in self._texts:
                    self._files[".".join(parts[start:])].add(path)
        self._exports: dict[str, dict[str, list[tuple[str, str]]]] = {}

    def edges(self) -> Iterator[tuple[str, str]]:
        for path, texts in self._texts.items():
            targets = {path, *self._unnamed(path)}
            for text in texts:
                targets.update(self._named(path, text))
            yield from ((f"all:{path}", target) for target in targets)

    def _unnamed(self, path: str) -> Iterator[str]:
        """What runs with a file though it never asks for it."""
        pure = PurePosixPath(path)
        yield from (str(folder / "__init__.py") for folder in pure.parents)
        if self._base.is_for_tests(path):
            for folder in pure.parents:
                yield from (f"all:{folder / name}" for name in _BESIDE_TESTS)

    def _named(self, path: str, text: str) -> Iterator[str]:
        for node in ast.walk(parse(text)):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield from self._whole(alias.name)
                    yield from self._whole(alias.name.partition(".")[0] * (not alias.asname))
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    yield from self._name_in(_source(path, node), alias.name, frozenset())
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                dotted = _DOTTED.match(node.value)
                yield from self._mentioned(dotted[0]) if dotted else ()
        if _LOADS_BY_NAME.search(text):
            yield from self._beneath(path.rpartition("/")[0])

    def _whole(self, module: str) -> list[str]:
        return [f"all:{path}" for path in self._files.get(module, ())]

    def _beneath(self, folder: str) -> list[str]:
        return [f"all:{path}" for path in self._texts if path.startswith(f"{folder}/")]

    def _mentioned(self, dotted: str) -> Iterator[str]:
        """A string such as "app.backends.sql" may be loaded, and so may any module under it."""
        for path in self._files.get(dotted, ()):
            yield from self._beneath(path.removesuffix("/__init__.py"))
        while "." in dotted and dotted not in self._files:
            dotted = dotted.rpartition(".")[0]
        yield from self._whole(dotted)

    def _name_in(self, module: str, name: str, seen: frozenset[str]) -> Iterator[str]:
        submodule = self._whole(f"{module}.{name}")
        yield from submodule
        for path in self._files.get(module, set()) - seen:
            yield path
            sources = self._passed_on(path).get(name)
            for source, original in sources or ():
                yield from self._name_in(source, original, seen | {path})
            if not sources and not submodule:
                yield f"all:{path}"

    def _passed_on(self, path: str) -> dict[str, list[tuple[str, str]]]:
        """Where each name comes from, if this `__init__.py` only imports it and is unchanged."""
        if path not in self._exports:
            exports = self._exports[path] = defaultdict(list)
            if path.endswith("/__init__.py") and len(self._texts[path]) == 1:
                rebound = set()
                for node in parse(self._texts[path][0]).body:
                    if not isinstance(node, ast.ImportFrom):
                        rebound.update(bound(node))
                        continue
                    for alias in node.names:
                        exports[alias.asname or alias.name].append(
                            (_source(path, node), alias.name)
                        )
                for name in (*rebound, "*"):
                    exports.pop(name, None)
        return self._exports[path]


def _source(path: str, node: ast.ImportFrom) -> str:
    package = path.split("/")[: -node.level] if node.level else []
    return ".".join(filter(None, [*package, node.module]))


def _dotted(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")

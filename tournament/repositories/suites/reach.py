"""Which test files can reach the changed files, by an import graph. In doubt, all of them."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from tournament.repositories.suites.imports import Edge, Imports, whole
from tournament.repositories.suites.tree import Tree

_LARGE = 50
"""Test files. A smaller suite runs whole."""
_VERY_LARGE = 200
"""In a project of this size, imports inside functions tie every module to every other."""
_NEAR = 3
"""Edges: two imports, and then the changed file's own text."""
_HUB = re.compile(r"(^|/)(__init__|conftest|runtests)\.py/")
_PROSE = re.compile(
    r"docs?/.*\.txt|.*\.(md|rst)|(AUTHORS|CHANGE\w*|LICENSE|NEWS)(\.txt)?|\.mailmap"
)
_GOES_ROUND_IMPORTS = re.compile(r"\b(subprocess|runpy|pytester|testdir|os\.system|os\.walk)\b")


class Selection(NamedTuple):
    files: set[str]
    note: str


def reaching_tests(base: Tree, trees: Collection[Tree]) -> Selection | None:
    """None if all the tests should run: there are few, or the graph cannot tell."""
    tests = {*base.test_modules}
    changed = {path for tree in trees for path in tree.changes if not tree.is_for_tests(path)}
    prose = {path for path in changed if _PROSE.fullmatch(path)}
    code = changed - prose
    if len(tests) < _LARGE or not code or not all(path.endswith(".py") for path in code):
        return None
    edges = list(Imports(base, trees).edges())
    reached = _reaching(edges, code, tests)
    how = "that can reach the changed files by imports"
    if len(set().union(*reached.values())) > _VERY_LARGE:
        nodes = {whole(test) for test in tests}
        firm = _reaching((edge for edge in edges if _is_firm(edge, nodes)), code, tests)
        near = _reaching((e for e in edges if not _HUB.search(e.user)), code, tests, _NEAR)
        for path in code:
            few = near[path] if len(near[path]) <= _VERY_LARGE else set()
            reached[path] = firm[path] | few or reached[path]
        how += " (of imports inside functions, only those near the change were followed)"
    # A new file that nothing imports is a stray script, unless a package may look for it.
    folders = {path.partition("/")[0] for path in base.paths}
    strays = {path for path in code - base.paths if path.partition("/")[0] not in folders}
    if not all(reached[path] for path in code - strays) or code == strays:
        return None
    chosen: set[str] = set().union(*reached.values())
    names = {path.rpartition("/")[2] for path in prose}
    for path in tests - chosen:
        text = base.text(path)
        touched = any(path in tree.changes for tree in trees)
        if touched or _GOES_ROUND_IMPORTS.search(text) or any(name in text for name in names):
            chosen.add(path)
    if len(chosen) > 0.9 * len(tests):
        return None
    share = f"{len(chosen):,} of {len(tests):,} test files"
    return Selection(chosen, f"Ran the {share} {how}. --all-tests runs them all.")


def _reaching(
    edges: Iterable[Edge], changed: set[str], tests: set[str], most: int | None = None
) -> dict[str, set[str]]:
    import networkx

    users: networkx.DiGraph[str] = networkx.DiGraph()
    users.add_nodes_from(changed)
    users.add_edges_from((edge.used, edge.user) for edge in edges)
    found = {
        path: networkx.single_source_shortest_path_length(users, path, most) for path in changed
    }
    return {path: {test for test in tests if whole(test) in found[path]} for path in changed}


def _is_firm(edge: Edge, tests: set[str]) -> bool:
    """It always runs, or a test file asks for it, or it stays within one part of the project."""
    return not edge.late or _part(edge.user) == _part(edge.used) or edge.user in tests


def _part(node: str) -> list[str]:
    """The package and its subpackage, such as django/db."""
    return node.removeprefix("src/").rstrip("/").split("/")[:-1][:2]

"""The test files closest to a change, for a suite so large that those in reach take too long."""

import math
import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from tournament.repositories.suites import python_edits as python
from tournament.repositories.suites.reach import Selection
from tournament.repositories.suites.tree import Tree

_HUGE = 100_000
"""Lines of tests. A smaller suite is never cut down to the closest."""
_MOST_LINES = 2_000
_STARTS_PROGRAMS = 5
"""How many times the lines of a file count if it starts programs, which is slow."""
_FILLERS = {"test", "tests", "src", "init", "py"}
# What each sign of closeness is worth. A name counts for less the more test files use it.
_NAMED_ALIKE, _IMPORTS, _SAME_PACKAGE, _USES_NAME = 4, 2, 2, 6


def closest_tests(base: Tree, trees: Collection[Tree], among: Collection[str]) -> Selection | None:
    """None if all of `among` should run: they are few enough, or none is close."""
    texts = {path: base.text(path) for path in base.test_modules}
    lines = {path: text.count("\n") for path, text in texts.items()}
    if sum(lines.values()) <= _HUGE or sum(lines[path] for path in among) <= _MOST_LINES:
        return None
    texts = {path: texts[path] for path in sorted(among)}
    tops = {path.partition("/")[0] for path in base.paths}
    # A file outside all that the base has is a stray script, which no test knows.
    changed = {path for tree in trees for path in tree.changes if path.partition("/")[0] in tops}
    cost = {
        path: lines[path] * (_STARTS_PROGRAMS if "import subprocess" in text else 1)
        for path, text in texts.items()
    }
    total = dict.fromkeys(texts, 0.0)
    chosen = changed & {*texts}
    for path in sorted(path for path in changed if not any(t.is_for_tests(path) for t in trees)):
        scores = _closeness(path, _changed_names(path, base, trees), texts)
        total = {test: max(total[test], scores[test]) for test in texts}
        best = max(texts, key=lambda test: (scores[test], -lines[test]))
        if scores[best] and path.endswith(".py") and cost[best] <= 3 * _MOST_LINES:
            chosen.add(best)
    first, *others = sorted(texts, key=lambda test: (-total[test], lines[test]))
    if not total[first]:
        return None
    chosen.add(first)
    room = _MOST_LINES - sum(cost[path] for path in chosen)
    for test in others:
        if test not in chosen and 2 * total[test] > total[first] and cost[test] <= room:
            chosen.add(test)
            room -= cost[test]
    size = f"{sum(lines[path] for path in chosen):,} of {sum(lines.values()):,} lines"
    return Selection(
        chosen,
        f"Ran only the {len(chosen):,} of {len(lines):,} test files closest to the changes "
        f"({size}). Others can reach the changes too: --all-tests runs them all.",
    )


def _changed_names(path: str, base: Tree, trees: Collection[Tree]) -> set[str]:
    """The functions, classes and constants that some candidate changes, and their users there."""
    if not path.endswith(".py"):
        return {PurePosixPath(path).name}
    before, names = python.definitions(base.text(path)), set[str]()
    for text in {tree.text(path) for tree in trees if path in tree.changes}:
        after = python.definitions(text)
        names |= python.changed(before, after)
        names |= {name for name in after.keys() - before.keys() if "::" in name}
    private = {name for name in names if name.startswith("_")}
    names |= {name for name, one in before.items() if one.uses & private}
    return {word for name in names for word in name.split("::") if word[:2] not in ("", "__")}


def _closeness(path: str, names: set[str], texts: Mapping[str, str]) -> dict[str, float]:
    module = PurePosixPath(path.removeprefix("src/").removesuffix("/__init__.py")).with_suffix("")
    package, stem = ".".join(module.parent.parts), module.name
    imports = re.compile(
        rf"{re.escape(package)}(\.| import (\([^)]*|.*)\b){re.escape(stem)}\b"
        if package
        else rf"(from|import) {re.escape(stem)}\b"
    )
    own, around = _words(stem), _words("/".join(module.parent.parts[1:]))
    scores = {}
    for test, text in texts.items():
        pure = PurePosixPath(test)
        name, folders = _words(pure.stem) or _words(pure.parent.name), _words(str(pure.parent))
        scores[test] = (
            _NAMED_ALIKE * len(own & name) / max(len(own | name), 1)
            + _IMPORTS * bool(stem in text and imports.search(text))
            + _SAME_PACKAGE * len(around & folders) / max(len(around), 1)
        )
    uses = dict.fromkeys(texts, 0.0)
    for word in sorted(names):
        whole = re.compile(rf"{re.escape(word)}\b(?<!\w{re.escape(word)})")
        users = [test for test, text in texts.items() if whole.search(text)]
        for test in users:
            uses[test] += _USES_NAME / math.sqrt(len(users))
    return {test: scores[test] + min(uses[test], _USES_NAME) for test in texts}


def _words(text: str) -> set[str]:
    """Singular, since `formsets.py` may be tested by `test_formset.py`."""
    return {word.removesuffix("s") for word in {*re.findall(r"[a-z0-9]+", text.lower())} - _FILLERS}

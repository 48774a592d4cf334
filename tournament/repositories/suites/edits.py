"""Which tests one tree has that another lacks, or has in another form."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from tournament.repositories.suites import python_edits as python
from tournament.repositories.suites import rust
from tournament.repositories.suites.tree import Tree

_SETTINGS = re.compile(r"\.?pytest\.(ini|toml)")
_PROSE = (".md", ".rst", ".txt")


class Changed(NamedTuple):
    patterns: tuple[str, ...]
    """As `forge.suites.names.matches` reads them."""
    files: frozenset[str]
    """The files to run for them."""


def changed_tests(own: Tree, other: Tree, *, new: bool = False) -> Changed:
    """From the base, the tests that `other` edits or removes. With `new`, those that `own` brings.

    A test also counts as changed when a helper, fixture or data file of the tests that it uses is.
    """
    patterns: set[str] = set()
    for path in sorted({*own.changes, *other.changes} & own.paths):
        if own.text(path) == other.text(path) and path in other.paths:
            continue
        if path.endswith(".rs"):
            patterns.update(_in_rust(own, other, path, new))
        elif not own.is_for_tests(path):
            patterns.update([] if new else _in_doctests(own, other, path))
        elif path.endswith(".py"):
            patterns.update(_in_python(own, other, path))
        elif not _SETTINGS.fullmatch(PurePosixPath(path).name):
            patterns.update(_using_file(own, other, path))
    places = {pattern.partition("::")[0] for pattern in patterns}
    files = {
        path
        for path in (*own.test_modules, *(place for place in places if not place.endswith(".py")))
        if places & {path, *map(str, PurePosixPath(path).parents)}
    }
    return Changed(tuple(sorted(patterns)) if files or not new else (), frozenset(files))


def _in_python(own: Tree, other: Tree, path: str) -> Iterator[str]:
    mine = python.definitions(own.text(path))
    names = python.affected(mine, python.changed(mine, python.definitions(other.text(path))), set())
    pure = PurePosixPath(path)
    if path not in other.paths and path in own.test_modules:
        yield path
    else:
        yield from _patterns(path, names)
    shared = pure.name in ("conftest.py", "__init__.py")
    if python.EVERYTHING in names and path not in own.test_modules:
        yield str(pure.parent)
    classes = {name.partition("::")[0] for name in names if "::" in name}
    inherited = {name.partition("::")[2] for name in names if "::" in name}
    words = {name.rpartition("::")[2] for name in names} - {python.EVERYTHING}
    stem = pure.parent.name if pure.name == "__init__.py" else pure.stem
    imports = re.compile(rf"^\s*(from|import) .*\b{re.escape(stem)}\b", re.MULTILINE)
    for module in own.test_modules if words else ():
        text = own.text(module)
        beneath = shared and pure.parent in PurePosixPath(module).parents
        if module == path or beneath or (stem in text and imports.search(text)):
            theirs = python.definitions(text)
            if module != path:
                yield from _patterns(module, python.affected(theirs, set(), words))
            heirs = python.affected(theirs, set(), classes)
            if heirs & {*re.findall(r"^class (\w+)", text, re.MULTILINE)}:
                yield from _patterns(module, inherited)


def _patterns(path: str, names: set[str]) -> Iterator[str]:
    if python.EVERYTHING in names:
        yield path
    else:
        yield from (f"{path}::{name}" for name in names if name.rpartition("::")[0] not in names)


def _in_doctests(own: Tree, other: Tree, path: str) -> Iterator[str]:
    mine, theirs = own.text(path), other.text(path)
    if ">>>" not in mine:
        return
    if path.endswith(".py") and python.examples(mine) - python.examples(theirs):
        yield path
    if path.endswith(_PROSE) and not _only_grew(mine.splitlines(), theirs.splitlines()):
        yield path


def _in_rust(own: Tree, other: Tree, path: str, new: bool) -> Iterator[str]:
    mine, theirs = own.text(path), other.text(path)
    whole_file = own.is_for_tests(path)
    if new and not whole_file and path not in other.paths:
        return
    # A test is named after the root file of its binary, which a module only lies near.
    pure = PurePosixPath(path)
    crate = next((str(folder) for folder in pure.parents if folder.name == "src"), None)
    suite = next((str(folder) for folder in pure.parents if folder.name == "tests"), None)
    place = crate or (path if suite in (None, str(pure.parent)) else suite)
    tests, other_tests = rust.tests(mine), rust.tests(theirs)
    yield from (f"{place}::{name}" for name in tests if tests[name] != other_tests.get(name))
    before, after = (theirs, mine) if new else (mine, theirs)
    if not _only_grew(*(rust.helpers(text, whole_file=whole_file) for text in (before, after))):
        yield from [f"{place}::{name}" for name in tests] or [place]
    if not new and rust.examples(mine) - rust.examples(theirs):
        yield f"{path}::doc"


def _using_file(own: Tree, other: Tree, path: str) -> Iterator[str]:
    """Test data, or tests in a language that is not read here."""
    pure = PurePosixPath(path)
    grew = _only_grew(own.text(path).splitlines(), other.text(path).splitlines())
    if grew and not own.test_modules and path in other.paths:
        return
    if users := [module for module in own.test_modules if pure.name in own.text(module)]:
        yield from users
        return
    yield path
    if re.search("test|spec", pure.stem, re.IGNORECASE):
        # JUnit names need not say which file a test is in.
        yield "."
    holders = {folder for module in own.test_modules for folder in PurePosixPath(module).parents}
    yield str(next((folder for folder in pure.parents if folder in holders), "."))


def _only_grew(before: Sequence[str], after: Sequence[str]) -> bool:
    remaining = iter(after)
    return all(line in remaining for line in before)

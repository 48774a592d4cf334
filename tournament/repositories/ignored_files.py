"""Files that git ignores, which a project's code may still read. The sandbox has none of them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from forge.criteria import Criterion
from forge.definitions import is_test
from sandbox.jobs import Command, File, Program
from tournament.decision.git.repository import Repository
from tournament.decision.git.trees import some
from tournament.decision.sources import read_file
from tournament.decision.tool_state import is_tool_name

_TRANSLATIONS = {".mo": ".po", ".qm": ".ts"}
"""What is compiled, and from what. Any other ignored file could hold a secret."""
_MOST_BYTES = 4 * 2**20
_BUILT_OR_LITTER = (".pyc", ".so", ".pyd", ".o", ".c", ".cpp", ".log", ".orig", ".rej", ".swp")


def with_ignored_files(
    criteria: Sequence[Criterion],
    checkout: Path,
    base: Path,
    programs: Mapping[str, Program],
    data: Collection[str],
) -> tuple[list[Criterion], list[str]]:
    """Each command gets the compiled translations. The notes name those, and the rest."""
    names = [
        name
        for name in _beside_the_code(checkout, base)
        if not any(PurePosixPath(name).is_relative_to(given) for given in data)
    ]
    changed = {path for program in programs.values() for path in program.files}
    lent = [name for name in names if _is_current_translation(name, checkout, base, changed)]
    if sum((checkout / name).stat().st_size for name in lent) > _MOST_BYTES:
        lent = []
    notes = [f"The tests get these from your checkout, though git ignores them: {some(lent)}."]
    notes *= bool(lent)
    if lacking := [name for name in names if name not in lent]:
        notes.append(
            f"The sandbox lacks these, since git ignores them: {some(lacking)}. What needs them "
            "goes untested. If the code or the tests read them, run again with --data PATH."
        )
    files = {name: read_file(checkout / name) for name in lent}
    return [_with_files(one, files) for one in criteria], notes


def _beside_the_code(checkout: Path, base: Path) -> Iterator[str]:
    """Those in a Python package or among the tests. A folder that is wholly ignored is one name."""
    git = Repository(checkout)
    if git.ask("rev-parse", "--is-inside-work-tree") != "true":
        return
    listed = ("--others", "--ignored", "--exclude-standard", "--directory")
    for name in git.names("ls-files", *listed):
        path = PurePosixPath(name)
        if path.name.endswith((*_BUILT_OR_LITTER, "~", "version.py")) or (base / name).exists():
            continue
        if any(is_tool_name(part) or part.startswith(".") for part in path.parts):
            continue
        in_package = any((base / one / "__init__.py").exists() for one in path.parents[:-1])
        if in_package or is_test(f"{path.parent}/"):
            yield name


def _is_current_translation(name: str, checkout: Path, base: Path, changed: set[str]) -> bool:
    """Its source is the same for the base and every candidate as in the checkout."""
    path = PurePosixPath(name)
    if path.suffix not in _TRANSLATIONS or (checkout / name).is_symlink():
        return False
    source = str(path.with_suffix(_TRANSLATIONS[path.suffix]))
    ours, theirs = checkout / source, base / source
    present = ours.is_file() and theirs.is_file() and (checkout / name).is_file()
    return present and not changed & {source, name} and ours.read_bytes() == theirs.read_bytes()


def _with_files(criterion: Criterion, files: Mapping[str, File]) -> Criterion:
    check = criterion.check
    if not (files and check and isinstance(check.test, Command)):
        return criterion
    test = check.test.model_copy(update={"files": {**files, **check.test.files}})
    return criterion.model_copy(update={"check": check.model_copy(update={"test": test})})

"""Gives every candidate the same tests and runner settings, whatever it did to its own."""

import re
import shlex
import tomllib
from collections.abc import Callable, Collection
from typing import Any

import tomli_w

from sandbox.jobs import Command, File
from tournament.repositories.suites import rust
from tournament.repositories.suites.tree import Tree

_FOLDER = ".base-tests"
# Any other command may run tests that the setup has built, so the setup must see them.
_NEEDS_NO_BUILD = re.compile(r"\b(python3?|pytest|cargo)\b")
_PYTEST_SECTION = re.compile(r"^\[(?:tool:)?pytest\].*\n?(?:(?!\[).*\n?)*", re.MULTILINE)


def with_tests_of(owner: Tree, base: Tree, trees: Collection[Tree], command: str) -> Command:
    """The command, run on the base or any of `trees` with the tests that `owner` has.

    A file of the tests is simply laid over. One that also holds product code or dependencies is
    spliced here for each version of it, and a script picks the right one by its checksum.
    """
    files: dict[str, File] = {}
    script = []
    for path in sorted({path for tree in trees for path in tree.changes}):
        quoted = shlex.quote(f"./{path}")
        if any(tree.is_for_tests(path) for tree in ([base] if path in base.paths else trees)):
            if wanted := owner.file(path):
                files[path] = wanted
            elif path.endswith(".rs"):
                # Cargo.toml or a `mod` line may name it.
                script.append(f"[ ! -f {quoted} ] || : > {quoted}")
            else:
                script.append(f"rm -f {quoted}")
        elif splice := _splicer(path, base):
            versions = {file.sha256: file for tree in (base, *trees) if (file := tree.file(path))}
            for sha256, file in sorted(versions.items()):
                if (text := splice(file.text, owner.text(path))) != file.text:
                    spliced = File.of(text)
                    files[f"{_FOLDER}/{spliced.sha256[:16]}"] = spliced
                    script.append(f"swap {quoted} {sha256} {spliced.sha256[:16]}")
            removed = any(path not in tree.paths for tree in (base, *trees))
            if removed and not path.endswith(".rs") and (text := splice("", owner.text(path))):
                spliced = File.of(text)
                files[f"{_FOLDER}/{spliced.sha256[:16]}"] = spliced
                script.append(f"[ -e {quoted} ] || cp {_FOLDER}/{spliced.sha256[:16]} {quoted}")
    if script:
        swap = f'[ "$(sha256sum 2>/dev/null < "$1")" != "$2  -" ] || cp "{_FOLDER}/$3" "$1"'
        lines = [f'swap() {{ [ ! -f "$1" ] || {swap}; }}', *script, ""]
        files[f"{_FOLDER}/restore.sh"] = File.of("\n".join(lines))
        command = f"sh {_FOLDER}/restore.sh; {command}"
    return Command(command=command, files=files, after_setup=bool(_NEEDS_NO_BUILD.search(command)))


def _splicer(path: str, base: Tree) -> Callable[[str, str], str] | None:
    """What gives the first text with the tests, or the runner's settings, of the second."""
    name = path.rpartition("/")[2]
    if name.endswith(".rs") and path in base.paths:
        return rust.splice
    return {"pyproject.toml": _splice_toml, "setup.cfg": _splice_ini, "tox.ini": _splice_ini}.get(
        name
    )


def _splice_toml(text: str, wanted: str) -> str:
    try:
        own, other = tomllib.loads(text), tomllib.loads(wanted)
        settings: Any = other.get("tool", {}).get("pytest")
        if own.setdefault("tool", {}).pop("pytest", None) == settings:
            return text
    except (tomllib.TOMLDecodeError, AttributeError, TypeError):
        return text
    if settings is not None:
        own["tool"]["pytest"] = settings
    return tomli_w.dumps(own)


def _splice_ini(text: str, wanted: str) -> str:
    own, other = ("".join(_PYTEST_SECTION.findall(each)) for each in (text, wanted))
    return text if own.strip() == other.strip() else f"{_PYTEST_SECTION.sub('', text)}\n{other}"

"""Requirements as pip's files write them."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from tournament.repositories.manifests.sources import Sources

_OPTION = re.compile(r"(-[rce]|--requirement|--constraint|--editable)[\s=]*(.+)")
_FOLDER = re.compile(r"(?:[\w.-]+\s*@\s*)?(?:file:)?([^\[;#:]+?)\s*(?:\[(.*)\])?\s*([;#].*)?")


@dataclass
class Needs:
    packages: list[str] = field(default_factory=list)
    pins: list[str] = field(default_factory=list)
    folders: list[tuple[str, list[str]]] = field(default_factory=list)
    """Projects inside the repository, each with the extras that are asked of it."""
    skipped: list[str] = field(default_factory=list)
    """What was not followed, in words that hold no address."""

    def add(self, more: "Needs") -> None:
        self.packages += more.packages
        self.pins += more.pins
        self.folders += more.folders
        self.skipped += more.skipped


def name_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def read_lines(
    sources: Sources, lines: Iterable[str], folder: str = ".", seen: frozenset[str] = frozenset()
) -> Needs:
    """`folder` is the one to which `-r` and `-c` are relative."""
    needs = Needs()
    for written in lines:
        line = re.sub(r"(^|\s)#.*|\s--(hash|config-settings|global-option)[=\s]\S+", "", written)
        option = _OPTION.fullmatch(line := line.strip())
        if option and option[1] not in ("-e", "--editable"):
            included = read_file(sources, posixpath.join(folder, option[2]), seen)
            if option[1] in ("-c", "--constraint"):
                included = Needs(pins=included.packages + included.pins)
            needs.add(included)
        elif option or (line and not line.startswith("-")):
            _add_line(needs, sources, option[2] if option else line, folder)
        elif re.match(r"-[if]|--(extra-)?index-url|--find-links", line):
            needs.skipped.append("an index that a requirements file names (pip's settings count)")
    return needs


def _add_line(needs: Needs, sources: Sources, line: str, folder: str) -> None:
    if egg := re.fullmatch(r"(\w+\+\w+://.*)[#&]egg=([\w.\[\],-]+)(.*)", line):
        rest = egg[3] if "#" in egg[1] else egg[3].replace("&", "#", 1)
        line = f"{egg[2]} @ {egg[1]}{rest}"
    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        requirement = None
    if requirement and re.match(r"$|(?!file:)[\w+]+://", requirement.url or ""):
        needs.packages.append(str(requirement))
        return
    if local := _FOLDER.fullmatch(line):
        # pip takes a path from the current folder, and a manifest from its own.
        for path in map(posixpath.normpath, (posixpath.join(folder, local[1]), local[1])):
            if sources.has(f"{path}/pyproject.toml") or sources.has(f"{path}/setup.py"):
                needs.folders.append((path, re.findall(r"[\w.-]+", local[2] or "")))
                return
    needs.skipped.append("a requirement's address" if "://" in line else f"the requirement {line}")


def read_file(sources: Sources, path: str, seen: frozenset[str] = frozenset()) -> Needs:
    if "://" in path:
        return Needs(skipped=["a requirements file at an address"])
    path = posixpath.normpath(path)
    if (text := sources.text(path)) is None:
        return Needs(skipped=[f"{path}, which is missing"])
    lines = [] if path in seen else text.replace("\\\n", " ").splitlines()
    return read_lines(sources, lines, posixpath.dirname(path), seen | {path})

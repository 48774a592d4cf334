"""Tells a failure that the sandbox's contents caused from one that the program did."""

import re
import sys
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from sandbox.jobs import Outcome, Program

# Python names a submodule only if its package is there, so a dotted name is the program's mistake.
_MODULE = re.compile(r"No module named \\?'?(\w+)(?![\w.])|No package metadata was found for (\S+)")
_SYSTEM = re.compile(
    r"(?:sh: (?:line )?\d+|bash|env): '?([\w.+-]+)'?: (?:(?:command )?not found|No such file)"
    r"|returncode=127,.*?stderr=b?['\"]([\w.+-]+): No such file"
    r"|([\w.+-]+\.so[\d.]*): cannot open shared object file"
    r"|fatal error: '?([\w./+-]+\.h(?:pp)?)(?:: No such file|' file not found)"
    r"|cannot find (-l[\w.+-]+)|linker `([\w.+-]+)` not found"
    r"|Command '\[?'?([\w.+-]+)[^\n]*' returned non-zero exit status 127"
    r"|no matching package named `([\w-]+)` found"
)
_NO_FILE = re.compile(r"No such file or directory: '([\w.+/-]+)'")
_STARTS_PROGRAMS = re.compile(rb"subprocess|os\.exec|os\.spawn")
_SYSTEM_FOLDERS = ("/usr/", "/etc/", "/bin/", "/sbin/", "/lib/", "/opt/")
# Standard modules that the sandbox's Python is built or copied without.
_LEFT_OUT = {"tkinter", "_tkinter", "turtle", "idlelib", "lib2to3", "test"}


def own_names(programs: Iterable[Program]) -> set[str]:
    """The names of files and folders that belong to the candidates, and not to the sandbox."""
    paths = (PurePosixPath(path) for one in programs for path in (*one.files, *one.removed))
    return {name for path in paths for name in (*path.parts, path.stem)}


def missing(outcome: Outcome, program: Program | None, own: Collection[str]) -> list[str]:
    """The third-party modules, tools and system files for lack of which `outcome` failed."""
    text = "\n".join([outcome.detail, *outcome.calls])
    modules = {name for found in _MODULE.findall(text) for name in found if name}
    # A standard module that no Linux has, such as msvcrt, is the program's own choice.
    names = {
        m for m in modules if m not in sys.stdlib_module_names or m in _LEFT_OUT or m[0] == "_"
    }
    names |= {name for found in _SYSTEM.findall(text) for name in found if name}
    sources = [file.data for file in program.files.values()] if program else []
    for name in _NO_FILE.findall(text):
        named = (s for s in sources if name.encode() in s)
        tool = "." not in name and "/" not in name and any(map(_STARTS_PROGRAMS.search, named))
        if tool or name.startswith(_SYSTEM_FOLDERS):
            names.add(name)
    return sorted(name for name in names if name not in own)


def remedy(names: Iterable[str]) -> str:
    return (
        f"The sandbox does not have {', '.join(names)}. Add a package to `packages` or `apt`, "
        "and a file that git ignores to `data`."
    )

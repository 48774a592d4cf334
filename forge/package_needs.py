"""Which of some packages the source of programs and checks asks for.

A package's name need not be that of its module, so this is a first guess: a cell then says what is
still missing.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from forge.criteria import Check
from forge.missing import own_names
from forge.program_needs import third_party_modules
from sandbox.jobs import Command, Program, Script

_IMPORT = re.compile(r"\b(?:import|from)[ \t]+([\w., \t]+)")
_QUOTED = re.compile(r"""["']([\w.-]+)["']""")
_COMPUTED = re.compile(r"""\b(?:import_module|__import__)\(\s*[^"'\s]""")
_PROBE = """\
import importlib.metadata as m, importlib.util as u, sys
for name in sys.argv[2:]: u.find_spec(name) or print("lacks", name)
for found in (d for name in sys.argv[1].split() for d in m.distributions(name=name)):
    for one in found.requires or (): "extra" in one and print("may-use", one.split()[0])
"""


def canonical(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


@dataclass(frozen=True)
class Needs:
    modules: tuple[str, ...]
    """Third-party ones that are imported."""
    packages: tuple[str, ...]
    """Those whose names suggest that they are needed."""


def needs_of(programs: Sequence[Program], checks: Sequence[Check], offered: Sequence[str]) -> Needs:
    programs = [*programs, *(one for c in checks for one in (*c.must_pass, *c.must_fail))]
    scripts = [
        Program(files={**test.files, "check.py": test.source})
        for check in checks
        for test in check.tests
        if isinstance(test, Script)
    ]
    modules: set[str] = set()
    words: set[str] = set()
    for program in (*programs, *scripts):
        own = own_names([program])
        for file in (file for path, file in program.files.items() if path.endswith(".py")):
            modules |= third_party_modules(file.data) - own
            # Also in a script that is held as a string.
            words |= {*re.findall(r"\w+", " ".join(_IMPORT.findall(file.text)))}
    texts = [file.text for one in programs for file in one.files.values()]
    # As in engine="pyarrow". A check may quote a name only to forbid it.
    words |= {word for text in texts for word in _QUOTED.findall(text)}
    unreadable = any(one.setup for one in programs) or any(map(_COMPUTED.search, texts))
    named = set(map(canonical, words | modules))
    others = {canonical(one) for one in modules} - set(map(canonical, offered))
    packages = (
        name
        for name in offered
        if unreadable or canonical(name) in named or any(m in canonical(name) for m in others)
    )
    return Needs(tuple(sorted(modules)), tuple(packages))


def probe(packages: Iterable[str], modules: Iterable[str]) -> Command:
    """Prints the `modules` that are missing, and the optional dependencies of `packages`."""
    words = ["python", "-c", _PROBE, " ".join(filter(None, map(canonical, packages))), *modules]
    return Command(command=f"{shlex.join(words)} | sort -u > /tmp/.report", reports=True)


def read_probe(report: str) -> tuple[set[str], set[str]]:
    """The modules that are missing, and the packages that the installed ones may import."""
    absent, optional = (re.findall(rf"(?m)^{word} (\S+)", report) for word in ("lacks", "may-use"))
    return set(map(canonical, absent)), set(map(canonical, optional))

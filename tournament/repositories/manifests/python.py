"""A Python project's environment and setup."""

import re
import shlex
import sys

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from sandbox import Environment, EnvironmentRefused
from sandbox.environment import PythonProject
from sandbox.environments import interpreters, wheels
from tournament.errors import InputError
from tournament.repositories.manifests import cargo, purposes
from tournament.repositories.manifests.distribution import read_distribution
from tournament.repositories.manifests.old_pytest import older_pytest
from tournament.repositories.manifests.project import Project
from tournament.repositories.manifests.python_needs import PythonNeeds, gather
from tournament.repositories.manifests.requirements import name_of
from tournament.repositories.manifests.sources import Sources

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "Pipfile")

_COMPILED = re.compile(r"Extension\b|ext[_-]modules|cythonize|cffi_modules|mypycify")
_COMPILING_TOOLS = {"cython", "meson-python", "scikit-build", "scikit-build-core", "pybind11"}
_RUST_TOOLS = {"maturin", "setuptools-rust"}


def has_manifest(sources: Sources) -> bool:
    return any(map(sources.has, MANIFESTS)) or bool(purposes.requirements_files(sources))


def has_tests(sources: Sources) -> bool:
    return any(map(purposes.is_test_file, sources.paths))


class UnsuitablePython(InputError):
    """The project's manifests ask for another version."""


def release_of(described: str) -> str | None:
    """The version that setuptools-scm would make of what `git describe` printed."""
    parts = re.fullmatch(
        r"(?:.*?[-_/])??v?(\d+\.\d.*?|\d+)(?:-(\d+)-g\w+)?(?:-dirty)?", described.strip()
    )
    try:
        version = Version(parts[1] if parts else "")
    except InvalidVersion:
        return None
    assert parts
    if not int(parts[2] or 0):
        return str(version)
    last = str(version.public).partition(".dev")[0]
    following = re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), last)
    return f"{last if version.is_devrelease else following}.dev{parts[2]}"


def _choose_python(wanted: str, named: str | None) -> tuple[str | None, tuple[int, ...]]:
    """The environment's `python`, and its version."""
    try:
        allowed = SpecifierSet(wanted)
    except InvalidSpecifier:
        allowed = SpecifierSet()

    def suits(python: interpreters.Interpreter | None) -> bool:
        return python is not None and ".".join(map(str, python.version)) in allowed

    try:
        python = interpreters.find(named)
    except EnvironmentRefused as error:
        raise InputError(f"--python: {error}") from None
    if suits(python):
        return named, python.version
    ours = sys.version_info.minor
    for minor in () if named else (*range(ours + 1, ours + 10), *range(ours - 1, 7, -1)):
        if (other := interpreters.of_version(f"3.{minor}")) and suits(other):
            return f"3.{minor}", other.version
    raise UnsuitablePython(
        f"The project needs Python {wanted}, and {named or 'this one'} is "
        f"{python.build.split()[0]}. Pass --python PATH."
    )


def _compilers(sources: Sources, needs: PythonNeeds) -> tuple[str, ...]:
    manifests = [
        sources.text(f"{folder}/{name}") or ""
        for folder in needs.distributions
        for name in ("setup.py", "pyproject.toml", "build.py")
    ]
    tools = set(map(name_of, needs.build))
    suffixes = {path.rpartition(".")[2] for path in sources.paths}
    declared = tools & _COMPILING_TOOLS or any(map(_COMPILED.search, manifests))
    if not (needs.build and declared):
        return ()
    if suffixes & {"cpp", "cc", "cxx", "hpp", "pyx"}:
        return ("gcc", "g++")
    return ("gcc",) if "c" in suffixes or "cffi" in tools else ()


def _setup(sources: Sources, needs: PythonNeeds, version: str | None) -> str:
    words, root = ["python", wheels.BUILDER], needs.distributions["."]
    if release := release_of(version or "") if root.build else root.version:
        words += ["--version", release]
    if root.name and not root.build:
        words += ["--name", root.name]
    for folder, each in needs.distributions.items():
        if not each.build:
            inner = "src" if folder == "." else f"{folder}/src"
            has_src = any(path.startswith(f"{inner}/") for path in sources.paths)
            words += ["--path", folder, *["--path", inner] * has_src]
    built = [folder for folder, each in needs.distributions.items() if each.build]
    return shlex.join([*words, *reversed(built)])


def read_python(
    sources: Sources, python: str | None, version: str | None, installed: bool
) -> Project:
    """With `installed`, the user's own command sees to the dependencies, so none is required."""
    wanted = read_distribution(sources, ".").python
    chosen, number = _choose_python(wanted, python)
    needs = gather(sources, "{}.{}".format(*number))
    notes = [f"The manifests were read without {each}." for each in dict.fromkeys(needs.skipped)]
    if chosen != python:
        notes.append(f"The project needs Python {wanted}, so its commands run on {chosen}.")
    if needs.distributions["."].unknown and not installed:
        if not (needs.required or purposes.requirements_files(sources)):
            raise InputError(
                "Only running setup.py would tell what the project needs. "
                'Pass --install "pip install -e ." to have it run in the sandbox.'
            )
        notes.append("setup.py computes its dependencies. If one is missing, pass --install CMD.")
    required, optional = needs.required, needs.optional
    # Without it no test runs. Its failure also tells a bad index from one missing package.
    if "pytest" not in needs.names:
        older = older_pytest(sources, [*required, *optional, *needs.pins])
        if older:
            notes.append(
                f"{older[1]} has a hook that a newer pytest refuses, so {older[0]} is used."
            )
        required = [*required, older[0] if older else "pytest"]
        optional = [each for each in optional if each != "pytest"]
    project = PythonProject(
        names=tuple(needs.names),
        required=() if installed else tuple(dict.fromkeys(required)),
        optional=tuple(dict.fromkeys(required + optional if installed else optional)),
        locked=tuple(dict.fromkeys(needs.pins)),
        build=tuple(dict.fromkeys(needs.build)),
    )
    environment = Environment(python=chosen, project=project, apt=_compilers(sources, needs))
    if _RUST_TOOLS & set(map(name_of, needs.build)):
        environment = environment.plus(cargo.read_cargo(sources).environment)
    return Project(environment, _setup(sources, needs, version), tuple(notes))


def added_packages(base: Sources, candidate: Sources) -> list[str]:
    """What the candidate's manifests ask for, and the base's did not in the same words."""
    python = "{}.{}".format(*sys.version_info)
    before, after = gather(base, python), gather(candidate, python)
    known = {*before.required, *before.optional, *before.build}
    # A tool that only builds is installed apart, so it does not meet a need at run time.
    new = [each for each in after.required if each not in before.required + before.optional]
    new += [each for each in after.optional + after.build if each not in known]
    return list(dict.fromkeys(new))

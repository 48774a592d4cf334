"""Works out a project's environment from its manifests. Nothing here runs the project's code."""

import re
from collections.abc import Mapping
from pathlib import Path

from packaging.requirements import Requirement

from sandbox import Environment, File
from sandbox.environment import Install
from sandbox.environments.install_command import RESTORE
from sandbox.files import host_path
from tournament.errors import InputError
from tournament.repositories.manifests import cargo
from tournament.repositories.manifests import python as python_project
from tournament.repositories.manifests.project import Project
from tournament.repositories.manifests.requirements import name_of
from tournament.repositories.manifests.sources import Sources, UnreadableManifest

__all__ = ["Project", "added_dependencies", "added_names", "cargo_environment", "read_project"]

_OTHER_MANIFESTS = {
    "package.json": '--install "npm ci" --apt npm',
    "go.mod": '--install "go mod download" --apt golang-go',
    "pom.xml": '--install "mvn dependency:go-offline" --apt maven',
    "Gemfile": "--install CMD",
    "build.gradle": "--install CMD",
    "build.gradle.kts": "--install CMD",
    "composer.json": "--install CMD",
    "mix.exs": "--install CMD",
}
_MAY_BE_A_MANIFEST = re.compile(r"\.(toml|cfg|ini|txt|in|pip|lock)$|(^|/)(setup\.py|Pipfile)$")


def read_project(
    base: Path, *, python: str | None = None, install: str | None = None, version: str | None = None
) -> Project:
    """The environment and setup for the revision whose files are in `base`.

    `python` names the interpreter for the project's commands. `install` is a shell command that
    fetches what the manifests do not tell. `version` is what `git describe` printed.
    Raises `InputError`, which asks for what cannot be worked out.
    """
    sources = Sources(base)
    if install is None:
        return _read(sources, python, version, installed=False)
    if not install.strip():
        raise InputError('--install is empty. Give a command, such as "npm ci".')
    try:
        project = _read(sources, python, version, installed=True)
    except UnreadableManifest as error:
        project = Project(Environment(python=python), notes=(error.fault,))
    step = Environment(packages=("pip",), install=Install(command=install, folder=host_path(base)))
    note = "The install command ran on the base only. Build each candidate in the test command."
    return Project(
        project.environment.plus(step),
        f"{RESTORE} && ({project.setup})" if project.setup else RESTORE,
        (*project.notes, *[note] * (project.setup is None)),
    )


def _read(sources: Sources, python: str | None, version: str | None, installed: bool) -> Project:
    declared, tested = python_project.has_manifest(sources), python_project.has_tests(sources)
    if sources.has("Cargo.toml") and not (declared and tested):
        rust = cargo.read_cargo(sources)
        return Project(rust.environment.plus(Environment(python=python)), rust.setup, rust.notes)
    other = next(filter(sources.has, _OTHER_MANIFESTS), None)
    if other and not tested:
        if installed:
            return Project(Environment(python=python))
        raise InputError(
            f"Dependencies are not read from {other}. Pass {_OTHER_MANIFESTS[other]} to fetch "
            "them, or --install true if there are none."
        )
    if not (declared or any(path.endswith(".py") for path in sources.paths)):
        return Project(Environment(python=python))
    project = python_project.read_python(sources, python, version, installed)
    if sources.has("Cargo.toml"):
        both = project.environment.plus(cargo.read_cargo(sources).environment)
        return Project(both, project.setup, project.notes)
    return project


def _added(base: Path, changed: Mapping[str, File]) -> tuple[Environment, list[str]]:
    if not any(map(_MAY_BE_A_MANIFEST.search, changed)):
        return Environment(), []
    before, after = Sources(base), Sources(base, changed)
    try:
        packages = python_project.added_packages(before, after)
        rusty = any(map(cargo.is_manifest, changed))
        names, crates = cargo.added_crates(before, after) if rusty else ([], ())
    except UnreadableManifest:
        # The candidate's build will fail on it, and say why.
        return Environment(), []
    if addressed := [each for each in packages if Requirement(each).url]:
        raise InputError(
            f"It adds {name_of(addressed[0])} from an address. Only an index's wheels are "
            "installed for a candidate: add that package to the base first."
        )
    environment = Environment(packages=tuple(packages), wheels_only=bool(packages), crates=crates)
    return environment, list(dict.fromkeys([*map(name_of, packages), *names]))


def added_dependencies(base: Path, changed: Mapping[str, File]) -> Environment:
    """What a candidate's manifests ask for beyond the base's: wheels, and a registry's crates.

    Raises `InputError` for a dependency on anything else.
    """
    return _added(base, changed)[0]


def added_names(base: Path, changed: Mapping[str, File]) -> list[str]:
    """The packages and crates of `added_dependencies`, for asking the user's consent."""
    return _added(base, changed)[1]


def cargo_environment(files: Mapping[str, File]) -> Environment:
    """Rust, with the crates of the Cargo.toml and Cargo.lock among a program's `files`."""
    texts = {path: file.text for path, file in files.items() if cargo.is_manifest(path)}
    return Environment(rust=True, crates=cargo.crates_of(texts))

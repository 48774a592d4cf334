"""What one folder's pyproject.toml, setup.cfg and setup.py declare."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any

from packaging.utils import canonicalize_name

from tournament.repositories.manifests import poetry
from tournament.repositories.manifests.setup_py import setup_arguments
from tournament.repositories.manifests.sources import Sources, strings, table

# A back end asks for these only once it runs, when there is no network any more.
_ASKED_LATER = {
    "hatchling": ["editables"],
    "pdm": ["editables"],
    "setuptools": ["setuptools", "wheel"],
    "mesonpy": ["ninja", "patchelf"],
    "scikit_build_core": ["cmake", "ninja"],
}


@dataclass
class Distribution:
    """Requirements are lines as in a requirements file."""

    name: str = ""
    version: str = ""
    python: str = ""
    dependencies: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    """Named lists that are not published: dependency groups, and each tool's own kind."""
    build: list[str] = field(default_factory=list)
    """Empty for a project that is only put on the path."""
    local: dict[str, str] = field(default_factory=dict)
    """The folders of dependencies that live in the repository, by name."""
    unknown: bool = False
    """Only running setup.py would tell all the dependencies."""

    def add(self, lists: dict[str, list[str]], name: str, lines: list[str]) -> None:
        # Old setuptools writes a condition after the extra's name, or in place of one.
        name, _, marker = name.partition(":")
        lines = [f"{line} ; {marker}" if marker and ";" not in line else line for line in lines]
        (lists.setdefault(canonicalize_name(name), []) if name else self.dependencies).extend(lines)


def read_distribution(sources: Sources, folder: str) -> Distribution:
    found = Distribution()
    pyproject = sources.toml(f"{folder}/pyproject.toml")
    config = sources.ini(f"{folder}/setup.cfg")
    script = sources.text(f"{folder}/setup.py")
    _setup_cfg(found, config)
    if script is not None:
        _setup_py(found, script, sources, folder)
    _poetry(found, table(pyproject, "tool", "poetry"))
    _project(found, pyproject)
    _groups(found, pyproject)
    _uv_sources(found, table(pyproject, "tool", "uv"), sources, folder)
    system = table(pyproject, "build-system")
    refused = any(
        table(pyproject, "tool", tool).get(key) is False
        for tool, key in (("poetry", "package-mode"), ("uv", "package"), ("pdm", "distribution"))
    )
    if refused or not (script is not None or (system and found.name) or "options" in config):
        found.build = []
    else:
        backend = re.split(r"[.:]", str(system.get("build-backend", "setuptools")))[0]
        found.build += strings(system.get("requires")) + _ASKED_LATER.get(backend, [])
        found.build.append("tomli; python_version < '3.11'")
        if script and not system and re.search(r"^\s*(from|import) Cython", script, re.MULTILINE):
            found.build.append("cython")
    return found


def _setup_cfg(found: Distribution, config: dict[str, dict[str, str]]) -> None:
    def lines(value: str) -> list[str]:
        if value.startswith("file:"):
            return [f"-r {name.strip()}" for name in value[5:].split(",")]
        # On one line, a semicolon parts requirements, unless a marker follows it.
        return strings(re.sub(r";\s*(?!\s*\(*(python_|sys_|os_|platform_|implem))", "\n", value))

    options = {key.replace("-", "_"): value for key, value in config.get("options", {}).items()}
    found.name = config.get("metadata", {}).get("name", "")
    found.python = options.get("python_requires", "")
    found.dependencies += lines(options.get("install_requires", ""))
    found.build += lines(options.get("setup_requires", ""))
    found.add(found.groups, "tests", lines(options.get("tests_require", "")))
    for name, value in config.get("options.extras_require", {}).items():
        found.add(found.extras, name, lines(value))


def _setup_py(found: Distribution, script: str, sources: Sources, folder: str) -> None:
    def is_file(name: str) -> bool:
        return bool(re.fullmatch(r"[\w./-]*req[\w./-]*\.(txt|in)", name)) and sources.has(
            f"{folder}/{name}"
        )

    arguments = setup_arguments(script, is_file)
    if isinstance(name := arguments.get("name"), str):
        found.name = name
    if isinstance(python := arguments.get("python_requires"), str):
        found.python = python
    needed = arguments.get("install_requires", [])
    found.unknown = needed is None or (isinstance(needed, list) and None in needed)
    found.dependencies += strings(needed)
    found.build += strings(arguments.get("setup_requires"))
    found.add(found.groups, "tests", strings(arguments.get("tests_require")))
    for extra, lines in table(arguments, "extras_require").items():
        found.add(found.extras, extra, strings(lines))


def _poetry(found: Distribution, tool: dict[str, Any]) -> None:
    dependencies = table(tool, "dependencies")
    found.name, found.version = str(tool.get("name", found.name)), str(tool.get("version", ""))
    if "|" not in (python := str(dependencies.get("python", ""))):
        found.python = poetry.specifier(python) or found.python
    found.dependencies += poetry.lines(dependencies)
    for extra, names in table(tool, "extras").items():
        wanted = set(map(canonicalize_name, strings(names)))
        chosen = {
            key: dependencies[key] for key in dependencies if canonicalize_name(key) in wanted
        }
        found.add(found.extras, extra, list(poetry.lines(chosen, optional=True)))
    found.add(found.groups, "dev", list(poetry.lines(table(tool, "dev-dependencies"))))
    for name, group in table(tool, "group").items():
        found.add(found.groups, name, list(poetry.lines(table(group, "dependencies"))))


def _project(found: Distribution, pyproject: dict[str, Any]) -> None:
    def files(entry: Any) -> list[str]:
        return [
            f"-r {name}" for name in strings(table(entry).get("file", table(entry).get("files")))
        ]

    project, flit = table(pyproject, "project"), table(pyproject, "tool", "flit", "metadata")
    dynamic = table(pyproject, "tool", "setuptools", "dynamic")
    hooks = table(pyproject, "tool", "hatch", "metadata", "hooks")
    found.name = str(project.get("name") or flit.get("module") or found.name)
    found.version = str(project.get("version", found.version))
    found.python = str(project.get("requires-python", found.python))
    found.dependencies += strings(project.get("dependencies")) + strings(flit.get("requires"))
    found.dependencies += files(dynamic.get("dependencies")) + files(hooks.get("requirements_txt"))
    # uv-dynamic-versioning's lists may name the project's own version, which nothing needs here.
    versioned = table(hooks, "uv-dynamic-versioning")
    found.dependencies += [
        line.partition("=={{")[0] for line in strings(versioned.get("dependencies"))
    ]
    for lists in (table(project, "optional-dependencies"), table(flit, "requires-extra")):
        for name, lines in lists.items():
            found.add(found.extras, name, strings(lines))
    for name, entry in table(dynamic, "optional-dependencies").items():
        found.add(found.extras, name, files(entry))


def _groups(found: Distribution, pyproject: dict[str, Any]) -> None:
    groups = {
        canonicalize_name(name): items
        for name, items in table(pyproject, "dependency-groups").items()
        if isinstance(items, list)
    }

    def expand(name: str, seen: frozenset[str]) -> list[str]:
        items = [] if name in seen else groups.get(canonicalize_name(name), [])
        included = strings([table(item).get("include-group") for item in items])
        return strings(items) + [line for each in included for line in expand(each, seen | {name})]

    for group in groups:
        found.add(found.groups, group, expand(group, frozenset()))
    tool = table(pyproject, "tool")
    for manager in ("uv", "rye"):
        found.add(found.groups, "dev", strings(table(tool, manager).get("dev-dependencies")))
    for name, lines in table(tool, "pdm", "dev-dependencies").items():
        found.add(found.groups, name, strings(lines))
    for name, settings in table(tool, "hatch", "envs").items():
        lines = [
            *strings(table(settings).get("dependencies")),
            *strings(table(settings).get("extra-dependencies")),
            *(f".[{extra}]" for extra in strings(table(settings).get("features"))),
        ]
        found.add(found.groups, "dev" if name == "default" else name, lines)


def _uv_sources(found: Distribution, uv: dict[str, Any], sources: Sources, folder: str) -> None:
    places = {canonicalize_name(name): table(each) for name, each in table(uv, "sources").items()}
    for name, place in places.items():
        if "path" in place:
            found.local[name] = posixpath.normpath(f"{folder}/{place['path']}")
    for pattern in strings(table(uv, "workspace").get("members")):
        member = re.escape(posixpath.normpath(f"{folder}/{pattern}")).replace(r"\*", "[^/]*")
        for path in filter(re.compile(rf"{member}/pyproject\.toml").fullmatch, sources.paths):
            if isinstance(title := table(sources.toml(path), "project").get("name"), str):
                found.local[canonicalize_name(title)] = posixpath.dirname(path)

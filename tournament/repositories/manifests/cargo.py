"""A Rust package's or workspace's environment and setup."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from sandbox import Environment, EnvironmentRefused
from sandbox.environment import CargoProject
from sandbox.environments import crates
from tournament.errors import InputError
from tournament.repositories.manifests.project import Project
from tournament.repositories.manifests.sources import Sources, table

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


def is_manifest(path: str) -> bool:
    return posixpath.basename(path) in ("Cargo.toml", "Cargo.lock")


def crates_of(texts: Mapping[str, str]) -> tuple[CargoProject, ...]:
    """For the topmost Cargo.toml among `texts`, which are by path."""
    roots = [path for path in texts if posixpath.basename(path) == "Cargo.toml"]
    if not roots:
        return ()
    prefix = min(roots, key=lambda path: (path.count("/"), path)).removesuffix("Cargo.toml")
    kept = [path for path in (*roots, f"{prefix}Cargo.lock") if path in texts]
    inside = [(path.removeprefix(prefix), texts[path]) for path in kept if path.startswith(prefix)]
    return (CargoProject(manifests=tuple(sorted(inside))),)


def _texts(sources: Sources) -> dict[str, str]:
    return {path: sources.text(path) or "" for path in sources.paths if is_manifest(path)}


def _toolchain(sources: Sources) -> tuple[bool | str, tuple[str, ...]]:
    text = sources.text("rust-toolchain.toml") or sources.text("rust-toolchain") or ""
    named = re.search(
        r"""^\s*channel\s*=\s*["'](.+?)["']|\A\s*([\w.-]+)\s*\Z""", text, re.MULTILINE
    )
    if not named:
        return True, ()
    channel = named[1] or named[2]
    try:
        crates.toolchain(channel)
    except EnvironmentRefused:
        return True, (f"The project names Rust {channel}, which is not here. The default is used.",)
    return channel, ()


def read_cargo(sources: Sources) -> Project:
    rust, notes = _toolchain(sources)
    scope = " --workspace" if "workspace" in sources.toml("Cargo.toml") else ""
    # A test that does not compile is for the tests to report. It does not make the build invalid.
    setup = f"cargo test{scope} --no-run || cargo build"
    return Project(Environment(rust=rust, crates=crates_of(_texts(sources))), setup, notes)


def _dependencies(manifest: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    owners = [manifest, table(manifest, "workspace"), *table(manifest, "target").values()]
    kinds = [*_KINDS, *(kind.replace("-", "_") for kind in _KINDS[1:])]
    lists = [table(owner, kind) for owner in owners for kind in kinds]
    for each in (
        *lists,
        *map(table, table(manifest, "patch").values()),
        table(manifest, "replace"),
    ):
        for name, value in each.items():
            entry = value if isinstance(value, dict) else {"version": value}
            yield str(entry.get("package", name)), entry


def _wanted(sources: Sources) -> dict[str, tuple[str, bool]]:
    """For each thing to fetch, by its exact words: its name, and whether it is from a registry."""
    wanted = {}
    for path in filter(is_manifest, sources.paths):
        manifest = sources.toml(path)
        if path.endswith(".lock"):
            packages = manifest.get("package")
            for entry in map(table, packages if isinstance(packages, list) else []):
                if source := str(entry.get("source", "")):
                    key = f"{entry.get('name')} {entry.get('version')} {source}"
                    wanted[key] = str(entry.get("name")), not source.startswith("git+")
            continue
        for name, entry in _dependencies(manifest):
            place = posixpath.normpath(
                posixpath.join(posixpath.dirname(path), str(entry.get("path")))
            )
            outside = place.startswith(("..", "/"))
            if "path" not in entry or outside:
                published = not (outside or entry.keys() & {"git", "registry-index"})
                wanted[f"{name} {sorted(entry.items())}"] = name, published
    return wanted


def added_crates(base: Sources, candidate: Sources) -> tuple[list[str], tuple[CargoProject, ...]]:
    """The names of what the candidate's manifests add or change, and what fetches them."""
    before = _wanted(base)
    new = [each for key, each in _wanted(candidate).items() if key not in before]
    if unpublished := [name for name, published in new if not published]:
        raise InputError(
            f"It adds the crate {unpublished[0]} from git or from outside the repository. "
            "Only a registry's crates are fetched for a candidate: add that one to the base first."
        )
    return sorted({name for name, _ in new}), crates_of(_texts(candidate)) if new else ()

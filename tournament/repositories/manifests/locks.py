"""The versions that a Python project's lock file holds."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from packaging.utils import canonicalize_name

from tournament.repositories.manifests.sources import Sources, UnreadableManifest, strings, table

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock")

_NOT_FROM_AN_INDEX = {"editable", "virtual", "directory", "path", "git", "vcs", "archive"}


def _entries(sources: Sources, name: str) -> Iterator[dict[str, Any]]:
    if name != "Pipfile.lock":
        lock = sources.toml(name)
        packages = lock.get("package", lock.get("packages"))
        yield from map(table, packages if isinstance(packages, list) else [])
        return
    try:
        lock = json.loads(sources.text(name) or "")
    except ValueError as error:
        raise UnreadableManifest(name, str(error)) from None
    for package, entry in (table(lock, "develop") | table(lock, "default")).items():
        yield {**table(entry), "name": package}


def read_pins(sources: Sources) -> list[str]:
    """As pip's constraints: they hold a package's version, and install nothing by themselves."""
    versions: dict[str, dict[str, str]] = defaultdict(dict)
    name = next(filter(sources.has, LOCK_FILES), None)
    for entry in _entries(sources, name) if name else ():
        source = table(entry, "source")
        if "version" in entry and not _NOT_FROM_AN_INDEX & {
            *entry,
            *source,
            str(source.get("type")),
        }:
            markers = strings(
                entry.get("resolution-markers") or entry.get("markers") or entry.get("marker")
            )
            marker = " or ".join(f"({each})" for each in markers)
            versions[canonicalize_name(str(entry.get("name")))][str(entry["version"])] = marker
    # A package that is locked at several versions has each under its condition.
    return [
        f"{package}=={version.lstrip('=')}{f' ; {marker}' if len(choices) > 1 else ''}"
        for package, choices in versions.items()
        for version, marker in choices.items()
        if len(choices) == 1 or (marker and "extra" not in marker and "groups" not in marker)
    ]

"""Paths as they are typed in a decision file."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

from sandbox.environment import Mount
from sandbox.files import host_path
from tournament.common.user_files import did_you_mean, missing
from tournament.decision.places import remember
from tournament.errors import InputError

_LOCAL_PACKAGE = re.compile(
    r"(?P<name>[\w.-]+(?:\[.*?\])?\s*@\s*)?(?:file:(?!//))?"
    r"(?P<path>[.~][^;\[]*?|[^;\[:@<>=]*[/\\][^;\[:]*?|[^;\[:@<>=]+\.(?:whl|zip|tar\.gz))"
    r"(?P<rest>(?:\[.*\])?\s*(?:;.*)?)"
)


def find(home: Path, typed: str) -> Path:
    """As typed on any system: with either slash, and accents in either Unicode form."""
    forms = [unicodedata.normalize(form, typed.replace("\\", "/")) for form in ("NFC", "NFD")]
    paths = [home / os.path.expanduser(form) for form in (typed, *forms)]
    return next(filter(os.path.exists, paths), paths[1])


def inside(path: str) -> str:
    path = posixpath.normpath(path)
    if posixpath.isabs(path) or path.split("/")[0] in (".", ".."):
        raise InputError(f"{path} would lie outside the sandbox's folder. Use a relative path.")
    return path


def module_paths(module: str) -> list[str]:
    """Where a module may be, given as a path or as a dotted name."""
    module = module.replace("\\", "/").removeprefix("./")
    stem = module.replace(".", "/")
    forms = [module] if module.endswith(".py") else [f"{stem}.py", f"{stem}/__init__.py"]
    return [*forms, *(f"src/{form}" for form in forms)]


def module_among(module: str, files: Collection[str]) -> str:
    if spelt := [one for one in module_paths(module) if one in files]:
        return spelt[0]
    hint = did_you_mean(module, files) or " Give its path within the folder."
    raise InputError(f"it has no module {module!r}.{hint}")


def anchored(home: Path, requirement: str) -> str:
    """A local wheel or folder by its absolute path, and any other requirement as it is."""
    if not (local := _LOCAL_PACKAGE.fullmatch(requirement.strip())):
        return requirement
    path = find(home, local["path"])
    if not path.exists() and not (path := find(Path(), local["path"])).exists():
        raise InputError(missing(find(home, local["path"])))
    place = f"{local['name']}{path.resolve().as_uri()}" if local["name"] else path.resolve()
    return f"{place}{local['rest']}"


def mount(name: str, path: Path) -> Mount:
    if not os.path.exists(path):
        raise InputError(missing(path))
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not an ordinary file. Name one that is.")
    name = inside(path.name if posixpath.isabs(name) or name.startswith("~/") else name)
    try:
        source = host_path(path)
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None
    remember(source.sha256, source.path)
    return Mount(name=name, source=source)

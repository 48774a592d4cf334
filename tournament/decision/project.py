"""The Python project around `--context`, or in `[sandbox] project`, as a copy in the cache."""

import os
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from forge.context import Context
from forge.definitions import rank
from forge.drafts import MODULE
from forge.project import FOLDER, Project
from sandbox.files import File, HostPath
from tournament.common.caches import cache_folder
from tournament.common.journal import write_whole
from tournament.decision.context import IS_LINK, read_shareable
from tournament.decision.git.bases import cached, keep
from tournament.decision.git.repository import Repository
from tournament.decision.git.trees import some
from tournament.decision.sources import Sources
from tournament.errors import InputError

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements*.txt")


def around(context: Context, sources: Mapping[str, Path]) -> tuple[Project | None, list[str]]:
    """The project that holds most of the context's Python files, and notes for the user."""
    python = {name: path for name, path in sources.items() if path.suffix == ".py"}
    folders = {path.parent for name, path in python.items() if not rank(name)}
    homes = sorted(filter(None, map(_home, folders)))
    if not homes:
        return None, []
    home = max(homes, key=homes.count)
    root = home if _has_manifest(home) else home.parent
    try:
        cleared = {path: context.files[name] for name, path in sources.items()}
        files, withheld = read_shareable([home], root, "The project", cleared)
        files |= _linked(root, files, withheld)
        project = project_of(files, _version(root))
    except InputError as error:
        return None, [f"Your code runs without the project around it. {error}"]
    inside = {n: p.relative_to(root).as_posix() for n, p in python.items() if root in p.parents}
    places = {name: path for name, path in inside.items() if path in files and path != MODULE}
    secret = [p for p, why in withheld.items() if why.endswith("secret") and p.endswith(".py")]
    secret = [path for path in secret if not rank(path)]
    notes = [f"Your project runs without these, which look secret: {some(secret)}."]
    return project.model_copy(update={"places": places}), notes if secret else []


def project_of(files: Mapping[str, File] | File, version: str | None) -> Project:
    """Without what its manifests ask for."""
    if isinstance(files, File):
        raise InputError("that is a file. Name the project's folder.")
    return Project(tree=_copy(files), modules=_modules(files), version=version)


def find_again(project: Project, record: Path) -> str:
    """Where the files are now of a project that was read from `record`."""
    if known := cached(project.tree.sha256):
        return known.path
    files = Sources(record).read(record / FOLDER) if (record / FOLDER).is_dir() else {}
    if not files or (copy := project_of(files, None).tree).sha256 != project.tree.sha256:
        raise InputError(
            f"{record / FOLDER} is missing or was changed. Restore the record from a copy."
        )
    return copy.path


def _home(folder: Path) -> Path | None:
    """The nearest folder with a manifest, or else the package that `folder` is in."""
    above = [folder, *folder.parents]
    depth = next(n for n, one in enumerate(above) if not (one / "__init__.py").is_file())
    top = next((n for n, one in enumerate(above) if (one / ".git").exists()), depth + 1)
    for one in above[min(depth, top) : top + 1]:
        if one not in (Path.home(), one.parent) and _has_manifest(one):
            return one
    return above[depth - 1] if depth else None


def _has_manifest(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _MANIFESTS)


def _linked(root: Path, files: Mapping[str, File], withheld: Mapping[str, str]) -> dict[str, File]:
    """A link to one of `files`, as a README often is, becomes a copy of it."""
    links = (name for name in withheld if withheld[name] == IS_LINK)
    ends = {name: os.path.relpath(os.path.realpath(root / name), root.resolve()) for name in links}
    return {name: files[end] for name, end in ends.items() if end in files}


def _version(root: Path) -> str | None:
    repository = Repository.around(root) if shutil.which("git") else None
    return repository.ask("describe", "--tags", "--long") if repository else None


def _modules(paths: Collection[str]) -> tuple[str, ...]:
    names = set[str]()
    for path in (PurePosixPath(one) for one in paths if one.endswith((".py", ".pyx"))):
        steps = path.with_suffix("").parts
        names.update(steps[: 1 + (steps[0] in ("src", "lib"))])
        packages = [one.name for one in path.parents if f"{one}/__init__.py" in paths]
        names.update(packages[-1:] if not rank(str(path)) else ())
    return tuple(sorted(name for name in names - {"solution"} if name.isidentifier()))


def _copy(files: Mapping[str, File]) -> HostPath:
    bases = cache_folder("bases")
    try:
        bases.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=bases, prefix="new-") as scratch:
            (new := Path(scratch, "tree")).mkdir()
            for path, file in files.items():
                write_whole(new / path, file.data, file.executable)
            return keep(new)
    except OSError as error:
        raise InputError(
            f"The project cannot be copied to {bases}: {error.strerror}. Mend that, or set "
            "TOURNAMENT_CACHE to another folder."
        ) from None

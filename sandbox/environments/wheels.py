"""Installs an environment's Python packages with pip."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import InvalidRequirement, Requirement

from sandbox.environments import interpreters, libraries, pip_settings, scripts
from sandbox.environments.redaction import redact
from sandbox.inside.order import PACKAGES
from sandbox.jobs import Environment, EnvironmentRefused

BUILD = "/opt/build"
BUILDER = f"{BUILD}/install_project.py"
INSTALLER = scripts.FOLDER / "install_packages.py"

_ARCHIVES = (
    *(".whl", ".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz"),
    *(".xz", ".txz", ".tlz", ".lz", ".lzma"),
)
_LOCAL = re.compile(r"(?s)(?:[\w.-]+(\[.*\])?\s*@\s*(?=file:))?(.*?)(\[[\w.,\s-]*\])?\s*(;.*)?")


def local_source(package: str) -> tuple[Path, str] | None:
    """The file or folder that `package` names, if it does, and its extras and marker."""
    parts = _LOCAL.fullmatch(package.strip())
    assert parts
    place, after = parts[2], f"{parts[1] or parts[3] or ''} {parts[4] or ''}".rstrip()
    if place.startswith("file:"):
        return Path(url2pathname(urlsplit(place).path)), after
    is_path = re.search(r"^[.~]|[/\\]", place) or place.lower().endswith(_ARCHIVES)
    return (Path(place).expanduser().absolute(), after) if is_path and "://" not in place else None


def _by_products(folder: Path, at: str, names: list[str]) -> list[str]:
    """What building leaves behind. setuptools would put a stale build/ in the next wheel."""
    top = ("build", "dist", ".venv", ".tox") if Path(at) == folder else ()
    return [n for n in names if n in (".git", "__pycache__", *top) or n.endswith(".egg-info")]


def digest(source: Path) -> str:
    files = [source]
    for at, folders, names in os.walk(source, followlinks=True):
        skipped = _by_products(source, at, folders + names)
        folders[:] = sorted(set(folders) - set(skipped))
        files += [Path(at, name) for name in sorted(names) if name not in skipped]
    total = hashlib.sha256()
    for path in filter(Path.is_file, files):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        total.update(os.fsencode(path.relative_to(source.parent)) + b"\0" + content)
    return total.hexdigest()


def _from_an_index(package: str) -> bool:
    # pip builds a URL, a path or an archive from source even when told to take only wheels.
    try:
        return not Requirement(package).url and not local_source(package)
    except InvalidRequirement:
        return False


@dataclass(frozen=True)
class Request:
    """One run of the installer."""

    label: str
    target: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    locked: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    wheels_only: bool = False

    def check(self) -> None:
        for package in (*self.required, *self.optional, *self.locked):
            source = local_source(package)
            indexed = _from_an_index(package)
            if package.lstrip().startswith("-") or (self.wheels_only and not indexed):
                raise EnvironmentRefused(
                    f"{redact(package)!r} in `packages` is not a package's name. "
                    "Write it like `orjson` or `numpy>=2`."
                )
            if source and not source[0].exists():
                raise EnvironmentRefused(f"{source[0]}, in `packages`, does not exist.")

    def recipe(self) -> str:
        """Changes when the result would. A local package counts by its content, not its place."""
        keys = [
            f"{digest(source[0])}{source[1]}" if (source := local_source(package)) else package
            for package in self.required
        ]
        rest = (self.target, self.optional, self.locked, self.without, self.wheels_only)
        return f"pip {sorted(keys)} {rest} {digest(INSTALLER)}"

    def plan(self, folder: Path, seen_at: str, pip: list[str], root: str, python: str) -> str:
        """Write the installer's plan and the local packages in `folder`. Returns the plan's path.

        The installer finds `folder` at `seen_at`, and the tree at `root`.
        """
        required = []
        for number, package in enumerate(self.required):
            if source := local_source(package):
                place = f"{number}/{source[0].name}"
                _copy_source(source[0], folder / place, with_git=seen_at == str(folder))
                package = f"{seen_at}/{place}{source[1]}"
            required.append(package)
        binary = "--only-binary=:all:" if self.wheels_only else "--prefer-binary"
        options = ["--quiet", "--no-input", "--disable-pip-version-check", binary]
        plan = vars(self) | {"required": required, "target": root + self.target, "python": python}
        (folder / "plan.json").write_text(json.dumps(plan | {"pip": [*pip, "install", *options]}))
        return f"{seen_at}/plan.json"

    def read_report(self, printed: str) -> tuple[str, list[str]]:
        """What is installed, with versions, and what the user should be told."""
        last = printed.strip().rpartition("\n")[2]
        report = json.loads(last) if last.startswith('{"') else {"error": last}
        if "error" in report:
            only = " (only wheels are allowed)" if self.wheels_only else ""
            raise EnvironmentRefused(
                f"pip could not install {self.label}{only}: {redact(report['error'])}"
            )
        return " ".join(report["installed"]), [redact(note) for note in report["notes"]]


def _copy_source(source: Path, copy: Path, with_git: bool) -> None:
    copy.parent.mkdir(parents=True)
    if source.is_file():
        shutil.copy2(source, copy)
        return
    shutil.copytree(
        source,
        copy,
        ignore=lambda at, names: _by_products(source, at, names),
        ignore_dangling_symlinks=True,
    )
    # The build may ask git for the version.
    if with_git and (source / ".git").exists():
        (copy / ".git").symlink_to(source / ".git")


def requests(environment: Environment) -> Iterator[Request]:
    """In the order in which they are installed, each over those before it."""
    project = environment.project
    names = project.names if project else ()
    if project and project.build:
        yield Request("the project's build tools", BUILD, project.build)
    if project:
        wanted = (project.required, project.optional, project.locked)
        yield Request("the project's dependencies", PACKAGES, *wanted, names)
    if environment.packages:
        label = redact(", ".join(environment.packages))
        packages = tuple(sorted(set(environment.packages)))
        yield Request(label, PACKAGES, packages, without=names, wheels_only=environment.wheels_only)


def _pip(python: interpreters.Interpreter) -> list[str]:
    ours = [sys.executable, "-m", "pip"]
    if python == interpreters.running():
        return ours
    # Our pip may be too new for it, so its own comes first.
    own = [str(python.binary), "-I", "-m", "pip"]
    if subprocess.run([*own, "-V"], capture_output=True, check=False).returncode == 0:
        return own
    return [*ours, "--python", str(python.binary)]


def install(
    request: Request, root: Path, python: interpreters.Interpreter, in_cell: str
) -> tuple[str, list[str]]:
    """Into a tree, for `python`, which the tree has at `in_cell`."""
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        plan = request.plan(Path(scratch), scratch, _pip(python), str(root), in_cell)
        result = subprocess.run(
            [sys.executable, "-I", INSTALLER, plan],
            env=pip_settings.without_pip() | pip_settings.read() | {"TMPDIR": scratch},
            capture_output=True,
            check=False,
        )
    report = request.read_report((result.stdout or result.stderr).decode(errors="replace"))
    if modules := list(_compiled_here(root / request.target[1:])):
        libraries.copy_for(modules, root)
    return report


def _compiled_here(target: Path) -> Iterator[Path]:
    """Unlike a published wheel's modules, these may load any library of the host."""
    for wheel in target.glob("*.dist-info/WHEEL"):
        if re.search(r"^Tag: .*-linux_", wheel.read_text(errors="replace"), re.MULTILINE):
            record = wheel.with_name("RECORD").read_text(errors="replace")
            yield from (target / name for name in re.findall(r"^(.*\.so),", record, re.MULTILINE))

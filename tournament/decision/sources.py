"""Reading a program's files from a folder or from a git revision."""

import os
import posixpath
import subprocess
from collections.abc import Iterator
from pathlib import Path

from sandbox.jobs import File
from tournament.common.user_files import missing, read_bytes
from tournament.errors import InputError

MAX_BYTES = 64 * 2**20
MAX_FILES = 20_000
# Tool state, and the usual home of secrets. None of it belongs in a sandbox or a record.
_SKIPPED = {
    *(".git", ".hg", ".tournament", ".venv", ".tox", ".env", ".DS_Store", "__pycache__"),
    *(".mypy_cache", ".pytest_cache", ".ruff_cache"),
}


def read_file(path: Path) -> File:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not an ordinary file. Name one that is.")
    return File(data=read_bytes(path, MAX_BYTES), executable=bool(path.stat().st_mode & 0o100))


def read_folder(folder: Path, home: Path) -> dict[str, File]:
    """Links are followed as long as they stay within `folder` or `home`, the decision's folder."""
    if not folder.is_dir():
        raise InputError(missing(folder))
    paths: list[Path] = []
    size = 0
    for path in _walk(folder, (folder.resolve(), home.resolve()), ()):
        paths.append(path)
        size += path.stat().st_size
        _within_limits(folder, len(paths), size)
    return {utf8_name(path.relative_to(folder).as_posix()): read_file(path) for path in paths}


def _walk(folder: Path, roots: tuple[Path, ...], above: tuple[Path, ...]) -> Iterator[Path]:
    here = folder.resolve()
    if here in above:
        return
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    for path in entries:
        if is_tool_state(path) or not path.exists():
            continue
        if path.is_symlink() and not any(path.resolve().is_relative_to(root) for root in roots):
            raise InputError(
                f"{path} links outside the decision's folder. Put a copy in its place."
            )
        if path.is_file():
            yield path
        elif path.is_dir():
            yield from _walk(path, roots, (*above, here))


def read_revision(home: Path, revision: str, path: str | None) -> dict[str, File] | File:
    """The whole tree of the repository around `home`, or what `path` was at that revision."""
    if _git(home, "rev-parse", "--git-dir") is None:
        raise InputError(f"{home} is not in a git repository that git will read. Use 'path'.")
    commit = _git(home, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None:
        if _git(home, "rev-parse", "--is-shallow-repository") == b"true\n":
            raise InputError(
                f"The revision {revision!r} is not in this shallow clone. Run `git fetch "
                "--unshallow` and fetch that branch (in GitHub Actions, set fetch-depth: 0)."
            )
        remote = _git(home, "rev-parse", "--verify", "--end-of-options", f"origin/{revision}")
        remedy = (
            f"Did you mean 'origin/{revision}'?" if remote else "Fetch it, or correct the name."
        )
        raise InputError(f"git knows no revision {revision!r}. {remedy}")
    here = os.fsdecode(_git(home, "rev-parse", "--show-prefix") or b"").rstrip("\n")
    root = posixpath.normpath(posixpath.join(here, path)) if path else "."
    tree = _git(home, "ls-tree", "-r", "-z", "-l", "--full-tree", commit.decode().strip()) or b""
    blobs: dict[str, list[str]] = {}
    for entry in filter(None, os.fsdecode(tree).split("\0")):
        facts, name = entry.split("\t", 1)
        inside = root in (".", name) or name.startswith(f"{root}/")
        if inside and facts.split()[1] == "blob" and not any(map(_skipped, name.split("/"))):
            blobs[utf8_name(name)] = facts.split()
    if not blobs:
        raise InputError(f"The revision {revision!r} has no files at {root!r}. Check the path.")
    _within_limits(revision, len(blobs), sum(int(size) for *_, size in blobs.values()))
    files = _contents(home, blobs)
    if root in files:
        return files[root]
    return {name.removeprefix(f"{root}/"): file for name, file in files.items()}


def _contents(home: Path, blobs: dict[str, list[str]]) -> dict[str, File]:
    wanted = "".join(f"{sha}\n" for _, _, sha, _ in blobs.values())
    stream = _git(home, "cat-file", "--batch", stdin=wanted.encode())
    if stream is None:
        raise InputError("git could not read the revision's files. Run `git fsck`.")
    files, links, at = {}, {}, 0
    for name, (mode, _, _, size) in blobs.items():
        start = stream.index(b"\n", at) + 1
        at = start + int(size) + 1
        data = stream[start : at - 1]
        if mode == "120000":
            target = posixpath.join(posixpath.dirname(name), os.fsdecode(data))
            links[name] = posixpath.normpath(target)
        else:
            files[name] = File(data=data, executable=mode == "100755")
    return files | {name: files[target] for name, target in links.items() if target in files}


def _git(home: Path, *arguments: str, stdin: bytes = b"") -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=home, input=stdin, capture_output=True)
    except FileNotFoundError:
        raise InputError("'git' needs the git command, which was not found. Install it.") from None
    return done.stdout if done.returncode == 0 else None


def is_tool_state(path: Path) -> bool:
    return _skipped(path.name) or os.path.exists(path / "pyvenv.cfg")


def _skipped(name: str) -> bool:
    return name in _SKIPPED or name.startswith(".env.")


def utf8_name(name: str) -> str:
    try:
        name.encode()
    except UnicodeEncodeError:
        raise InputError(f"The file name {name!a} is not UTF-8. Rename it.") from None
    return name


def _within_limits(source: object, count: int, size: int) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        raise InputError(
            f"{source} is over the limit of {MAX_FILES:,} files and {MAX_BYTES // 2**20} MiB for "
            "one program. Point 'path' at the part that is needed."
        )

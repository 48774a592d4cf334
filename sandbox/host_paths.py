"""Finds the host's large files, and copies them by hash to where they cannot be used in place."""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from sandbox.environment import Mount
from sandbox.environments import leases
from sandbox.files import HostPath, host_path, is_relative, walk
from sandbox.jobs import SandboxError

PIECE = 2**22


def existing(source: HostPath, what: str) -> str:
    if not source.path:
        raise SandboxError(
            f"{what} is known only by its hash ({source.sha256[:12]}), since a record holds no "
            "copy. Run the decision file again where the files are."
        )
    if not os.path.exists(source.path):
        raise SandboxError(f"{what} is no longer at {source.path}. Put it back, and run again.")
    return os.path.realpath(source.path)


def mounts(data: tuple[Mount, ...], notify: Callable[[str], None]) -> tuple[tuple[str, str], ...]:
    """Each name, with the path to mount under it."""
    found: dict[PurePosixPath, str] = {}
    for mount in dict.fromkeys(data):
        name = PurePosixPath(mount.name)
        if not is_relative(mount.name):
            raise SandboxError(f"The data's name {mount.name!r} must be a path inside the cell.")
        if any(name.is_relative_to(other) or other.is_relative_to(name) for other in found):
            raise SandboxError(f"The data {mount.name!r} overlaps other data. Name only one.")
        found[name] = _mountable(mount, notify)
    return tuple((str(name), path) for name, path in found.items())


def _mountable(mount: Mount, notify: Callable[[str], None]) -> str:
    path = existing(mount.source, f"The data {mount.name!r}")
    if _fit_to_mount(path):
        return path
    if not (copy := copy_of(mount.source.sha256)):
        notify(f"Copying {mount.name} (once), since cells could not safely read it in place")
        draft = Draft(mount.source.sha256)
        try:
            draft.add(pieces(path))
            copy = draft.finish()
        finally:
            draft.discard()
    return copy


def _fit_to_mount(path: str) -> bool:
    """Cells run as strangers. A socket, a pipe or another mount would not be read-only, and
    `.git` may hold a credential."""
    if os.path.basename(path) == ".git":
        return False
    mode = os.lstat(path).st_mode
    if stat.S_ISDIR(mode):
        inner = [os.path.join(path, name) for name in os.listdir(path)]
        return mode & 0o005 == 0o005 and all(
            not (os.path.isdir(each) and os.path.ismount(each)) and _fit_to_mount(each)
            for each in inner
        )
    return stat.S_ISLNK(mode) or (stat.S_ISREG(mode) and bool(mode & 0o004))


class Piece(NamedTuple):
    kind: Literal["folder", "link", "file", "program"]
    name: str
    data: bytes = b""


def pieces(path: str) -> Iterator[Piece]:
    """A file or folder in parts of bounded size, from which a `Draft` makes it again."""
    if not os.path.isdir(path):
        yield from _file_pieces("", path)
        return
    yield Piece("folder", "")
    for name, entry in walk(path):
        if entry.is_symlink():
            yield Piece("link", name, os.fsencode(os.readlink(entry)))
        elif entry.is_dir():
            yield Piece("folder", name)
        else:
            yield from _file_pieces(name, entry.path)


def _file_pieces(name: str, path: str) -> Iterator[Piece]:
    with open(path, "rb") as file:
        piece = Piece("program" if os.stat(path).st_mode & stat.S_IXUSR else "file", name)
        yield piece._replace(data=file.read(PIECE))
        while data := file.read(PIECE):
            yield piece._replace(data=data)


def _copies() -> Path:
    # All may read a copy, so that cells can. Its folder keeps the host's other users out.
    folder = leases.cache() / "data"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def copy_of(sha256: str) -> str | None:
    with suppress(OSError):
        leases.hold(folder := _copies() / sha256)
        return str((folder / "copy").resolve(strict=True))
    return None


class Draft:
    """A copy in the making. It takes its place in the cache only when whole. Raises `OSError`."""

    def __init__(self, sha256: str) -> None:
        self._sha256 = sha256
        self._folder = Path(tempfile.mkdtemp(dir=_copies()))
        leases.hold(self._folder)

    def add(self, more: Iterable[Piece]) -> None:
        for kind, name, data in more:
            path = self._folder / "copy" / name
            if kind == "link":
                path.symlink_to(os.fsdecode(data))
                continue
            if kind == "folder":
                path.mkdir()
            else:
                with path.open("ab") as file:
                    file.write(data)
            path.chmod(0o644 if kind == "file" else 0o755)

    def finish(self) -> str:
        if host_path(self._folder / "copy").sha256 != self._sha256:
            raise SandboxError("The base or the data changed during the run. Run it again.")
        if not copy_of(self._sha256):
            shutil.rmtree(_copies() / self._sha256, ignore_errors=True)
            # Another process may be just ahead, with the same bytes.
            with suppress(OSError):
                self._folder.rename(_copies() / self._sha256)
        return str((_copies() / self._sha256 / "copy").resolve(strict=True))

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

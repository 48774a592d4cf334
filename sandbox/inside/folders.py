"""Fills a side's folders before a cell and empties them after it."""

import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress

from .order import DATA, Files

_MOST_FILES = 2**18


def lay(files: Files, root: str, owner: int | None = None) -> None:
    """Write the files, in place of whatever is in their way. One that is there keeps its time."""
    made = {root}
    for name, (data, executable) in files.items():
        path = _make_way(name, root, owner, made)
        mode = 0o755 if executable else 0o644
        if not _holds(path, data, mode):
            _remove(path)
            with open(path, "xb") as file:
                file.write(data)
            os.chmod(path, mode)
            _give(path, owner)


def link_data(names: Sequence[str], root: str, owner: int | None = None) -> None:
    for name in names:
        path, target = _make_way(name, root, owner, {root}), f"{DATA}/{name}"
        if not (os.path.islink(path) and os.readlink(path) == target):
            _remove(path)
            os.symlink(target, path)


def remove(names: Sequence[str], root: str) -> None:
    """Delete the files, and the folders that this empties, which Python would take for packages."""
    for name in names:
        path = os.path.normpath(f"{root}/{name}")
        folder = os.path.dirname(path)
        if os.path.isdir(folder) and os.path.realpath(folder) == folder:
            _remove(path)
            while folder != root and not os.listdir(folder):
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def _make_way(name: str, root: str, owner: int | None, made: set[str]) -> str:
    path = root
    for part in name.split("/")[:-1]:
        path = f"{path}/{part}"
        if path not in made and (os.path.islink(path) or not os.path.isdir(path)):
            _remove(path)
            os.mkdir(path)
            _give(path, owner)
        made.add(path)
    return f"{root}/{name}"


def _holds(path: str, data: bytes, mode: int) -> bool:
    with suppress(OSError):
        state = os.lstat(path)
        if (state.st_mode, state.st_size) == (stat.S_IFREG | mode, len(data)):
            with open(path, "rb") as file:
                return file.read() == data
    return False


def make_read_only(root: str) -> None:
    for folder, _, names in os.walk(root, topdown=False):
        for path in (f"{folder}/{name}" for name in names):
            if not os.path.islink(path):
                os.chmod(path, 0o444)
        os.chmod(folder, 0o555)


def hand_over(folders: tuple[str, ...], owner: int | None) -> None:
    for folder in folders:
        _give(folder, owner)
        os.chmod(folder, 0o700)


def wipe(folders: tuple[str, ...]) -> bool:
    """Whether nothing is left, not even a note in a folder's own attributes."""
    try:
        for folder in folders:
            for name in os.listdir(folder):
                _remove(f"{folder}/{name}")
            os.utime(folder, (0, 0))
            if any(not name.startswith("security.") for name in os.listxattr(folder)):
                return False
    except (OSError, RecursionError):
        return False
    return True


def used(folders: tuple[str, ...]) -> tuple[int, bool]:
    """The bytes held, and whether some folder can take no more files."""
    states = [os.statvfs(folder) for folder in folders]
    held = sum((state.f_blocks - state.f_bfree) * state.f_frsize for state in states)
    counts = [(state.f_files - state.f_ffree, state.f_files) for state in states if state.f_files]
    return held, any(count >= min(most, _MOST_FILES) for count, most in counts)


def _give(path: str, owner: int | None) -> None:
    if owner is not None:
        os.chown(path, owner, owner)


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except FileNotFoundError:
        return
    except IsADirectoryError:
        shutil.rmtree(path)

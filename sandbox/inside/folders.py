"""Fills a side's folders before a cell and empties them after it."""

import os
import shutil

from .order import Files


def lay(files: Files, root: str, owner: int | None = None) -> None:
    """Write the files, in place of whatever is in their way."""
    made = {root}
    for name, (data, executable) in files.items():
        path = root
        for part in name.split("/")[:-1]:
            path = f"{path}/{part}"
            if path not in made and (os.path.islink(path) or not os.path.isdir(path)):
                _remove(path)
                os.mkdir(path)
                _give(path, owner)
            made.add(path)
        path = f"{root}/{name}"
        _remove(path)
        with open(path, "xb") as file:
            file.write(data)
        os.chmod(path, 0o755 if executable else 0o644)
        _give(path, owner)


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
    return held, any(state.f_files and not state.f_ffree for state in states)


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

"""Changing several files of a sealed record at once.

The new files wait in a folder of their own, the journal among them. To move the journal is the one
step that makes the change. Before it, the waiting files are rubbish. After it, they are the record.
"""

import shutil
from pathlib import Path

from tournament.common.journal import NAME

WAITING = ".next"
PENDING = ".pending"
"""Holds a change that takes several commands to make. It is kept until it is whole."""


def begin(folder: Path, name: str = WAITING) -> Path:
    """The folder in which the new files wait, with a copy of the journal."""
    (folder / name).mkdir()
    shutil.copy(folder / NAME, folder / name / NAME)
    return folder / name


def make(folder: Path) -> None:
    (folder / WAITING / NAME).replace(folder / NAME)


def current(folder: Path, path: str) -> Path:
    """Where a file is, even if a change was made and its process ended before tidying."""
    waiting = folder / WAITING / path
    return waiting if _was_made(folder) and waiting.is_file() else folder / path


def tidy(folder: Path) -> None:
    """Finish a change that was made, or drop one that was not."""
    if not (waiting := folder / WAITING).is_dir():
        return
    files = [path for path in waiting.rglob("*") if not path.is_dir()]
    made = _was_made(folder)
    # The journal goes last, or what is left of a dropped change would look like a made one.
    for file in sorted(files, key=lambda path: path == waiting / NAME):
        if made:
            (place := folder / file.relative_to(waiting)).parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
        else:
            file.unlink()
    shutil.rmtree(waiting)


def _was_made(folder: Path) -> bool:
    return not (folder / WAITING / NAME).exists()

"""A small decision that works as it is, to edit into one's own."""

import os
from pathlib import Path

from tournament.errors import InputError

# Kept as .txt, so that they are not taken for modules of this package.
_STARTER = Path(__file__).with_name("starter")


def init(folder: str | os.PathLike[str] = ".") -> list[Path]:
    """Write the starter decision into `folder`, and return its files. Nothing is overwritten."""
    home = Path(os.path.expanduser(folder))
    files = {
        home / source.relative_to(_STARTER).with_suffix(""): source.read_bytes()
        for source in sorted(_STARTER.rglob("*.txt"))
    }
    if taken := [str(path) for path in files if os.path.lexists(path)]:
        raise InputError(
            f"Nothing was written, since this would overwrite {', '.join(taken)}. "
            "Name a new folder: tournament init DIR"
        )
    written: list[Path] = []
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(data)
    except OSError as error:
        # Half a starter would only make the next try refuse.
        for path in written:
            path.unlink()
        raise InputError(
            f"{error.filename or home} cannot be made: {error.strerror}. "
            "Name another folder: tournament init DIR"
        ) from None
    return written

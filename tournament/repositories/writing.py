"""Writing several files into the user's folders, all or none."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sandbox.jobs import File
from tournament.errors import InputError


def write_all(folder: Path, files: Mapping[str, File]) -> None:
    """Each is written beside its place first, so that a full disk leaves nothing half done."""
    root = folder.resolve()
    if strays := [name for name in files if not (root / name).resolve().is_relative_to(root)]:
        raise InputError(f"{strays[0]} would lie outside {folder}, so nothing was changed.")
    made: list[Path] = []
    staged: dict[Path, Path] = {}
    try:
        for name, file in files.items():
            path = (root / name).resolve()
            for parent in reversed(path.parents):
                if not parent.is_dir():
                    parent.mkdir()
                    made.append(parent)
            staged[path] = path.with_name(f".{secrets.token_hex(6)}.tmp")
            mode = 0o777 if file.executable else 0o666
            with open(os.open(staged[path], os.O_WRONLY | os.O_CREAT, mode), "wb") as stream:
                stream.write(file.data)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
        for parent in reversed(made):
            with suppress(OSError):
                parent.rmdir()
        raise InputError(f"{folder} cannot be written: {error.strerror}. Mend that.") from None

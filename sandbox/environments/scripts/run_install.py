"""Keeps what an install command adds to its folder and its home, and gives it to each candidate.

`run COMMAND BASE` is the step with a network. `restore` begins a candidate's setup.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

KEPT = Path("/opt/installed")
FOLDER, HOME = Path("/candidate"), Path("/home/sandbox")


def _files(folder: Path) -> Iterator[Path]:
    """Relative to `folder`, links included."""
    for at, folders, names in os.walk(folder):
        links = [name for name in folders if os.path.islink(os.path.join(at, name))]
        yield from (Path(at, name).relative_to(folder) for name in names + links)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target, follow_symlinks=False)
    if not target.is_symlink():
        target.chmod(0o755 if target.stat().st_mode & 0o100 else 0o644)


def run(command: str, base: Path) -> None:
    shutil.copytree(base, FOLDER, symlinks=True, dirs_exist_ok=True)
    HOME.mkdir(parents=True, exist_ok=True)
    variables = {**os.environ, "HOME": str(HOME), "TAR_OPTIONS": "--no-same-owner"}
    variables["PATH"] = f"/opt/packages/bin:{variables['PATH']}"
    if code := subprocess.call(["/bin/sh", "-c", command], cwd=FOLDER, env=variables):
        sys.exit(f"(exit code {code})")
    for folder, known in ((FOLDER, set(_files(base))), (HOME, set())):
        for name in set(_files(folder)) - known:
            _copy(folder / name, KEPT / folder.name / name)
        shutil.rmtree(folder)
        folder.mkdir()


def restore() -> None:
    for name, folder in ((FOLDER.name, FOLDER), (HOME.name, Path.home())):
        for path in _files(KEPT / name):
            if not os.path.lexists(folder / path):
                _copy(KEPT / name / path, folder / path)
                # What was built from the base must look older than the candidate's sources.
                os.utime(folder / path, (0, 0), follow_symlinks=False)


if __name__ == "__main__":
    if sys.argv[1] == "run":
        run(sys.argv[2], Path(sys.argv[3]))
    else:
        restore()

"""Gives a tree the shared libraries that its programs load."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sandbox.jobs import SandboxError

# Binary wheels may count on these without shipping them, and glibc loads some only on demand.
EXPECTED = """
    libstdc++.so.6 libgcc_s.so.1 libz.so.1 libm.so.6 libmvec.so.1 libdl.so.2 librt.so.1
    libpthread.so.0 libutil.so.1 libresolv.so.2 libnss_files.so.2 libatomic.so.1
"""
_SYSTEM = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")


def copy(source: Path, root: Path, place: str) -> None:
    target = root / place.lstrip("/")
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)


def _loaded_by(binaries: Sequence[Path]) -> set[str]:
    if not (ldd := shutil.which("ldd") or shutil.which("ldd", path="/usr/bin:/bin")):
        raise SandboxError("Building the sandbox needs `ldd`, which comes with the C library.")
    listing = subprocess.run([ldd, *binaries], capture_output=True, text=True, check=False).stdout
    resolved = re.findall(r"^\s+(?:\S+ => )?(/.+) \(0x", listing, re.MULTILINE)
    return {*resolved, *re.findall(r"^\s+(/\S+) =>", listing, re.MULTILINE)}


def copy_for(binaries: Sequence[Path], root: Path, prefix: str = "/usr/local") -> None:
    """A library that is not the system's goes in `prefix`, with the programs that load it."""
    needed = {path for path in _loaded_by(binaries) if not Path(path).is_relative_to(root)}
    homes = sorted({Path(path).parent for path in needed if path.startswith(_SYSTEM)})
    extras = [home / name for home in homes for name in EXPECTED.split() if (home / name).exists()]
    for path in sorted(needed | {str(extra) for extra in extras}):
        name = os.path.basename(path)
        # The loader is named by its full path.
        stays = os.path.normpath(path).startswith(_SYSTEM) or name.startswith("ld-")
        copy(Path(path), root, os.path.normpath(path) if stays else f"{prefix}/lib/{name}")
        # A relocatable Python may name its library relative to itself, and so may the loader.
        if name.startswith("libpython"):
            copy(Path(path), root, f"{prefix}/lib/{name}")


def ldconfig() -> Path | None:
    # Ubuntu's `ldconfig` is a shell script around the real one.
    names = ("ldconfig.real", "ldconfig")
    found = [shutil.which(name, path="/sbin:/usr/sbin:/usr/bin") for name in names]
    return next((Path(path) for path in found if path), None)


def index(root: Path) -> None:
    """Write the loader's cache, which `ctypes.util.find_library` also reads."""
    if program := ldconfig():
        (root / "etc/ld.so.cache").unlink(missing_ok=True)
        # With -X it makes no links, and with -r it sees only the tree.
        command = [str(program), "-X", "-i", "-r", str(root), "-f", "/etc/tournament.ld.conf"]
        subprocess.run(command, capture_output=True, check=False)

"""The default root file system: the running Python, a shell, and the libraries that they load."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from sandbox.jobs import SandboxError

PYTHON = "/usr/local/bin/python3"
MERGED = ("bin", "sbin", "lib", "lib64")
"""Top-level folders that are links into /usr."""

_LAYOUT = 1
_TOOLS = """
    [ awk base64 basename bash cat chmod cmp cp cut date dd diff dirname du echo env expr false find
    grep gzip head id kill ln ls md5sum mkdir mkfifo mktemp mv nohup nproc od paste printf pwd
    readlink realpath rm rmdir sed seq sh sha256sum sleep sort stat sync tac tail tar tee test
    timeout touch tr true truncate uname uniq wc xargs yes
"""
# Binary wheels may count on these without shipping them, and glibc loads some only on demand.
_LIBRARIES = """
    libstdc++.so.6 libgcc_s.so.1 libz.so.1 libm.so.6 libmvec.so.1 libdl.so.2 librt.so.1
    libpthread.so.0 libutil.so.1 libresolv.so.2 libnss_files.so.2 libatomic.so.1
"""
_UNNEEDED = shutil.ignore_patterns(
    *("site-packages", "dist-packages", "sitecustomize.py", "config-3*", "*.opt-?.pyc"),
    *("test", "tests", "idlelib", "tkinter", "turtledemo", "lib2to3", "_tkinter*", "_test*"),
)
_SYSTEM = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/")
_ETC = {
    "hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "nsswitch.conf": "hosts: files\npasswd: files\ngroup: files\n",
    "passwd": "root:x:0:0::/:/bin/sh\n",
    "group": "root:x:0:\n",
}


def _interpreter() -> Path:
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def recipe() -> str:
    """Changes when the tree would."""
    binary = _interpreter().stat()
    libc = " ".join(platform.libc_ver())
    return f"{_LAYOUT} {sys.version} {binary.st_size} {libc} {_TOOLS} {_LIBRARIES}"


def populate(root: Path) -> None:
    for name in MERGED:
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")
    for name in ("candidate", "check", "dev", "etc", "opt", "proc", "tmp"):
        (root / name).mkdir()
    for name, text in _ETC.items():
        (root / "etc" / name).write_text(text)
    binaries = _copy_python(root)
    for tool in _TOOLS.split():
        if found := shutil.which(tool, path=f"/usr/bin:/bin:{os.environ.get('PATH', '')}"):
            binaries.append(Path(found))
            _copy(Path(found), root, f"/usr/bin/{tool}")
    _copy_libraries(binaries, root)
    for data in ("/usr/share/zoneinfo", "/usr/lib/locale/C.utf8"):
        if os.path.isdir(data):
            skipped = shutil.ignore_patterns("posix", "right", "localtime")
            shutil.copytree(data, root / data[1:], symlinks=True, ignore=skipped)


def _copy(source: Path, root: Path, place: str) -> None:
    target = root / place.lstrip("/")
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)


def _copy_python(root: Path) -> list[Path]:
    """Returns the originals of the binaries among what it copied."""
    library = Path(sysconfig.get_path("stdlib"))
    place = f"/usr/local/{sys.platlibdir}/{library.name}"
    copy = root / place[1:]
    shutil.copytree(library, copy, ignore=_UNNEEDED, ignore_dangling_symlinks=True)
    _copy(_interpreter(), root, PYTHON)
    (root / "usr/local/bin/python").symlink_to("python3")
    (root / "usr/bin/python3").symlink_to("../local/bin/python3")
    # The root is read-only, so whatever is not compiled now is compiled again in every cell.
    compiler = [sys.executable, "-I", "-m", "compileall", "-qq", "-d", place, str(copy)]
    subprocess.run(compiler, capture_output=True, check=False)
    return [_interpreter(), *(library / path.relative_to(copy) for path in copy.rglob("*.so"))]


def _loaded_by(binaries: list[Path]) -> set[str]:
    if not (ldd := shutil.which("ldd") or shutil.which("ldd", path="/usr/bin:/bin")):
        raise SandboxError("Building the sandbox needs `ldd`, which comes with the C library.")
    listing = subprocess.run([ldd, *binaries], capture_output=True, text=True, check=False).stdout
    resolved = re.findall(r"^\s+(?:\S+ => )?(/.+) \(0x", listing, re.MULTILINE)
    return {*resolved, *re.findall(r"^\s+(/\S+) =>", listing, re.MULTILINE)}


def _copy_libraries(binaries: list[Path], root: Path) -> None:
    needed = _loaded_by(binaries)
    homes = sorted({Path(path).parent for path in needed if path.startswith(_SYSTEM)})
    extras = [
        home / name for home in homes for name in _LIBRARIES.split() if (home / name).exists()
    ]
    for path in sorted(needed | {str(extra) for extra in extras}):
        name = os.path.basename(path)
        # The loader is named by its full path. Others are found through LD_LIBRARY_PATH.
        stays = os.path.normpath(path).startswith(_SYSTEM) or name.startswith("ld-")
        _copy(Path(path), root, os.path.normpath(path) if stays else f"/usr/local/lib/{name}")
        # A relocatable Python may name its library relative to itself, and so may the loader.
        if name.startswith("libpython"):
            _copy(Path(path), root, f"/usr/local/lib/{name}")

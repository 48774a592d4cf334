"""Finds a Python of the host, and copies it into a tree."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from sandbox.environments import libraries, scripts
from sandbox.jobs import EnvironmentRefused

OLDEST = (3, 8)
HOOK = {
    "_tournament_site.py": (scripts.FOLDER / "site_hook.py").read_text(),
    "tournament.pth": "import _tournament_site; _tournament_site.activate()\n",
}
"""The files, for a Python's site folder, by which it finds a cell's packages and project."""

# Any Python can run this, so that one that is too old can be told so.
_PROBE = """
import json, os, site, sys, sysconfig
binary = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
base = dict.fromkeys(["base", "installed_base"], getattr(sys, "base_prefix", sys.prefix))
print(json.dumps([
    binary, sys.version, sys.version_info[:3], getattr(sys, "platlibdir", "lib"),
    sysconfig.get_path("stdlib", vars=base), sysconfig.get_config_var("INCLUDEPY") or "",
    site.getsitepackages(["/"])[0],
]))
"""
_UNNEEDED = shutil.ignore_patterns(
    *("site-packages", "dist-packages", "sitecustomize.py", "config-3*", "*.opt-?.pyc"),
    *("test", "tests", "idlelib", "tkinter", "turtledemo", "lib2to3", "_tkinter*", "_test*"),
    "EXTERNALLY-MANAGED",
)


@dataclass(frozen=True)
class Interpreter:
    binary: Path
    build: str
    version: tuple[int, ...]
    libdir: str
    stdlib: Path
    headers: Path
    site: str
    """Its folder for packages, relative to its prefix."""

    @property
    def recipe(self) -> str:
        return f"{self.build} {self.binary.stat().st_size} {HOOK}"


@functools.cache
def _probe(program: str) -> Interpreter | None:
    try:
        command = [program, "-E", "-s", "-S", "-c", _PROBE]
        answer = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, cwd="/", timeout=60, check=True
        )
        binary, build, version, libdir, stdlib, headers, site = json.loads(answer.stdout)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    places = Path(stdlib), Path(headers), site.lstrip("/")
    return Interpreter(Path(binary), build, tuple(version), libdir, *places)


def running() -> Interpreter:
    if found := _probe(getattr(sys, "_base_executable", sys.executable)):
        return found
    raise EnvironmentRefused(f"{sys.executable} could not be run, so it cannot be copied.")


def of_version(version: str) -> Interpreter | None:
    """From the PATH, pyenv or uv."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
    uv = os.environ.get("UV_PYTHON_INSTALL_DIR") or platformdirs.user_data_path("uv") / "python"
    wanted = tuple(map(int, version.split(".")))
    name = f"python{wanted[0]}.{wanted[1]}"
    managed = [path for home in (pyenv, Path(uv)) for path in sorted(home.glob(f"*/bin/{name}"))]
    for program in filter(None, (running().binary, shutil.which(name), *reversed(managed))):
        if (found := _probe(str(program))) and found.version[: len(wanted)] == wanted:
            return found
    return None


def find(python: str | None) -> Interpreter:
    """`python` is a path, a virtual environment's folder, a command, or a version such as 3.9."""
    if python is None:
        return running()
    if re.fullmatch(r"\d\.\d+(\.\d+)?", python):
        found = of_version(python)
    else:
        path = os.path.expanduser(python)
        program = shutil.which(os.path.join(path, "bin/python")) or shutil.which(path)
        found = _probe(os.path.abspath(program)) if program else None
    if found is None:
        raise EnvironmentRefused(
            f"No Python was found for {python!r}. Give the path of an interpreter, 3.8 or later."
        )
    if found.version < OLDEST:
        raise EnvironmentRefused(
            f"{python} is Python {found.build.split()[0]}. Name one that is 3.8 or later."
        )
    return found


def copy_library(stdlib: Path, library: Path) -> None:
    """Without Python's own tests, but with `test.support`, which the tests of backports import."""
    shutil.copytree(stdlib, library, ignore=_UNNEEDED, ignore_dangling_symlinks=True)
    if (stdlib / "test/support").is_dir():
        shutil.copytree(stdlib / "test/support", library / "test/support")
        (library / "test/__init__.py").touch()


def copy(python: Interpreter, root: Path, prefix: str) -> None:
    place = f"{prefix}/{python.libdir}/{python.stdlib.name}"
    library, home = root / place[1:], root / prefix[1:]
    copy_library(python.stdlib, library)
    libraries.copy(python.binary, root, f"{prefix}/bin/python3")
    for name in ("python", "python{}.{}".format(*python.version)):
        (home / "bin" / name).symlink_to("python3")
    _copy_headers(python, home / "include")
    (home / python.site).mkdir(parents=True, exist_ok=True)
    for name, text in HOOK.items():
        (home / python.site / name).write_text(text)
    # The root is read-only, so whatever is not compiled now is compiled again in every cell.
    compiler = [str(python.binary), "-I", "-m", "compileall", "-qq", "-d", prefix, str(home)]
    subprocess.run(compiler, capture_output=True, check=False)
    modules = [python.stdlib / path.relative_to(library) for path in library.rglob("*.so")]
    libraries.copy_for([python.binary, *modules], root, prefix)


def _copy_headers(python: Interpreter, include: Path) -> None:
    # A Python that was moved after it was built still names the folder where it was built.
    moved = python.stdlib.parents[1] / "include" / python.headers.name
    for headers in (moved, python.headers):
        if (headers / "Python.h").exists():
            shutil.copytree(headers, include / headers.name)
            # Debian's pyconfig.h only includes the processor's own.
            for real in headers.parent.glob(f"*-linux-*/{headers.name}/pyconfig.h"):
                shutil.copy2(real, include / headers.name)
            return

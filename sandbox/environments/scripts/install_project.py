"""A Python project's setup, run in a cell: builds it in place and installs it as editable."""

from __future__ import annotations

import argparse
import configparser
import importlib
import importlib.util
import os
import py_compile
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

BUILD = "/opt/build"
SITE = Path("/candidate/.tournament/site")
BIN = SITE.parent / "bin"

_VERSION_VARIABLES = """
    SETUPTOOLS_SCM_PRETEND_VERSION PDM_BUILD_SCM_VERSION PBR_VERSION
    POETRY_DYNAMIC_VERSIONING_BYPASS UV_DYNAMIC_VERSIONING_BYPASS
"""
_READ_PKG_INFO = ("versioningit", "setuptools_git_versioning")
_NOT_THE_LIBRARY = re.compile(r"\..*|tests?|docs?|examples?|benchmarks?|build|node_modules")
_SCRIPT = """#!{python}
import sys
from {module} import {first}
if __name__ == "__main__":
    sys.exit({call}())
"""


def _settings() -> dict[str, Any]:
    if not os.path.exists("pyproject.toml"):
        return {}
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    return dict(toml.loads(Path("pyproject.toml").read_text("utf-8-sig")))


def build(output: str, version: str) -> None:
    """Leave a wheel of the current folder in `output`. A back end wants a process to itself."""
    before = list(sys.path)
    site.addsitedir(BUILD)
    sys.path.sort(key=lambda path: path in before and path.startswith("/opt/packages"))
    system = _settings().get("build-system", {})
    sys.path[:0] = [os.path.abspath(path) for path in system.get("backend-path", [])]
    module, _, inner = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(
        ":"
    )
    backend = importlib.import_module(module)
    for name in filter(None, inner.split(".")):
        backend = getattr(backend, name)
    # With no .git, these take the folder for an sdist.
    if any(map(importlib.util.find_spec, _READ_PKG_INFO)) and not os.path.exists("PKG-INFO"):
        Path("PKG-INFO").write_text(f"Metadata-Version: 2.1\nName: project\nVersion: {version}\n")
    hook = getattr(backend, "build_editable", backend.build_wheel)
    # These two would compile again at each import, from tools that only the build can see.
    (backend.build_wheel if module in ("mesonpy", "scikit_build_core.build") else hook)(output)


def _variables(version: str) -> dict[str, str]:
    variables = dict.fromkeys(_VERSION_VARIABLES.split(), version)
    variables["PATH"] = f"{BUILD}/bin:{os.environ['PATH']}"
    variables["PYTHONPATH"] = BUILD
    # This Python may have been built with a compiler that the cell does not have.
    if not shutil.which((sysconfig.get_config_var("CC") or "gcc").split()[0]):
        variables.update(CC="gcc", CXX="g++", LDSHARED="gcc -shared", AR="ar")
    return {**os.environ, **variables}


def _unpack(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            path = archive.extract(member, SITE)
            if member.external_attr >> 16 & 0o100:
                os.chmod(path, 0o755)
    for data in SITE.glob("*.data"):
        for kind in data.iterdir():
            homes = {"scripts": BIN, "purelib": SITE, "platlib": SITE}
            shutil.copytree(kind, homes.get(kind.name, SITE.parent), dirs_exist_ok=True)
        shutil.rmtree(data)


def _write_scripts() -> None:
    for listing in SITE.glob("*.dist-info/entry_points.txt"):
        points = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
        points.optionxform = str  # type: ignore[assignment, method-assign]
        points.read(listing, encoding="utf-8")
        for group in filter(points.has_section, ("console_scripts", "gui_scripts")):
            for name, target in points.items(group):
                module, _, call = re.sub(r"\s|\[.*", "", target).partition(":")
                words = {"module": module, "call": call, "first": call.split(".")[0]}
                (BIN / name).write_text(_SCRIPT.format(python=sys.executable, **words))
    for script in BIN.iterdir():
        opening = f"#!{sys.executable}".encode()
        script.write_bytes(re.sub(rb"\A#!pythonw?", opening, script.read_bytes()))
        script.chmod(0o755)


def install(folder: str, version: str) -> None:
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, __file__, "--version", version, "--wheel-in", output]
        # Into a file, since a build may print more than a cell is allowed to.
        with open(Path(output, "log"), "w+", errors="replace") as log:
            code = subprocess.call(
                command, cwd=folder, env=_variables(version), stdout=log, stderr=log
            )
            log.seek(0)
            printed = log.read()
        if code:
            # A compiler's complaint comes long before the traceback that ends the log.
            errors = re.findall(r"^.*\berror\b.*", printed, re.MULTILINE)[:4]
            print(printed[-4000:], *errors, sep="\n", flush=True)
            sys.exit(f"The project in {folder} could not be built.")
        for wheel in Path(output).glob("*.whl"):
            _unpack(wheel)


def _describe(name: str, version: str) -> None:
    """Lets `importlib.metadata` find a project that is not built."""
    info = SITE / f"{re.sub(r'[-_.]+', '_', name)}-{version}.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")


def _compile_packages() -> None:
    """Cells write no bytecode, so each would compile again all that it imports."""
    for at, folders, names in os.walk("."):
        folders[:] = [name for name in folders if not _NOT_THE_LIBRARY.fullmatch(name)]
        for name in names if "__init__.py" in names else ():
            if name.endswith(".py"):
                # Checked by content: a file that is laid over this one may have its time and size.
                mode = py_compile.PycInvalidationMode.CHECKED_HASH
                with suppress(py_compile.PyCompileError, OSError), warnings.catch_warnings():
                    # A file that warns is left for the tests to meet, which may not allow it.
                    warnings.simplefilter("error")
                    path = os.path.abspath(os.path.join(at, name))
                    py_compile.compile(path, doraise=True, invalidation_mode=mode)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="Each is built and installed.")
    parser.add_argument("--path", action="append", default=[], help="Only put on the path.")
    parser.add_argument("--name", help="Of a project that is only put on the path.")
    parser.add_argument("--version", default="0.1.dev0", help="For builds that would ask git.")
    parser.add_argument("--wheel-in", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.wheel_in:
        build(options.wheel_in, options.version)
        return
    for folder in (SITE, BIN):
        folder.mkdir(parents=True, exist_ok=True)
    for each in options.folders:
        install(each, options.version)
    if options.path:
        (SITE / "paths.pth").write_text("\n".join(map(os.path.abspath, options.path)), "utf-8")
    if options.name:
        _describe(options.name, options.version)
    _write_scripts()
    _compile_packages()


if __name__ == "__main__":
    main()

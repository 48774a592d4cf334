"""Installs an environment's `packages` with pip."""

import re
import subprocess
import sys
from pathlib import Path

from sandbox.environments.base import PYTHON
from sandbox.jobs import Environment, EnvironmentRefused

_FROM_AN_INDEX = re.compile(r"[A-Za-z0-9][\w.-]*(\[[\w.,\s-]*\])?\s*([<>=!~][\w.*+!<>=~,\s-]*)?")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz", ".xz", ".txz", ".tlz", ".lz", ".lzma")


def arguments(environment: Environment, target: str) -> list[str]:
    """What to tell pip. Raises `EnvironmentRefused` for a name that is not a package's."""
    for package in environment.packages:
        # pip builds a URL, a path or an archive from source even when told to take only wheels.
        name = re.split(r"[\[<>=!~\s]", package)[0]
        indexed = _FROM_AN_INDEX.fullmatch(package) and not name.lower().endswith(_ARCHIVES)
        if package.lstrip().startswith("-") or (environment.wheels_only and not indexed):
            raise EnvironmentRefused(
                f"{package!r} in `packages` is not a package's name. "
                "Write it like `orjson` or `numpy>=2`."
            )
    binary = "--only-binary=:all:" if environment.wheels_only else "--prefer-binary"
    options = ["--quiet", "--no-input", "--disable-pip-version-check", binary]
    return ["install", *options, "--target", target, *sorted(set(environment.packages))]


def install(environment: Environment, target: Path) -> str:
    """Returns what was installed, with versions."""
    target.mkdir(parents=True)
    command = [sys.executable, "-m", "pip", *arguments(environment, str(target))]
    # From an empty folder, no name can be mistaken for a path.
    result = subprocess.run(
        command, cwd=target, capture_output=True, text=True, errors="replace", check=False
    )
    if result.returncode:
        lines = result.stderr.strip().splitlines()
        reason = ([line for line in lines if line.startswith("ERROR")] or lines or [""])[-1]
        only = " (only wheels are allowed)" if environment.wheels_only else ""
        raise EnvironmentRefused(
            f"pip could not install {', '.join(environment.packages)}{only}: "
            f"{reason.removeprefix('ERROR: ')}"
        )
    for script in target.glob("bin/*"):
        _point_at_the_sandbox(script)
    return " ".join(sorted(path.stem for path in target.glob("*.dist-info")))


def _point_at_the_sandbox(script: Path) -> None:
    # pip writes a shell prelude in place of a first line that would be too long or hold a space.
    opening = re.compile(rb"\A#!(/bin/sh\n'''exec' .*\n' '''|.*python.*)\n")
    if script.is_file() and opening.match(text := script.read_bytes()):
        script.write_bytes(opening.sub(f"#!{PYTHON}\n".encode(), text))

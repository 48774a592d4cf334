"""An environment's `install`: the user's own command, run once on the base with a network."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from sandbox.environment import Install
from sandbox.environments import network, scripts, wheels
from sandbox.environments.redaction import redact
from sandbox.jobs import EnvironmentRefused

_RUNNER = "/opt/run_install.py"
RESTORE = f"python3 {_RUNNER} restore"
"""The shell command that gives a candidate what the install left in its folder and its home."""

_SOURCE = scripts.FOLDER / "run_install.py"


def recipe(install: Install) -> str:
    return f"install {install.command} {install.folder.sha256} {wheels.digest(_SOURCE)}"


def stage(install: Install, folder: Path) -> str:
    """Put in `folder` what the step needs, and return its script."""
    if not os.path.isdir(install.folder.path):
        raise EnvironmentRefused("`install` needs the base's files, and this machine has none.")
    shutil.copytree(install.folder.path, folder / "base", symlinks=True)
    shutil.copy(_SOURCE, folder)
    run = ["python3", _RUNNER, "run", install.command, f"{network.LENT}/base"]
    return f"mkdir -p /opt\ncp {network.LENT}/{_SOURCE.name} {_RUNNER}\n{shlex.join(run)}"


def refusal(printed: str) -> EnvironmentRefused:
    words = redact(" ".join(printed.strip().splitlines()[-4:]))[-500:]
    return EnvironmentRefused(
        f"The install command failed: {words} It sees only the sandbox's tools: "
        "add others with `apt` or `image`."
    )


def run_in_tree(install: Install, variables: dict[str, str], root: Path) -> None:
    # The command may write to any file, and these are hard links into the tree below.
    shared = root.rename(root.with_name("shared"))
    shutil.copytree(shared, root, symlinks=True)
    shutil.rmtree(shared)
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        network.lend(Path(scratch), stage(install, Path(scratch)), {})
        launcher = [sys.executable, "-I", "-S", str(scripts.FOLDER / "enter_tree.py")]
        result = subprocess.run(
            [*launcher, root, scratch, network.LENT, f"set -e; {network.START}"],
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
    if result.returncode:
        raise refusal(result.stdout.decode(errors="replace"))

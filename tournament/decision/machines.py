"""From a `[sandbox]` table, or the flags that stand for one, to a machine."""

import os
from pathlib import Path

from forge.criteria import Machine
from sandbox.jobs import Environment, Limits
from tournament.common.journal import NAME as JOURNAL
from tournament.decision.file import Installs, SandboxTable
from tournament.decision.paths import anchored, find, mount


def machine_of(table: SandboxTable, home: Path, defaults: Limits) -> Machine:
    """Paths are relative to `home`."""
    python = table.python
    if python and "/" in python:
        # Not resolved: a virtual environment's python is a link.
        python = os.path.abspath(find(home, python))
    data = tuple(mount(name, _data_path(home, name, typed)) for name, typed in table.data.items())
    more = Environment(python=python, data=data, wheels_only=table.wheels_only)
    return Machine(
        environment=environment_of(table, home).plus(more),
        limits=table.limits(defaults),
        trusted=table.trusted,
        setup=table.setup,
    )


def environment_of(table: Installs, home: Path) -> Environment:
    packages = tuple(anchored(home, package) for package in table.packages)
    return Environment(image=table.image, packages=packages, apt=table.apt, rust=table.rust)


def _data_path(home: Path, name: str, typed: str) -> Path:
    path = find(home, typed)
    # A record names its data where it was, and may have come from another machine.
    moved = not path.exists() and (home / JOURNAL).exists() and Path(name).exists()
    return Path(name) if moved else path

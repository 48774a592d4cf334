"""Reports a command's tests one by one. Both steps run confined, on the candidate's side.

`prepare` puts the `plugins` in the command's way. They append what each test did to one file,
which `collect` reads when the command has ended.
"""

import json
import os
import shlex
import shutil
import sys
from typing import Any

from .. import assets
from . import junit
from .tally import Tally

_FOLDER = "/tmp/.suite"
_EVENTS = f"{_FOLDER}/events"
_OLD_XML = f"{_FOLDER}/old-xml"
_PLUGINS = f"{_FOLDER}/plugins"
_LAUNCHERS = f"{_FOLDER}/bin"
_PYTHON_PROGRAMS = ("python", "python3", "pytest", "py.test", "coverage")


def prepare(command: str) -> dict[str, str]:
    """Write the plugins, and return the variables that switch them on."""
    shutil.rmtree(_FOLDER, ignore_errors=True)
    os.makedirs(_PLUGINS)
    os.mkdir(_LAUNCHERS)
    for path, source in assets.FILES.items():
        if path.startswith("suites/plugins/"):
            _write(f"{_PLUGINS}/{os.path.basename(path)}", source)
    _write(_EVENTS, b"")
    _write(_OLD_XML, json.dumps(junit.xml_files()).encode())
    for name in _PYTHON_PROGRAMS:
        # `PYTHONPATH=src pytest` would lose the plugins, so a launcher puts them back.
        _launcher(name, f'PYTHONPATH="{_PLUGINS}${{PYTHONPATH:+:$PYTHONPATH}}" exec')
    _launcher("cargo", f"exec {shlex.quote(sys.executable)} -ES {_PLUGINS}/_suite_cargo.py")
    return {
        "SUITE_EVENTS": _EVENTS,
        "SUITE_ROOT": os.getcwd(),
        "PYTHONPATH": ":".join(filter(None, (_PLUGINS, os.environ.get("PYTHONPATH")))),
        "PATH": f"{_LAUNCHERS}:{os.environ['PATH']}",
    }


def collect(command: str) -> dict[str, Any] | None:
    """The fields of a `SuiteReport`, or None if no runner reported."""
    tally = Tally()
    try:
        with open(_EVENTS, "rb") as events:
            tally.read(events)
        if not tally.began:
            with open(_OLD_XML, "rb") as old:
                junit.read_new(json.load(old), tally)
    except (OSError, ValueError):
        return None
    return tally.report() if tally.began else None


def _launcher(name: str, start: str) -> None:
    if program := shutil.which(name):
        run = f'{shlex.quote(os.path.abspath(program))} "$@"'
        script = f'#!/bin/sh\n[ -n "$SUITE_EVENTS" ] || exec {run}\n{start} {run}\n'
        _write(f"{_LAUNCHERS}/{name}", script.encode())
        os.chmod(f"{_LAUNCHERS}/{name}", 0o755)


def _write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)

"""A worker's first process: takes jobs on stdin and answers on stdout. It ends when stdin does."""

import importlib
import io
import os
import sys
from contextlib import suppress

from . import folders, host, users, watchdog
from .cell import Cell
from .order import CANDIDATE_FOLDERS, CHECK_FOLDERS, PACKAGES
from .side import Side

# Imported once here, these cost no cell anything.
_COMMON = ("bisect", "dataclasses", "heapq", "math", "random", "string", "tempfile", "time")
_TIME_ZONES = "/usr/share/zoneinfo"


def _furnish() -> None:
    """Set up what every process of every cell will inherit."""
    os.umask(0o022)
    sys.argv[:] = [""]
    sys.path[:] = [path for path in sys.path if path]
    for name in _COMMON:
        importlib.import_module(name)
    if os.path.isdir(PACKAGES):
        os.environ["PATH"] = f"{PACKAGES}/bin:{os.environ['PATH']}"
    os.environ.update(USER=users.NAME, LOGNAME=users.NAME, SHELL="/bin/sh")
    # conda's Python looks for time zones only in the folder where it was installed.
    if os.path.isdir(_TIME_ZONES):
        os.environ.setdefault("PYTHONTZPATH", _TIME_ZONES)
    # Programs that a cell starts choose their own seed, as on an ordinary machine.
    os.environ.pop("PYTHONHASHSEED", None)
    # Numeric libraries start a thread for each core, which on a big host passes the process limit.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, str(min(len(os.sched_getaffinity(0)), 8)))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    # Docker or Podman leaves these open to all, and what is put there outlives a cell.
    for folder in ("/dev/mqueue", "/run"):
        with suppress(OSError):
            os.chmod(folder, 0o700)


def main(walls: str) -> None:
    _furnish()
    if walls == "namespaces":
        users.register(users.ONLY_UID, users.ONLY_UID)
    check = Side("check", walls, CHECK_FOLDERS, hidden=CANDIDATE_FOLDERS)
    candidate = Side("candidate", walls, CANDIDATE_FOLDERS, hidden=CHECK_FOLDERS)
    check.hear()
    candidate.hear()
    host.tell("ready")
    while True:
        answer = Cell(host.order(), check, candidate).run()
        clean = folders.wipe(CANDIDATE_FOLDERS + CHECK_FOLDERS) and watchdog.kernel_is_clean()
        host.tell({**answer, "clean": clean})

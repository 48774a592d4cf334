"""A worker's first process: takes jobs on stdin and answers on stdout. It ends when stdin does."""

import importlib
import io
import json
import os
import pickle
import site
import sys
from contextlib import suppress

from . import folders, watchdog
from .cell import Cell
from .order import CANDIDATE_FOLDERS, CHECK_FOLDERS, PACKAGES, Order
from .side import Side

# Imported once here, these cost no cell anything.
_COMMON = ("bisect", "dataclasses", "heapq", "math", "random", "string", "tempfile", "time")


def _furnish() -> None:
    """Set up what every process of every cell will inherit."""
    os.umask(0o022)
    sys.argv[:] = [""]
    sys.path[:] = [path for path in sys.path if path]
    for name in _COMMON:
        importlib.import_module(name)
    if os.path.isdir(PACKAGES):
        site.addsitedir(PACKAGES)
        os.environ["PYTHONPATH"] = PACKAGES
        os.environ["PATH"] = f"{PACKAGES}/bin:{os.environ['PATH']}"
    os.environ["USER"] = "sandbox"
    # Numeric libraries start a thread for each core, which on a big host passes the process limit.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, str(min(len(os.sched_getaffinity(0)), 8)))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # Docker leaves this open to all, and what is put there outlives a cell.
    with suppress(OSError):
        os.chmod("/dev/mqueue", 0o700)


def _answer(message: object) -> None:
    with open(1, "wb", closefd=False) as host:
        host.write(json.dumps(message).encode() + b"\n")


def main(walls: str) -> None:
    _furnish()
    check = Side("check", walls, CHECK_FOLDERS, hidden=CANDIDATE_FOLDERS)
    candidate = Side("candidate", walls, CANDIDATE_FOLDERS, hidden=CHECK_FOLDERS)
    check.hear()
    candidate.hear()
    _answer("ready")
    while True:
        try:
            order = Order(**pickle.load(sys.stdin.buffer))
        except (EOFError, ConnectionError, pickle.UnpicklingError):
            os._exit(0)
        outcome = Cell(order, check, candidate).run()
        clean = folders.wipe(CANDIDATE_FOLDERS + CHECK_FOLDERS) and watchdog.kernel_is_clean()
        _answer({"outcome": outcome, "clean": clean})

"""Makes once the imports with which several programs begin. They can cost more than the rest."""

from __future__ import annotations

import ast
import importlib
import os
import sys
import tempfile
import threading
from contextlib import suppress


def first_imports(source: str) -> list[str]:
    """The top-level packages that a program imports before it does anything else."""
    found: list[str] = []
    with suppress(SyntaxError, ValueError, RecursionError):
        for node in ast.parse(source).body:
            if isinstance(node, ast.Import):
                found += [one.name for one in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                found.append(node.module)
            else:
                break
    return [name.partition(".")[0] for name in found]


def import_shared(programs: list[str]) -> list[str]:
    """Import what the first three programs begin with, unless an outcome could show that."""
    if len(programs) < 3:
        return []
    first, second, third = map(first_imports, programs[:3])
    shared = [name for name in first if name in second and name in third]
    if not shared or not _quiet(shared):
        return []
    for name in shared:
        importlib.import_module(name)
    return shared


def _quiet(names: list[str]) -> bool:
    """Whether importing them works, prints nothing and starts no thread, which a fork loses."""
    with tempfile.TemporaryFile() as printed:
        if not (child := os.fork()):
            try:
                os.dup2(printed.fileno(), 1)
                for name in names:
                    importlib.import_module(name)
                sys.stdout.flush()
                os._exit(threading.active_count() > 1)
            finally:
                os._exit(1)
        return not os.waitpid(child, 0)[1] and not os.fstat(printed.fileno()).st_size

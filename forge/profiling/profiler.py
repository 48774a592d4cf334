"""Runs in a cell, on Python 3.8 or later, and reports the time of the candidate's functions.

A Python check calls `around`. A command's Pythons import this file as `sitecustomize`.
"""

from __future__ import annotations

import atexit
import cProfile
import functools
import json
import os
import sys
import time

# Every Python that a benchmark starts pays for what is imported here, so `typing` is not.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MARK = "profile:"
_HOME = "/candidate/"
_MOST = 20


def _place(code: Any, hidden: list[str]) -> str:
    """The path of a function of the candidate's. Empty for any other."""
    path = os.path.normpath(getattr(code, "co_filename", ""))
    path = path[len(_HOME) :] if path.startswith(_HOME) else ""
    path = path.replace(".tournament/site/", "", 1)
    return "" if path in hidden or path.startswith(".") else path


def _foreign(code: Any) -> str:
    """The name of a builtin, or of a library's function. Empty for the check's own."""
    if isinstance(code, str):
        return code.strip("<>")
    folders = (os.path.dirname(os.__file__), "/opt/packages")
    if not (code.co_filename.startswith(folders) or "site-packages" in code.co_filename):
        return ""
    return f"{'/'.join(code.co_filename.split('/')[-2:])} {code.co_name}"


def _report(profile: Any, began: float, hidden: list[str]) -> str:
    """Each row has a name, its calls, its own seconds, and those with all that it calls."""
    profile.disable()
    seconds = time.perf_counter() - began
    rows: list[list[Any]] = []
    for entry in profile.getstats():
        if path := _place(entry.code, hidden):
            name = f"{path}:{entry.code.co_firstlineno} {entry.code.co_name}"
            rows.append([name, entry.callcount, entry.inlinetime, entry.totaltime])
            for call in entry.calls or ():
                if not _place(call.code, hidden) and (callee := _foreign(call.code)):
                    spent = call.totaltime
                    rows.append([f"{callee}, from {name}", call.callcount, spent, spent])
    rows.sort(key=lambda row: -(row[2] + row[3] / 4))
    return f"\n{MARK}{json.dumps([seconds, rows[:_MOST]])}\n"


def around(check: Callable[..., Any], hidden: list[str]) -> Callable[..., Any]:
    @functools.wraps(check)
    def profiled(*arguments: Any) -> Any:
        profile, began = cProfile.Profile(), time.perf_counter()
        profile.enable()
        try:
            result = check(*arguments)
            return __import__("asyncio").run(result) if hasattr(result, "cr_code") else result
        finally:
            os.write(2, _report(profile, began, hidden).encode())

    return profiled


def _from_the_start(hidden: list[str]) -> None:
    profile, began = cProfile.Profile(), time.perf_counter()

    @atexit.register
    def write() -> None:
        text = _report(profile, began, hidden)
        with open("/tmp/.report", "a") as file:
            file.write(text)

    profile.enable()


if __name__ == "sitecustomize":
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    _from_the_start(json.loads(os.environ["PROFILE_HIDES"]))

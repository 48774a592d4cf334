"""Runs in a cell, on Python 3.8 or later: counts a script's calls that repeat earlier arguments.

Only calls from the script into the project count. What the project repeats within one call is
fair work for a cache.
"""

from __future__ import annotations

import functools
import inspect
import json
import os
import pickle
import runpy
import signal
import sys
from contextlib import suppress
from typing import Any

_MOST_CALLS, _SECONDS = 200_000, 5
_RESUMED = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def main(script: str, *arguments: str) -> None:
    home, script, me = os.getcwd() + os.sep, os.path.abspath(script), os.getpid()
    calls: dict[str, list[int]] = {}
    count = 0

    def finish(*_: Any) -> None:
        sys.setprofile(None)
        if os.getpid() == me:
            with open("/tmp/.report", "w") as file:
                json.dump({name: [len(own), len({*own})] for name, own in calls.items()}, file)
        os._exit(0)

    @functools.lru_cache(maxsize=None)  # noqa: UP033
    def of_project(name: str) -> bool:
        path = os.path.abspath(name)
        return path.startswith(home) and path != script and os.path.isfile(path)

    def on_event(frame: Any, event: str, _: Any) -> None:
        nonlocal count
        if event != "call" or not frame.f_back or frame.f_back.f_code.co_filename != script:
            return
        code = frame.f_code
        resumed = code.co_flags & _RESUMED and frame.f_lineno != code.co_firstlineno
        named = code.co_name[0] != "<" and not code.co_name.startswith("__")
        if named and not resumed and of_project(code.co_filename):
            given = {k: v for k, v in frame.f_locals.items() if k not in code.co_freevars}
            with suppress(Exception):
                if given.keys() - {"self", "cls"}:
                    calls.setdefault(code.co_name, []).append(hash(pickle.dumps(given)))
            count += 1
            if count >= _MOST_CALLS:
                finish()

    sys.argv[:], sys.path[0] = [script, *arguments], os.path.dirname(script)
    signal.signal(signal.SIGPROF, finish)
    signal.setitimer(signal.ITIMER_PROF, _SECONDS)
    sys.setprofile(on_event)
    try:
        runpy.run_path(script, run_name="__main__")
    finally:
        finish()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Writes what each test did. Only the outermost runner reports: tests may run runners too."""

from __future__ import annotations

import os
from json import dumps
from os import write  # Bound now, since a test may replace `os.write`.
from traceback import format_exception_only, walk_tb
from typing import Any

_ROOT = os.environ.get("SUITE_ROOT", "")
_LONGEST = 1000


class Reporter:
    def __init__(self, path: str) -> None:
        self._path = path
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND)
        self._process = os.getpid()
        self._subtests: dict[str, dict[str, tuple[str, str]]] = {}
        self.say("began")

    def say(self, event: str, test: str = "", message: str = "") -> None:
        if os.getpid() == self._process:
            line = dumps([event, test[:_LONGEST], message[:_LONGEST]])
            try:
                write(self._file, f"{line}\n".encode())
            except OSError:
                # A test has closed every file.
                self._file = os.open(self._path, os.O_WRONLY | os.O_APPEND)
                write(self._file, f"{line}\n".encode())

    def note_subtest(self, result: str, test: str, label: str, message: str = "") -> None:
        subtests = self._subtests.setdefault(test, {})
        if result == "failed":
            self.say("failed", test, f"[{label[:80]}] {message}")
        name = f"{test}[{label[:80]}]"
        subtests[f"{name[:-1]} #{len(subtests)}]" if name in subtests else name] = result, message

    def end_test(self, test: str) -> None:
        """Subtests are many, so they are listed only where some did not pass."""
        subtests = self._subtests.pop(test, {})
        if any(result != "passed" for result, _ in subtests.values()):
            for name, (result, message) in subtests.items():
                self.say(result, name, message)

    def close(self) -> None:
        self.say("running")
        os.close(self._file)
        os.environ["SUITE_EVENTS"] = self._path


def claim() -> Reporter | None:
    """Take the variable away, so that no runner that a test starts will find it."""
    path = os.environ.pop("SUITE_EVENTS", None)
    return Reporter(path) if path and os.path.exists(path) else None


def relative(path: object) -> str:
    """From the program's folder, if it lies there."""
    whole = os.path.normpath(os.path.join(_ROOT, str(path)))
    return whole[len(_ROOT) + 1 :] if whole.startswith(f"{_ROOT}/") else whole


def describe(error: Any) -> str:
    """The message of an `exc_info`. A bare `assert` has none, so its line stands in."""
    text = "".join(format_exception_only(error[0], error[1])).strip()
    if text == "AssertionError" and (frames := list(walk_tb(error[2]))):
        from linecache import getline

        frame, line = frames[-1]
        return f"{text}: {getline(frame.f_code.co_filename, line).strip()}"
    return text

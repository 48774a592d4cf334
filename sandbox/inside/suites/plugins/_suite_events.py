"""Writes what each test did. Only the outermost runner reports: tests may run runners too.

Reporters are called while a test's mocks are in place. So they use `_os`, a copy made before any
test ran, and handle paths as plain text: `os.path` and `pathlib` call whatever `os` holds now.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from json.encoder import encode_basestring_ascii as quoted
from linecache import getline
from traceback import format_exception_only, walk_tb
from types import SimpleNamespace
from typing import Any

_os = SimpleNamespace(**vars(os))
_ROOT = os.environ.get("SUITE_ROOT", "")
_LONGEST = 1000
_MOST_EXPLAINED = 100
_failures = sys.modules.get("_suite_failures")


class Reporter:
    def __init__(self, path: str) -> None:
        self._path = path
        self._file = _os.open(path, _os.O_WRONLY | _os.O_APPEND)
        self._process = _os.getpid()
        self._subtests: dict[str, dict[str, tuple[str, str, str]]] = {}
        self._explained = 0
        self.say("began")

    def say(self, event: str, test: str = "", message: str = "") -> None:
        if _os.getpid() == self._process:
            line = ", ".join(quoted(text[:_LONGEST]) for text in (event, test, message))
            try:
                _os.write(self._file, f"[{line}]\n".encode())
            except OSError:
                # A test has closed every file.
                self._file = _os.open(self._path, _os.O_WRONLY | _os.O_APPEND)
                _os.write(self._file, f"[{line}]\n".encode())

    def fail(self, test: str, message: str, how: str) -> None:
        self.say("failed", test, message)
        if how:
            self.say("explained", test, how)

    def explain(self, test: str, places: list[tuple[str, int]]) -> str:
        """The outermost and innermost of a traceback's `places` that lie in the test's file."""
        self._explained += 1
        with suppress(Exception):
            file = absolute(test.partition("::")[0], _ROOT)
            lines = [line for path, line in places if absolute(path) == file]
            if _failures and lines and self._explained <= _MOST_EXPLAINED:
                ends = (_failures.place(file, line) for line in (lines[0], lines[-1]))
                return "\n".join(dict.fromkeys(ends))
        return ""

    def explain_error(self, test: str, error: Any, values: bool = False) -> str:
        """The same of an `exc_info`, and on request the `values` of a bare `assert`."""
        how = ""
        with suppress(Exception):
            frames = list(walk_tb(error[2]))
            how = self.explain(test, [(frame.f_code.co_filename, line) for frame, line in frames])
            own = relative(frames[-1][0].f_code.co_filename) == test.partition("::")[0]
            if _failures and how and values and own and error[0] is AssertionError:
                how += "\n" + _failures.values(*frames[-1])
        return how

    def note_subtest(self, result: str, test: str, label: str, message: str, how: str) -> None:
        subtests = self._subtests.setdefault(test, {})
        if result == "failed":
            self.fail(test, f"[{label[:80]}] {message}", how)
        name = f"{test}[{label[:80]}]"
        name = f"{name[:-1]} #{len(subtests)}]" if name in subtests else name
        subtests[name] = result, message, how

    def end_test(self, test: str) -> None:
        """Subtests are many, so they are listed only where some did not pass."""
        subtests = self._subtests.pop(test, {})
        if any(result != "passed" for result, _, _ in subtests.values()):
            for name, (result, message, how) in subtests.items():
                if result == "failed":
                    self.fail(name, message, how)
                else:
                    self.say(result, name, message)

    def close(self) -> None:
        self.say("running")
        _os.close(self._file)
        _os.environ["SUITE_EVENTS"] = self._path


def claim() -> Reporter | None:
    """Take the variable away, so that no runner that a test starts will find it."""
    path = _os.environ.pop("SUITE_EVENTS", None)
    return Reporter(path) if path and exists(path) else None


def exists(path: str) -> bool:
    return bool(_os.access(path, _os.F_OK))


def absolute(path: str, folder: str | None = None) -> str:
    """`path` is taken from `folder`, or else from the current one."""
    if not path.startswith("/"):
        path = f"{_os.getcwd() if folder is None else folder}/{path}"
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return "/" + "/".join(parts)


def relative(path: object) -> str:
    """From the program's folder, if it lies there."""
    whole = absolute(str(path), _ROOT)
    return whole[len(_ROOT) + 1 :] if whole.startswith(f"{_ROOT}/") else whole


def describe(error: Any) -> str:
    """The message of an `exc_info`. A bare `assert` has none, so its line stands in."""
    text = str(getattr(error[0], "__name__", ""))
    # The standard library may trip over a test's mocks. That costs only the rest of the message.
    with suppress(Exception):
        text = "".join(format_exception_only(error[0], error[1])).strip()
        if text == "AssertionError" and (frames := list(walk_tb(error[2]))):
            frame, line = frames[-1]
            return f"{text}: {getline(frame.f_code.co_filename, line).strip()}"
    return text

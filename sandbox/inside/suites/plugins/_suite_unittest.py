"""Reports unittest's tests, and so Django's, by listening to the result that a suite is given."""

from __future__ import annotations

import re
import sys
from functools import wraps
from typing import Any

_RESULTS = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_FIXTURE = re.compile(r"(?:setUp|tearDown)(?:Class|Module) \((.+)\)")


def attach(module: Any, events: Any) -> None:
    def reporting(run: Any) -> Any:
        @wraps(run)
        def run_and_report(suite: Any, result: Any, *arguments: Any, **keywords: Any) -> Any:
            if not (reporter := events.claim()):
                return run(suite, result, *arguments, **keywords)
            listener = Listener(result, reporter, events)
            try:
                return run(suite, result, *arguments, **keywords)
            finally:
                listener.leave()
                reporter.close()

        return run_and_report

    # Django's parallel suite has a `run` of its own.
    module.BaseTestSuite.__call__ = reporting(module.BaseTestSuite.__call__)
    module.TestSuite.run = reporting(module.TestSuite.run)


class Listener:
    def __init__(self, result: Any, reporter: Any, events: Any) -> None:
        self._result, self._reporter, self._events = result, reporter, events
        self._methods = [
            name
            for name in (*_RESULTS, "startTest", "stopTest", "addSubTest")
            if hasattr(result, name)
        ]
        # Stopping early would let one old failure hide every later test.
        result.failfast = False
        for name in self._methods:
            setattr(result, name, self._listening(name, getattr(result, name)))

    def leave(self) -> None:
        for name in self._methods:
            delattr(self._result, name)

    def _listening(self, name: str, method: Any) -> Any:
        def listen(test: Any, *details: Any, **keywords: Any) -> Any:
            self._hear(name, test, details)
            return method(test, *details, **keywords)

        return listen

    def _hear(self, method: str, test: Any, details: tuple[Any, ...]) -> None:
        if method == "startTest":
            self._reporter.say("running", self._name(test))
        elif method == "stopTest":
            self._reporter.end_test(self._name(test))
        elif method == "addSubTest":
            subtest, error = details
            self._subtest("failed" if error else "passed", test, subtest, error)
        elif method == "addSkip" and hasattr(test, "_subDescription"):
            # unittest says no more of a test that has skipped one of its subtests.
            self._reporter.say("passed", self._name(test.test_case))
            self._subtest("skipped", test.test_case, test, None)
        elif _RESULTS[method] == "failed":
            message = self._message(details[0]) if details else "passed, but was expected to fail"
            how = self._reporter.explain_error(self._name(test), details[0]) if details else ""
            self._reporter.fail(self._name(test), message, how)
        elif _RESULTS[method] == "skipped":
            reason = "".join(map(str, details)) if method == "addSkip" else "expected to fail"
            self._reporter.say("skipped", self._name(test), reason)
        else:
            self._reporter.say("passed", self._name(test))

    def _subtest(self, result: str, test: Any, subtest: Any, error: Any) -> None:
        try:
            label = subtest._subDescription()[1:-1]
        except Exception:
            label = ""
        message = self._message(error) if error else ""
        how = self._reporter.explain_error(self._name(test), error) if error else ""
        self._reporter.note_subtest(result, self._name(test), label, message, how)

    def _message(self, error: Any) -> str:
        text: str = self._events.describe(error)
        return text.splitlines()[-1] if "Failed to import test module" in text else text

    def _name(self, test: Any) -> str:
        """`path::Class::test`, as pytest would call it."""
        name, kind = str(test.id()), type(test)
        if kind.__module__ == "unittest.loader":
            # Of a module that was asked for by name, it holds only the last part.
            name = test._testMethodName
            frame = rf'File "(.*/{re.escape(name)}\.py)", line \d+, in <module>'
            found = re.search(frame, str(getattr(test, "_exception", "")))
            return str(self._events.relative(found[1])) if found else self._locate(name)
        if fixture := _FIXTURE.fullmatch(name):
            name = fixture[1]
        return self._locate(name)

    def _locate(self, dotted: str) -> str:
        parts = dotted.split(".")
        for end in range(len(parts), 0, -1):
            if path := _file(parts[:end], self._events):
                return "::".join([self._events.relative(path), *parts[end:]])
        return dotted


_files: dict[str, str | None] = {}


def _file(parts: list[str], events: Any) -> str | None:
    name = ".".join(parts)
    if name not in _files:
        path = getattr(sys.modules.get(name), "__file__", None)
        # A module that failed to import is not in `sys.modules`.
        stems = ("/".join([str(folder) or ".", *parts]) for folder in sys.path)
        guesses = (stem + end for stem in stems for end in (".py", "/__init__.py"))
        path = path or next(filter(events.exists, guesses), None)
        _files[name] = path and events.absolute(str(path))
    return _files[name]

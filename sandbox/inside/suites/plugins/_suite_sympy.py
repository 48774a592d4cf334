"""Reports the tests of SymPy's own runner, by listening to its reporter."""

from __future__ import annotations

from typing import Any

_RESULTS = {
    "test_pass": "passed",
    "test_fail": "failed",
    "test_exception": "failed",
    "doctest_fail": "failed",
    "test_skip": "skipped",
    "test_xfail": "skipped",
    "test_xpass": "skipped",
}


def attach(module: Any, events: Any) -> None:
    listener = Listener(events)

    def listen(owner: Any, name: str) -> None:
        method = getattr(owner, name)

        def listening(self: Any, *arguments: Any, **keywords: Any) -> Any:
            listener.hear(name, arguments)
            return method(self, *arguments, **keywords)

        setattr(owner, name, listening)

    for name in (*_RESULTS, "start", "finish", "entering_test", "import_error"):
        listen(module.PyTestReporter, name)
    listen(module.SymPyTests, "test_file")
    listen(module.SymPyDocTests, "test_file")


class Listener:
    def __init__(self, events: Any) -> None:
        self._events = events
        self._reporter: Any = None
        self._file = self._test = ""

    def hear(self, method: str, arguments: tuple[Any, ...]) -> None:
        if method == "start":
            self._reporter = self._reporter or self._events.claim()
        elif not self._reporter:
            return
        elif method == "finish":
            self._reporter.close()
            self._reporter = None
        elif method == "test_file":
            self._file = self._test = self._events.relative(arguments[0])
        elif method == "entering_test":
            test = arguments[0]
            self._test = f"{self._file}::{getattr(test, '__name__', None) or test.name}"
            self._reporter.say("running", self._test)
        elif (result := _RESULTS.get(method, "failed")) == "failed":
            error = arguments[-1]
            if isinstance(error, str):
                self._reporter.say(result, self._test, error)
            else:
                how = self._reporter.explain_error(self._test, error, values=True)
                self._reporter.fail(self._test, self._events.describe(error), how)
        else:
            self._reporter.say(result, self._test)

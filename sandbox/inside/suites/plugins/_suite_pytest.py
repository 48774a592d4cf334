"""Reports pytest's tests. Under xdist the controller hears of all of them."""

from __future__ import annotations

import sys
from functools import wraps
from typing import Any

_RUNS_NO_TESTS = {"--version", "-V", "--help", "-h", "--collect-only", "--co", "--fixtures"}


def attach(module: Any, events: Any) -> None:
    get_config = module.get_config

    @wraps(get_config)
    def with_plugin(*arguments: Any, **keywords: Any) -> Any:
        config = get_config(*arguments, **keywords)
        if _RUNS_NO_TESTS.isdisjoint(sys.argv) and (reporter := events.claim()):
            config.add_cleanup(reporter.close)
            config.pluginmanager.register(Plugin(config, reporter, events), "suite-report")
        return config

    module.get_config = with_plugin


def _message(report: Any) -> str:
    if crash := getattr(report.longrepr, "reprcrash", None):
        return str(crash.message)
    lines = str(report.longrepr).strip().splitlines()
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines[-3:])


def _places(report: Any) -> list[tuple[str, int]]:
    """Of the traceback. Some styles of `--tb` keep only its end."""
    entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", ())
    places = [getattr(entry, "reprfileloc", None) for entry in entries]
    places.append(getattr(report.longrepr, "reprcrash", None))
    return [(str(one.path), one.lineno) for one in places if one]


def _reason(report: Any) -> str:
    if hasattr(report, "wasxfail"):
        return "expected to fail, but passed" if report.passed else "expected to fail"
    place = report.longrepr
    return str(place[-1]).split("Skipped: ", 1)[-1] if isinstance(place, (tuple, list)) else ""


class Plugin:
    def __init__(self, config: Any, reporter: Any, events: Any) -> None:
        self._config, self._reporter, self._events = config, reporter, events
        self._say = reporter.say
        self._collected: list[Any] = []
        self._root = ""

    def pytest_configure(self) -> None:
        self._root = str(getattr(self._config, "rootpath", None) or self._config.rootdir)
        # Stopping early would let one old failure hide every later test.
        self._config.option.maxfail = 0
        self._config.option.continue_on_collection_errors = True

    def pytest_itemcollected(self, item: Any) -> None:
        self._collected.append(item)

    def pytest_collection_finish(self, session: Any) -> None:
        """A conftest.py can drop tests without saying that it has deselected them."""
        kept = {item.nodeid for item in session.items}
        for item in self._collected:
            if item.nodeid not in kept:
                self._say("skipped", self._name(item.nodeid))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._say("failed", self._name(report.nodeid), _message(report))
        elif report.skipped:
            self._say("skipped", self._name(report.nodeid), _reason(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._say("running", self._name(nodeid))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self._reporter.end_test(self._name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = self._name(report.nodeid)
        message = _message(report) if report.failed else ""
        how = self._reporter.explain(test, _places(report)) if report.failed else ""
        if context := getattr(report, "context", None):
            words = [context.msg, *(f"{key}={value}" for key, value in context.kwargs.items())]
            label = ", ".join(str(word) for word in words if word)
            self._reporter.note_subtest(report.outcome, test, label, message, how)
        elif report.failed:
            self._reporter.fail(test, message, how)
        elif report.skipped or hasattr(report, "wasxfail"):
            self._say("skipped", test, _reason(report))
        elif report.passed and report.when == "call":
            self._say("passed", test)

    def _name(self, nodeid: str) -> str:
        path, colons, rest = nodeid.partition("::")
        return f"{self._events.relative(self._events.absolute(path, self._root))}{colons}{rest}"

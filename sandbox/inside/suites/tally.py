"""Turns what the runners said into one result a test."""

import json
import re
from collections.abc import Iterable
from typing import Any

_LONGEST_NAME = 400
_LONGEST_MESSAGE = 400
_LONGEST_EXPLANATION = 1000
_WORST_LAST = ("skipped", "passed", "failed")
# What changes from run to run, and colour codes.
_NOISE = re.compile(r" at 0x[0-9a-f]{6,}|\x1b\[[0-9;]*[A-Za-z]")


def _tidy(text: object, most: int) -> str:
    plain = _NOISE.sub("", str(text)).strip().encode(errors="backslashreplace").decode()
    return plain if len(plain) <= most else plain[: most - 3] + "..."


class Tally:
    def __init__(self) -> None:
        self.began = False
        self._results: dict[str, tuple[str, str]] = {}
        self._explained: dict[str, str] = {}
        self._running = ""

    def add(self, result: str, test: str, message: str = "") -> None:
        """A test that is reported twice has failed if it ever did."""
        self.began = True
        test = _tidy(test, _LONGEST_NAME)
        earlier = self._results.get(test)
        if not earlier or _WORST_LAST.index(result) > _WORST_LAST.index(earlier[0]):
            self._results[test] = result, _tidy(message, _LONGEST_MESSAGE)

    def read(self, lines: Iterable[bytes]) -> None:
        """Each line is `[event, test, message]`. The tests could write here too, so skip others."""
        for line in lines:
            try:
                event, test, message = map(str, json.loads(line))
            except (ValueError, TypeError, RecursionError):
                continue
            self.began = True
            if event == "running":
                self._running = test
            elif event == "explained":
                how = _tidy(message, _LONGEST_EXPLANATION)
                self._explained.setdefault(_tidy(test, _LONGEST_NAME), how)
            elif event in _WORST_LAST:
                self.add(event, test, message)
                self._running = "" if test == self._running else self._running

    def report(self) -> dict[str, Any]:
        if self._running:
            self.add("failed", self._running, "the run ended during this test")
        results = self._results.items()
        return {
            "passed": [test for test, (result, _) in results if result == "passed"],
            "failed": {test: text for test, (result, text) in results if result == "failed"},
            "skipped": [test for test, (result, _) in results if result == "skipped"],
            "reasons": {
                test: why for test, (result, why) in results if result == "skipped" and why
            },
            "explained": self._explained,
            "stopped_in": _tidy(self._running, _LONGEST_NAME),
        }

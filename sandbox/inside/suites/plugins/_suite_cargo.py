"""Stands in for `cargo`, and reports the tests of `cargo test` from what it prints.

Unlike its neighbours, this runs in the sandbox's own Python.
"""

import json
import os
import re
import subprocess
import sys
from itertools import pairwise
from typing import Any, NamedTuple

_RUNNING = re.compile(r" +Running (?:unittests )?(\S+) \(.*?([^/]+)-[0-9a-f]{16}\)")
_RESULT = re.compile(r"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. ?(.*)")
_OUTPUT = re.compile(r"---- (.+?)(?: - should panic| - compile(?: fail)?)? stdout ----")
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_THREAD = re.compile(r"thread '.*' (?:\(\d+\) )?(?=panicked)")
_COLOUR = re.compile(r"\x1b(?:\[[0-9;]*[A-Za-z]|\(B)")
_WORDS = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_SELECTS_TARGETS = re.compile(r"--(lib|doc|bins?|tests?|examples?|bench(es)?|all-targets)(=.*)?")


class Target(NamedTuple):
    package: str
    name: str
    path: str
    flags: list[str]
    """What tells `cargo test` to run it alone."""


class Output:
    """The tests in what one `cargo test` printed."""

    def __init__(self, targets: list[Target], reporter: Any) -> None:
        self._targets, self._reporter = targets, reporter
        self.errors: list[str] = []
        self.compiled = True
        self._path = self._waiting = ""
        self._results: dict[str, str] = {}
        self._messages: dict[str, list[str]] = {}
        self._message: list[str] = []
        self._open = False

    def read(self, line: str) -> None:
        if running := _RUNNING.match(line):
            self.end_binary()
            self._path, self._open = self._locate(*running.groups()), True
        elif re.match(r" +Doc-tests ", line):
            self.end_binary()
            self._path = ""
        elif output := _OUTPUT.fullmatch(line):
            self._message = self._messages.setdefault(output[1], [])
        elif line.startswith("test result: "):
            self._open = False
            self.end_binary()
        elif not self._messages and (result := _RESULT.match(line)):
            self._waiting = result[1]
            self._end_test(result[2])
        elif line == "failures:":
            self._message = []
        elif line.startswith("error: could not compile"):
            self.compiled = False
        else:
            self._end_test(line)
            if line.startswith("error"):
                self.errors.append(line)
            if line.strip() and "RUST_BACKTRACE" not in line:
                self._message.append(_THREAD.sub("", line))

    def _end_test(self, text: str) -> None:
        """What a test prints can come between its name and its result."""
        if self._waiting and (result := _WORDS.get(text.partition(",")[0].strip())):
            self._results[self._waiting], self._waiting = result, ""

    def end_binary(self) -> None:
        names = self._names()
        for test, result in self._results.items():
            lines = self._messages.get(test, [])
            start = next((n for n, line in enumerate(lines) if line.startswith("panicked")), 0)
            self._reporter.say(result, names[test], "\n".join(lines[start:]))
        if self._open:
            last = "\n".join(self._message[-1:])
            self._reporter.say("failed", self._path, f"the test binary ended early: {last}")
        self._results, self._messages, self._message = {}, {}, []
        self._waiting, self._open = "", False

    def _names(self) -> dict[str, str]:
        """Doc tests are named by line, which any edit moves, so count them by item instead."""
        names = {test: f"{self._path}::{test}" for test in self._results}
        counts: dict[str, int] = {}
        found = filter(None, map(_DOC_TEST.fullmatch, self._results))
        for doc in sorted(found, key=lambda doc: int(doc[3])):
            item = "::".join(filter(None, (os.path.normpath(doc[1]), "doc", doc[2])))
            counts[item] = counts.get(item, 0) + 1
            names[doc[0]] = f"{item}[{counts[item]}]"
        return names

    def _locate(self, path: str, binary: str) -> str:
        """In a workspace, cargo gives the path from the package's folder."""
        found = {
            target.path
            for target in self._targets
            if target.name.replace("-", "_") == binary and f"/{target.path}".endswith(f"/{path}")
        }
        return found.pop() if len(found) == 1 else path


def _targets(cargo: list[str], options: list[str], events: Any) -> list[Target]:
    """What `cargo test` would run with these options, if they select no targets themselves."""
    words = [part for option in options for part in option.split("=", 1)]
    pairs = list(pairwise(words))
    manifest = [word for pair in pairs if pair[0] == "--manifest-path" for word in pair]
    ask = [*cargo, "metadata", "--no-deps", "--offline", "--format-version=1", *manifest]
    metadata = json.loads(subprocess.run(ask, capture_output=True).stdout or "{}")
    named = {value for flag, value in pairs if flag in ("-p", "--package")}
    excluded = {value for flag, value in pairs if flag == "--exclude"}
    default = None if {"--workspace", "--all"} & {*words} else "workspace_default_members"
    targets = []
    for package in metadata.get("packages", []):
        usual = package["id"] in metadata.get(default, [package["id"]])
        if package["name"] in excluded or not (package["name"] in named if named else usual):
            continue
        for target in package["targets"]:
            kind, name = target["kind"][0], target["name"]
            alone = (
                [f"--{kind}", name] if kind in ("bin", "test", "example", "bench") else ["--lib"]
            )
            for flags, wanted in ((alone, target.get("test")), (["--doc"], target.get("doctest"))):
                if wanted:
                    path = events.relative(target["src_path"])
                    targets.append(Target(package["name"], name, path, flags))
    return targets


def _run(argv: list[str], output: Output) -> int:
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        for line in process.stdout or ():
            os.write(1, line)
            output.read(_COLOUR.sub("", line.decode(errors="replace").rstrip("\r\n")))
    output.end_binary()
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def main(argv: list[str], events: Any) -> int:
    at = next((n for n, word in enumerate(argv) if n and word[:1] not in "+-"), 0)
    runs_tests = argv[at] in ("test", "t") and not {"--no-run", "--list", "--help"} & {*argv}
    if not runs_tests or not (reporter := events.claim()):
        os.execv(argv[0], argv)
    # Quiet output names no tests, and stopping early would let one old failure hide the rest.
    cargo, rest = (
        [word for word in part if word not in ("-q", "--quiet", "--no-fail-fast")]
        for part in (argv[:at], argv[at + 1 :])
    )
    end = rest.index("--") if "--" in rest else len(rest)
    options, passed_on = rest[:end], rest[end:]
    test = [*cargo, "test", "--no-fail-fast", *options]
    targets = _targets(cargo, options, events)
    whole = Output(targets, reporter)
    code = _run([*test, *passed_on], whole)
    if not whole.compiled:
        _run_each(test, passed_on, targets, reporter)
    return code


def _run_each(test: list[str], passed_on: list[str], targets: list[Target], reporter: Any) -> None:
    """cargo runs nothing if one target does not compile, so find out which, and run the others."""
    if any(map(_SELECTS_TARGETS.fullmatch, test)):
        targets = [target for target in targets if {*target.flags} <= {*test}]
        selectors = {word for target in targets for word in target.flags}
        test = test[:2] + [word for word in test[2:] if word not in selectors]
    test = [word for word in test if word not in ("--workspace", "--all")]
    for target in targets:
        output = Output(targets, reporter)
        _run([*test, "-p", target.package, *target.flags, *passed_on], output)
        if not output.compiled:
            name = f"{target.path}::doc" if target.flags == ["--doc"] else target.path
            reporter.say("failed", name, " ".join(["does not compile:", *output.errors[:1]]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], __import__("_suite_events")))

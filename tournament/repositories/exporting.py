"""`export --tests`: a record's checks as a pytest file that needs no tournament."""

import json
import os
from collections.abc import Mapping
from fnmatch import fnmatch
from importlib.resources import files as package_files
from pathlib import Path

from forge.criteria import Check, Criterion
from forge.differences.types import Difference
from forge.observing.standalone import standalone
from forge.suites.names import matches
from gate.frozen import Frozen
from sandbox.jobs import Command, File, Script
from tournament.common.names import fresh, slug
from tournament.decision.git.trees import some
from tournament.domain.base import BASE
from tournament.domain.decision import Candidate
from tournament.domain.differences import mark
from tournament.errors import InputError
from tournament.evidence.columns import observes
from tournament.evidence.scorecard import Evidence
from tournament.repositories.writing import write_all

_RUNNER = Path(__file__).with_name("exported_tests.py.txt")
_COLLECTED = ("test*", "*_test.py", "conftest.py", "*.data")


class Exported(Frozen):
    file: Path
    criteria: list[str]
    notes: list[str]


def export_tests(
    evidence: Evidence, chosen: Candidate, module: str | None, adapter: Mapping[str, File], to: Path
) -> Exported:
    """One pytest file with the checks that `chosen` passes, and a folder with what they need."""
    lineup, tests = evidence.lineup, _Tests(evidence, chosen)
    tests.store("_adapter", adapter)
    exported, notes = [], []
    on_tests = {
        d.ruling.criterion: d for d in lineup.ruled.values() if d.ruling and d.kind == "test"
    }
    for criterion in evidence.criteria:
        check, ruled = criterion.check, on_tests.get(criterion.id)
        if observes(criterion) or not (ruled or (check and check.author in (None, chosen.id))):
            continue
        cell = evidence.columns[criterion.id].cells.get(chosen.id)
        if not (cell and cell.score):
            notes.append(f"{criterion.id} is left out, since {chosen.id} did not pass it.")
            continue
        if check and check.observing:
            results = evidence.results_of(criterion.id)
            plain = standalone(
                evidence.columns[criterion.id].observing or check.observing,
                module,
                results,
                chosen.id,
            )
            tests.add(criterion, Check(test=plain))
        elif check:
            tests.add(criterion, check)
        elif ruled:
            tests.add_ruled_test(criterion, ruled)
        exported.append(criterion.id)
        if check and check.measure in ("time", "memory"):
            notes.append(f"{criterion.id} checks the result, but not the {check.measure}.")
    if not exported:
        raise InputError(" ".join(["The record has no check to export.", *notes]))
    assert chosen.program is not None
    # A project with a base is built in the way that its developers build it.
    steps = [] if chosen.program.base else [lineup.machine.setup, chosen.program.setup]
    stem = slug(lineup.frozen.constitution.question, "decision").replace("-", "_")
    settings = {
        "MODULE": module,
        "CHECKS": f"checks_{stem}",
        "SETUP": " && ".join(f"({step}\n)" for step in steps if step) or None,
        "DATA": [one.name for one in lineup.machine.environment.data],
    }
    head = _RUNNER.read_text(encoding="utf-8")
    for key, value in reversed(settings.items()):
        head = head.replace(f"@{key}@", repr(value), 1)
    files = {f"checks_{stem}/{path}": file for path, file in tests.files.items()}
    files[f"test_{stem}.py"] = File.of("\n\n".join([head, *tests.functions.values()]))
    if clashes := [name for name, file in files.items() if _differs(to / name, file)]:
        raise InputError(
            f"{to} already holds {some(clashes, 2)}, so nothing was written. Remove that, or name "
            "another folder."
        )
    write_all(to, files)
    return Exported(file=to / f"test_{stem}.py", criteria=exported, notes=notes)


def _differs(path: Path, file: File) -> bool:
    return os.path.lexists(path) and not (path.is_file() and path.read_bytes() == file.data)


class _Tests:
    def __init__(self, evidence: Evidence, chosen: Candidate) -> None:
        self._evidence, self._chosen = evidence, chosen
        self.functions: dict[str, str] = {}
        self.files: dict[str, File] = {}

    def add(self, criterion: Criterion, check: Check) -> None:
        bar = ""
        if check.measure == "value" and criterion.required:
            bar = f", {'at_most' if check.goal == 'min' else 'at_least'}={check.good_enough}"
        for test in check.tests:
            name = fresh(slug(criterion.id, "check"), self.functions)
            self.store(name, test.files)
            if isinstance(test, Script):
                self.files[f"{name}/check.py"] = test.source
                call = f"check({name!r}{bar})"
            elif passes := self._passes(criterion.id, check):
                self._add_suite(name, passes)
                call = f"suite({name!r}, {test.command!r})"
            else:
                call = f"command({name!r}, {test.command!r}{bar})"
            self._define(name, criterion, call)

    def add_ruled_test(self, criterion: Criterion, ruled: Difference) -> None:
        (source,) = (one for one in self._evidence.criteria if one.id == ruled.criterion)
        test = source.check and source.check.test
        assert isinstance(test, Command)
        name = fresh(slug(criterion.id, "check"), self.functions)
        self.store(name, test.files)
        self._add_reporters()
        wrong = [group.outcome for group in ruled.groups if mark(ruled, group) == "wrong"]
        if ruled.breakage:
            # The exported test sees the message alone, which a right failure may share.
            others = (group.outcome for group in ruled.groups if group.outcome not in wrong)
            shared = {one.partition("\n")[0] for one in others}
            wrong = sorted({one.partition("\n")[0] for one in wrong} - shared)
        must_pass = ruled.ruling is not None and ruled.ruling.right == ["passes"]
        demand = "must_pass=True" if must_pass else f"wrong={wrong!r}"
        self._define(
            name, criterion, f"ruled({name!r}, {test.command!r}, {ruled.input!r}, {demand})"
        )

    def _define(self, name: str, criterion: Criterion, call: str) -> None:
        claim = "".join(c if c.isprintable() else " " for c in criterion.claim).strip()
        lines = [f"def test_{name.replace('-', '_')}(trial):", f"# {claim or name}"]
        self.functions[name] = "\n    ".join([*lines, f"trial.{call}\n"])

    def store(self, name: str, files: Mapping[str, File]) -> None:
        """Under names that pytest does not take for tests of its own."""
        for path, file in files.items():
            hidden = any(fnmatch(os.path.basename(path), one) for one in _COLLECTED)
            self.files[f"{name}/files/{path}{'.data' * hidden}"] = file

    def _passes(self, criterion: str, check: Check) -> list[str]:
        """The tests that count, if the command reports them one by one."""
        results = self._evidence.results[criterion]
        names = [self._chosen.id, *([BASE] if check.against_base else [])]
        reports = [run.suite for name in names for run in results.of(0, name) if run.suite]
        if not reports or check.measure:
            return []
        always = set.intersection(*({*report.passed} for report in reports))
        return sorted(test for test in always if matches(test, check.new_tests or (".",)))

    def _add_suite(self, name: str, passes: list[str]) -> None:
        self.files[f"{name}/passes.json"] = File.of(json.dumps(passes, indent=0) + "\n")
        self._add_reporters()

    def _add_reporters(self) -> None:
        for plugin in (package_files("sandbox") / "inside" / "suites" / "plugins").iterdir():
            if plugin.name.endswith(".py"):
                self.files[f"reporters/{plugin.name}"] = File(data=plugin.read_bytes())

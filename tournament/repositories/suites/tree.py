"""The files of the base or of a candidate, and which of them belong to the tests."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath

from sandbox.jobs import File, Program

_ALWAYS_FOR_TESTS = {"tests", "__tests__", "__snapshots__", "testdata", "test_data"}
# These may also be part of the product, as `django.test` and `numpy.testing` are.
_OFTEN_FOR_TESTS = {"test", "testing", "spec", "t", "testsuite", "unittests"}
_PYTHON_TESTS = re.compile(r"test_.*\.py|.*_tests?\.py")
_OTHER_TESTS = re.compile(r".*(_test\.go|[.](test|spec)\.[cm]?[jt]sx?|_spec\.rb)|tests?\.rs")
_SETTINGS = {"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
_RUNNERS = {"bin/test", "runtests.py", "run_tests.py", "test.sh", "run_tests.sh", "runtests.sh"}
_DEFINES_TESTS = re.compile(r"^\s*(async )?def test|^class Test|TestCase\)", re.MULTILINE)


class Tree:
    def __init__(self, folder: Path, stored: set[str], changes: Mapping[str, File | None]) -> None:
        self._folder, self._stored = folder, stored
        self.changes = changes
        """What differs from the base. None is a removed file."""
        self.paths = {path for path in stored | {*changes} if changes.get(path, True)}

    @classmethod
    def of(cls, folder: Path) -> "Tree":
        stored = set()
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name != ".git"]
            inside = Path(parent).relative_to(folder)
            stored |= {
                (inside / name).as_posix() for name in names if not Path(parent, name).is_symlink()
            }
        return cls(folder, stored, {})

    def changed_by(self, program: Program) -> "Tree":
        changes = {**dict.fromkeys(program.removed), **program.files}
        differing = {path: file for path, file in changes.items() if file != self.file(path)}
        return Tree(self._folder, self._stored, differing)

    def file(self, path: str) -> File | None:
        if path in self.changes or path not in self._stored:
            return self.changes.get(path)
        stored = self._folder / path
        return File(data=stored.read_bytes(), executable=bool(stored.stat().st_mode & 0o100))

    def text(self, path: str) -> str:
        file = self.file(path)
        return file.text if file else ""

    @cached_property
    def test_modules(self) -> list[str]:
        """The Python files that hold tests."""
        return sorted(path for path in self.paths if self._is_test_module(PurePosixPath(path)))

    def is_for_tests(self, path: str) -> bool:
        """Tests, their helpers and data, and the files that only set up their runner."""
        pure = PurePosixPath(path)
        return (
            path in _RUNNERS
            or pure.name in _SETTINGS
            or bool(_OTHER_TESTS.fullmatch(pure.name))
            or self._in_test_folder(pure)
            or (path in self.paths and self._is_test_module(pure))
        )

    def _is_test_module(self, path: PurePosixPath) -> bool:
        if path.suffix != ".py" or "test" not in path.name:
            return False
        usual = bool(_PYTHON_TESTS.fullmatch(path.name))
        if self._in_test_folder(path):
            return usual or (path.name.startswith("test") and self._defines_tests(path))
        # A product may well have a `tests.py`, or a `test_client.py`.
        if usual or str(path) in ("test.py", "tests.py"):
            return self._defines_tests(path)
        return path.name in ("test.py", "tests.py") and bool(
            re.search(r"TestCase\):|import pytest", self.text(str(path)))
        )

    def _defines_tests(self, path: PurePosixPath) -> bool:
        return bool(_DEFINES_TESTS.search(self.text(str(path))))

    def _in_test_folder(self, path: PurePosixPath) -> bool:
        return any(
            folder.name in _ALWAYS_FOR_TESTS
            or (folder.name in _OFTEN_FOR_TESTS and str(folder) in self._folders_of_tests)
            for folder in path.parents
        )

    @cached_property
    def _folders_of_tests(self) -> set[str]:
        """By their usual place, or because tests lie directly in them."""
        split = (path.rpartition("/") for path in self.paths)
        holding = {folder for folder, _, name in split if _PYTHON_TESTS.fullmatch(name)}
        return holding | {"test", "testing", "src/test"}

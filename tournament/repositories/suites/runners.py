"""Which command runs a project's tests, and how it runs only some of them."""

import os.path
import re
import shlex
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from tournament.errors import InputError
from tournament.repositories.suites.tree import Tree

_SETTINGS = re.compile(
    r"pyproject\.toml|setup\.(cfg|py)|tox\.ini|noxfile\.py|Makefile|[^/]*requirements[^/]*(/.*)?"
)
_PYTEST_FILES = {"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
_PYTEST_FINDS = re.compile(r"test_.*\.py|.*_test\.py")
# A `test_suite` function builds unittest's cases, often many that pytest would not find.
_PYTEST_STYLE = re.compile(
    r"^(async )?def test(?!_suite\()|^class Test\w*(\(\))?:|\bpytest\b", re.MULTILINE
)


class Runner:
    """A command of which nothing more is known, so it always runs whole."""

    can_select = False

    def __init__(self, command: str) -> None:
        self.command = command

    def only(self, files: Collection[str]) -> str | None:
        """The command for the tests in these files, or None if it has none there."""
        return self.command

    def only_tests(self, files: Collection[str], patterns: Collection[str]) -> str | None:
        """As `only`, but it may leave out the tests that match none of the patterns."""
        return self.only(files)

    def without_the_rest(self, files: Collection[str]) -> str:
        """The command that leaves out the other test files."""
        return self.only(files) or self.command


class _ByFile(Runner):
    can_select = True

    def only(self, files: Collection[str]) -> str | None:
        words = sorted({*self._arguments(path for path in files if path.endswith(".py"))})
        return f"{self.command} {shlex.join(words)}" if words else None

    def _arguments(self, files: Iterable[str]) -> Iterable[str]:
        return (f"./{path}" if path.startswith("-") else path for path in files)


class _Pytest(_ByFile):
    def __init__(self, tree: Tree, settings: str) -> None:
        # Coverage takes time, and its threshold is not met without the candidate's own tests.
        own = settings + tree.text("pytest.ini")
        covers = re.search(r"^addopts\s*=.*(\n[ \t].*)*?--cov\b", own, re.MULTILINE)
        flags = ["--no-cov"] if covers else []
        names = {path.rpartition("/")[2] for path in tree.test_modules}
        if names and "python_files" not in own and not any(map(_PYTEST_FINDS.fullmatch, names)):
            flags += ["-o", f"python_files={' '.join(sorted(names))}"]
        super().__init__(shlex.join(["python", "-m", "pytest", *flags]))
        self._modules = tree.test_modules

    def without_the_rest(self, files: Collection[str]) -> str:
        """By what to ignore, so that doctests and tests with other names still run."""
        ignored = [f"--ignore={path}" for path in self._modules if path not in files]
        command = f"{self.command} {shlex.join(ignored)}"
        return command if len(command) < 100_000 else self.command


class _Unittest(_ByFile):
    def __init__(self, start: str, top: str) -> None:
        super().__init__(
            shlex.join(["python", "-m", "unittest", "discover", "-s", start, "-t", top])
        )
        self._top = top

    def only(self, files: Collection[str]) -> str | None:
        inside = [os.path.relpath(path, self._top) for path in files if path.endswith(".py")]
        modules = sorted(path[:-3].replace("/", ".") for path in inside if path[0] != ".")
        path = "" if self._top == "." else f'PYTHONPATH={shlex.quote(self._top)}:"$PYTHONPATH" '
        return f"{path}python -m unittest {shlex.join(modules)}" if modules else None


class _Django(_ByFile):
    # The runner aborts on the first without a GIS database. The others are its own test data.
    _NO_APPS = ("gis_tests", "import_error_package", "test_runner_apps")

    def __init__(self, tree: Tree) -> None:
        super().__init__("python tests/runtests.py --parallel 1")
        # Before Django 3.0, -k kept the database.
        self._has_keywords = "test_name_patterns" in tree.text("tests/runtests.py")

    def only_tests(self, files: Collection[str], patterns: Collection[str]) -> str | None:
        command, names = self.only(files), _test_names(patterns) if self._has_keywords else []
        return command and " ".join([command, *(f"-k {shlex.quote(name)}" for name in names)])

    def _arguments(self, files: Iterable[str]) -> Iterable[str]:
        for top, *inner in (path.removesuffix(".py").split("/") for path in files):
            if top == "tests" and len(inner) > 1 and inner[0] not in self._NO_APPS:
                yield ".".join(inner)


class _SymPy(_ByFile):
    def only_tests(self, files: Collection[str], patterns: Collection[str]) -> str | None:
        command, names = self.only(files), _test_names(patterns)
        return f"{command} -k {shlex.join(names)}" if command and names else command


def _test_names(patterns: Collection[str]) -> list[str]:
    """The last name of each pattern, or none at all if some pattern is a whole file."""
    if all("::" in pattern for pattern in patterns):
        return sorted({pattern.rpartition("::")[2] for pattern in patterns})
    return []


class _Cargo(Runner):
    def only(self, files: Collection[str]) -> str | None:
        paths = [PurePosixPath(path) for path in sorted(files)]
        if paths and all(p.parent.name == "tests" and "src" not in p.parts for p in paths):
            return shlex.join(
                [*self.command.split(), *(w for p in paths for w in ("--test", p.stem))]
            )
        return self.command


def find_runner(tree: Tree) -> Runner:
    paths = tree.paths
    if {"tests/runtests.py", "django/__init__.py"} <= paths:
        return _Django(tree)
    # Later versions of SymPy use pytest.
    if {
        "bin/test",
        "sympy/__init__.py",
    } <= paths and "sympy/testing/runtests_pytest.py" not in paths:
        return _SymPy("python bin/test --no-colors --no-subprocess --seed 1")
    packaged = paths & {"pyproject.toml", "setup.py", "setup.cfg"}
    if "Cargo.toml" in paths and not (packaged and tree.test_modules):
        return _Cargo("cargo test --workspace")
    settings = "\n".join(tree.text(path) for path in sorted(paths) if _SETTINGS.fullmatch(path))
    names = {path.rpartition("/")[2] for path in paths}
    if "pytest" in settings or names & _PYTEST_FILES:
        return _Pytest(tree, settings)
    if not tree.test_modules:
        raise InputError(
            "Found no pytest, unittest or cargo tests in the base. "
            "Which command runs them? Give it with --test CMD."
        )
    if "manage.py" in paths:
        return Runner("python manage.py test")
    for script in ("runtests.py", "tests/runtests.py"):
        if "django" in tree.text(script):
            return Runner(f"python {script}")
    return _plain_unittest(tree) or _Pytest(tree, settings)


def _plain_unittest(tree: Tree) -> Runner | None:
    """If unittest's discovery would find every test."""
    modules = [PurePosixPath(path) for path in tree.test_modules]
    start = top = PurePosixPath(os.path.commonpath([module.parent for module in modules]))
    for module in modules:
        between = (folder for folder in module.parents if start in folder.parents)
        if (
            not module.name.startswith("test")
            or _PYTEST_STYLE.search(tree.text(str(module)))
            or any(str(folder / "__init__.py") not in tree.paths for folder in between)
        ):
            return None
    while top.parts and str(top / "__init__.py") in tree.paths:
        top = top.parent
    return _Unittest(str(start), str(top))

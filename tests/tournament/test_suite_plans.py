"""Planning a project's tests: the runner, what is laid over candidates, edits, and reach."""

import subprocess
import tomllib
from textwrap import dedent

import pytest

from forge.suites.names import matches
from sandbox.jobs import File, Program
from tournament.errors import InputError
from tournament.repositories.suites import suite_criteria


def write(folder, texts):
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            (folder / path).unlink()
        else:
            (folder / path).write_text(dedent(text))


def plan(tmp_path, base, test=None, all_tests=False, **candidates):
    write(tmp_path / "base", base)
    programs = {
        name: Program(
            files={path: File.of(dedent(text)) for path, text in texts.items() if text is not None},
            removed=tuple(path for path, text in texts.items() if text is None),
        )
        for name, texts in candidates.items()
    }
    return suite_criteria(tmp_path / "base", programs, test=test, all_tests=all_tests)


def laid(folder, base, changes, criterion):
    """The files that the criterion's tests would find."""
    command = criterion.check.test
    for texts in (base, changes, {path: file.text for path, file in command.files.items()}):
        write(folder, texts)
    subprocess.run(command.command, shell=True, cwd=folder, check=True)
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(p.relative_to(folder)): p.read_text() for p in paths if ".base-tests" not in p.parts
    }


CASE = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n"
PLAIN = "def test_a(): pass\n"


@pytest.mark.parametrize(
    ("base", "command"),
    [
        ({"tests/test_a.py": PLAIN}, "python -m pytest"),
        ({"tests/test_a.py": CASE, "tox.ini": "deps = pytest"}, "python -m pytest"),
        ({"test_a.py": PLAIN, "pytest.ini": "addopts =\n --cov=a"}, "python -m pytest --no-cov"),
        ({"tests/test_a.py": CASE}, "python -m unittest discover -s tests -t tests"),
        ({"a/tests.py": CASE, "a/__init__.py": ""}, "python -m unittest discover -s a -t ."),
        ({"tests/x/test_a.py": CASE, "tests/test_b.py": CASE}, "python -m pytest"),
        ({"tests.py": PLAIN}, "python -m pytest -o python_files=tests.py"),
        ({"tests/a_tests.py": PLAIN}, "python -m pytest -o python_files=a_tests.py"),
        ({"tests.py": PLAIN, "pytest.ini": "python_files = *.py"}, "python -m pytest"),
        (
            {"tests/test_a.py": "def test_suite(): ...\ndef load_tests(*_): ..."},
            "python -m unittest discover -s tests -t tests",
        ),
        ({"manage.py": "", "app/tests.py": CASE}, "python manage.py test"),
        ({"Cargo.toml": ""}, "cargo test --workspace"),
        ({"Cargo.toml": "", "pyproject.toml": "", "test_a.py": PLAIN}, "python -m pytest"),
        (
            {"tests/runtests.py": "", "django/__init__.py": ""},
            "python tests/runtests.py --parallel 1",
        ),
        (
            {"bin/test": "", "sympy/__init__.py": ""},
            "python bin/test --no-colors --no-subprocess --seed 1",
        ),
    ],
)
def test_the_runner_is_found(tmp_path, base, command):
    (tests,) = plan(tmp_path, base, x={"a.py": ""}).criteria
    assert (tests.id, tests.required, tests.check.test.command) == ("tests", True, command)


def test_an_unknown_runner_is_asked_for(tmp_path):
    with pytest.raises(InputError, match="--test"):
        plan(tmp_path, {"main.go": ""})


def test_each_gets_the_base_s_tests_and_settings_and_keeps_the_rest(tmp_path):
    base = {
        "pyproject.toml": "[tool.pytest.ini_options]\nxfail_strict = true\n",
        "setup.cfg": "[metadata]\nname = a\n",
        "a/tests.py": "def test_odd(n): return n % 2\n",
        "a/test/client.py": "old",
        "tests/test_a.py": PLAIN,
        "tests/test_b.py": PLAIN,
    }
    changes = {
        "pyproject.toml": "project.dependencies = ['b']\ntool.pytest.ini_options.addopts = '-k x'",
        "setup.cfg": "[tool:pytest]\naddopts = -k x\n[metadata]\nname = b\n",
        "a/tests.py": "def test_odd(n): return n & 1\n",
        "a/test/client.py": "new",
        "conftest.py": "collect_ignore = ['tests']",
        "it's here/pytest.ini": "",
        "tests/test_a.py": "",
        "tests/test_b.py": None,
        "tests/test_new.py": PLAIN,
    }
    tests, new = plan(tmp_path, base, "true", x=changes, y={"pyproject.toml": None}).criteria
    found = laid(tmp_path / "x", base, changes, tests)
    assert tomllib.loads(found.pop("pyproject.toml")) == {
        "project": {"dependencies": ["b"]},
        "tool": {"pytest": {"ini_options": {"xfail_strict": True}}},
    }
    assert found == {
        "setup.cfg": "[metadata]\nname = b\n\n",
        "a/tests.py": changes["a/tests.py"],
        "a/test/client.py": "new",
        "tests/test_a.py": PLAIN,
        "tests/test_b.py": PLAIN,
    }
    assert laid(tmp_path / "same", base, {}, tests) == base
    assert (
        "xfail_strict"
        in laid(tmp_path / "y", base, {"pyproject.toml": None}, tests)["pyproject.toml"]
    )
    assert (new.id, new.weight, new.required) == ("new-tests-x", 0, False)
    assert laid(tmp_path / "rival", base, {}, new)["tests/test_new.py"] == PLAIN


MODULE = """
    from a import f, g
    from helpers import build
    CASES = [1]
    def twice(): return CASES * 2
    def test_plain(): assert f(1) == 1
    def test_cases(): assert twice()
    def test_fixture(client): pass
    def test_helper(): build()
    class Base:
        def setUp(self): self.x = 1
        def test_method(self): assert g()
        def test_other(self): pass
    class Heir(Base): pass
"""
PROJECT = {
    "tests/test_a.py": MODULE,
    "tests/test_data.py": "def test_data(): open('rows.csv')",
    "tests/conftest.py": "def client(): return 1\n",
    "tests/helpers.py": "def build(): return 1\n",
    "tests/rows.csv": "1\n",
}
METHODS = [f"{owner}::test_{name}" for owner in ("Base", "Heir") for name in ("method", "other")]
TESTS = [
    *(f"tests/test_a.py::test_{name}" for name in ("plain[1]", "cases", "fixture", "helper")),
    *(f"tests/test_a.py::{name}" for name in METHODS),
    "tests/test_data.py::test_data",
]


@pytest.mark.parametrize(
    ("path", "old", "new", "edited"),
    [
        ("test_a.py", "f(1) == 1", "f(1) == 2", ["test_plain[1]"]),
        ("test_a.py", "f(1) == 1", "f(1)==1  # tidied", []),
        ("test_a.py", "def test_plain(): assert f(1) == 1", "", ["test_plain[1]"]),
        ("test_a.py", "import f, g", "import f, g, h\n    def test_new(): h()", []),
        ("test_a.py", "import f, g", "import h as f, g", ["test_plain[1]"]),
        ("test_a.py", "[1]", "[2]", ["test_cases"]),
        ("test_a.py", "assert g()", "assert not g()", ["Base::test_method", "Heir::test_method"]),
        ("test_a.py", "self.x = 1", "self.x = 2", METHODS),
        ("conftest.py", "1", "2", ["test_fixture"]),
        ("conftest.py", "1", "1\ndef pytest_collection_modifyitems(items): items.clear()", []),
        ("helpers.py", "1", "2", ["test_helper"]),
        ("rows.csv", "1", "2", ["test_data"]),
    ],
)
def test_which_tests_an_edit_bears_on(tmp_path, path, old, new, edited):
    changes = {f"tests/{path}": PROJECT[f"tests/{path}"].replace(old, new)}
    patterns = plan(tmp_path, PROJECT, x=changes).criteria[0].check.edited.get("x", ())
    assert [test.partition("::")[2] for test in TESTS if matches(test, patterns)] == edited


def test_new_tests_run_by_their_files_alone(tmp_path):
    changes = {"tests/test_a.py": MODULE + "    def test_new(): pass\n"}
    _, new = plan(tmp_path, PROJECT, x=changes, y={"a.py": ""}).criteria
    assert new.check.test.command == "python -m pytest tests/test_a.py"
    assert (new.check.author, new.check.new_tests) == ("x", ("tests/test_a.py::test_new",))


RUST = """
    /// ```
    /// assert!(a::f() > 0);
    /// ```
    pub fn f() -> u8 { 1 }
    #[cfg(test)]
    mod tests {
        #[test]
        fn one() { assert_eq!(super::f(), 1, "}} {}", '}'); } // }
        #[test]
        fn other() {}
    }
    pub fn g() {}
"""


def test_rust_tests_inside_src_are_spliced(tmp_path):
    base = {"Cargo.toml": "", "src/lib.rs": RUST}
    text = RUST.replace("{ 1 }", "{ 2 }").replace("f(), 1", "f(), 2").replace("> 0", "> 1")
    changes = {"src/lib.rs": text, "tests/new.rs": "#[test] fn new() {}"}
    tests, new = plan(tmp_path, base, "true", x=changes).criteria
    found = laid(tmp_path / "x", base, changes, tests)
    assert found["src/lib.rs"] == dedent(text).replace("f(), 2", "f(), 1")
    assert found["tests/new.rs"] == ""
    assert tests.check.edited == {"x": ("src/lib.rs::doc", "src::one")}
    assert new.check.new_tests == ("src::one", "tests/new.rs::new")
    assert laid(tmp_path / "b", base, {}, new)["src/lib.rs"] == dedent(RUST).replace(
        "f(), 1", "f(), 2"
    )


def test_a_changed_rust_helper_edits_the_tests_beside_it(tmp_path):
    text = "fn check() { a::old(); }\n#[test] fn one() { check(); }"
    base = {"Cargo.toml": "", "tests/a.rs": text}
    changes = {"tests/a.rs": text.replace("old", "new")}
    tests, new = plan(tmp_path, base, x=changes, y={"tests/a.rs": f"use a::b;\n{text}"}).criteria
    assert tests.check.edited == {"x": ("tests/a.rs::one",)}
    assert new.check.test.command == "cargo test --workspace --test a"


LARGE = {
    "src/a/__init__.py": "from .low import low\nfrom .other import *\n",
    "src/a/low.py": "def low(): pass",
    "src/a/high.py": "def high():\n    from . import (  # (why)\n        low,\n    )",
    "src/a/other.py": "def other(): pass",
    "src/a/unused.py": "",
    "tests/test_direct.py": "from a import low\n" + PLAIN,
    "tests/test_late.py": "from a.high import high\n" + PLAIN,
    "tests/test_package.py": "import a\n" + PLAIN,
    "tests/test_string.py": "target = 'a.low.low'\n" + PLAIN,
    "tests/test_program.py": "import subprocess\n" + PLAIN,
    "tests/fixed/conftest.py": "from a import low\n@fixture\ndef x(): low()",
    "tests/fixed/test_fixture.py": PLAIN,
    **{f"tests/test_other{n}.py": "from a import other\n" + PLAIN for n in range(60)},
}


def test_a_large_suite_runs_what_can_reach_the_change(tmp_path):
    made = plan(tmp_path, LARGE, x={"src/a/low.py": "", "README.md": "", "reproduce.py": ""})
    ignored = made.criteria[0].check.test.command.split(" --ignore=")[1:]
    assert sorted(ignored) == sorted(path for path in LARGE if "test_other" in path)
    assert "6 of 66" in made.notes[0]
    assert "--all-tests" in made.notes[0]


@pytest.mark.parametrize(
    ("path", "all_tests"),
    [
        ("src/a/low.py", True),
        ("src/a/__init__.py", False),
        ("src/a/unused.py", False),
        ("src/a/table.json", False),
        ("README.md", False),
    ],
)
def test_in_doubt_a_large_suite_runs_whole(tmp_path, path, all_tests):
    made = plan(tmp_path, LARGE, all_tests=all_tests, x={path: "changed"})
    assert (made.criteria[0].check.test.command, made.notes) == ("python -m pytest", [])


DJANGO = {"tests/runtests.py": "test_name_patterns", "django/__init__.py": ""}
SYMPY = {"bin/test": "", "sympy/__init__.py": ""}


def test_a_huge_suite_runs_the_closest_tests(tmp_path):
    def module(head):
        return f"import django.utils.text\n{head}\n{PLAIN}" + "\n" * 900

    text = "def slugify(s): return s\ndef wrap(s): return s\n"
    base = {f"tests/app{n}/tests.py": module("wrap") for n in range(120)} | DJANGO
    base |= {
        "django/utils/text.py": text,
        "tests/utils_tests/test_text.py": module(""),
        "tests/utils_tests/test_html.py": module(""),
        "tests/filters/test_urls.py": module("slugify"),
    }
    change = {"django/utils/text.py": text.replace("return s", "return 1", 1), "app/x.html": "x"}

    some = plan(tmp_path, base, x=change)
    assert some.criteria[0].check.test.command.split()[4:] == [
        "filters.test_urls",
        "utils_tests.test_text",
    ]
    assert "2 of 123 test files closest" in some.notes[0]
    whole = plan(tmp_path, base, all_tests=True, x=change)
    assert (whole.criteria[0].check.test.command.split()[4:], whole.notes) == ([], [])


@pytest.mark.parametrize(
    ("base", "ending"),
    [
        (DJANGO, " app.test_a -k test_new"),
        (DJANGO | {"tests/runtests.py": ""}, " app.test_a"),
        (SYMPY, " tests/app/test_a.py -k test_new"),
    ],
)
def test_new_tests_run_without_the_rest_of_their_file(tmp_path, base, ending):
    path = "tests/app/test_a.py"
    _, new = plan(tmp_path, base | {path: PLAIN}, x={path: PLAIN + "def test_new(): 1\n"}).criteria
    assert new.check.test.command.endswith(ending)

"""A command's tests are reported one by one, by each runner that can."""

import json
import os
import random
import shutil

import pytest

from sandbox import Environment, Job, Limits, Program
from sandbox.jobs import Command
from sandbox.suite_report import SuiteReport
from tests.sandbox.cells import WHEELS, files

RUNNERS = Environment(packages=("pytest", "pytest-xdist"), wheels_only=True)
one_back_end = pytest.mark.parametrize("cells", ["local"], indirect=True)


def run(cells, command, texts, environment=RUNNERS, timeout=120):
    program, limits = Program(files=files(texts)), Limits(timeout=timeout, memory=2**31)
    return cells.run(
        Job(program=program, test=Command(command=command), environment=environment, limits=limits)
    )


PYTEST = {
    "tests/test_a.py": """
        import subprocess, sys, pytest
        def test_fails(): assert 1 + 1 == 3
        def test_passes(): pass
        @pytest.mark.parametrize("x", [1, "a b"])
        def test_cases(x): pass
        @pytest.mark.skip
        def test_skipped(): pass
        @pytest.mark.xfail
        def test_expected(): assert False
        @pytest.fixture
        def leaky():
            yield
            raise OSError("left open")
        class TestThing:
            def test_clean_up(self, leaky): pass
        def test_runs_tests():
            assert subprocess.run([sys.executable, "-m", "unittest", "inner"]).returncode == 1
    """,
    "tests/test_b.py": "import nowhere",
    "inner.py": """
        import unittest
        class Inner(unittest.TestCase):
            def test(self): self.fail()
    """,
}


@one_back_end
@pytest.mark.parametrize(
    "command",
    ["python -m pytest -x", "PYTHONPATH=src pytest -q tests", "pytest -n 2 -p no:cacheprovider"],
)
def test_pytest(cells, command):
    outcome = run(cells, command, PYTEST)
    assert outcome.kind == "failed"
    assert outcome.suite.failed == {
        "tests/test_b.py": "ModuleNotFoundError: No module named 'nowhere'",
        "tests/test_a.py::test_fails": "assert (1 + 1) == 3",
        "tests/test_a.py::TestThing::test_clean_up": "OSError: left open",
    }
    assert sorted(name.removeprefix("tests/test_a.py::") for name in outcome.suite.passed) == [
        "test_cases[1]",
        "test_cases[a b]",
        "test_passes",
        "test_runs_tests",
    ]
    assert len(outcome.suite.skipped) == 2
    assert outcome.suite.explained["tests/test_a.py::test_fails"] == (
        "At line 3: def test_fails(): assert 1 + 1 == 3"
    )


def test_tests_that_a_conftest_drops_are_reported_on_every_back_end(cells):
    texts = {
        "sub/conftest.py": "def pytest_collection_modifyitems(items): del items[1:]",
        "sub/test_a.py": "def test_kept(): pass\ndef test_dropped(): assert False",
    }
    outcome = run(cells, "cd sub && python -m pytest", texts, WHEELS)
    assert outcome.kind == "passed"
    assert outcome.suite == SuiteReport(
        passed=("sub/test_a.py::test_kept",), skipped=("sub/test_a.py::test_dropped",)
    )


UNITTEST = {
    "tests/__init__.py": "",
    "tests/test_a.py": """
        import unittest
        class A(unittest.TestCase):
            def test_fails(self): self.assertEqual(1, 2)
            def test_passes(self):
                with self.subTest(n=1): pass
            def test_parts(self):
                for n in (1, 2):
                    with self.subTest(n=n): self.assertLess(n, 2)
            @unittest.skip("no")
            def test_skipped(self): pass
        class B(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise OSError("no database")
            def test_never(self): pass
    """,
    "tests/test_b.py": "import nowhere",
}


@one_back_end
@pytest.mark.parametrize("arguments", ["-f", "discover -s tests", "tests.test_a tests.test_b"])
def test_unittest(cells, arguments):
    report = run(cells, f"python -m unittest {arguments}", UNITTEST).suite
    assert report.explained["tests/test_a.py::A::test_parts[n=2]"].startswith("At line 9: ")
    assert report.model_dump(exclude={"explained"}) == {
        "passed": ("tests/test_a.py::A::test_parts[n=1]", "tests/test_a.py::A::test_passes"),
        "failed": {
            "tests/test_a.py::A::test_fails": "AssertionError: 1 != 2",
            "tests/test_a.py::A::test_parts": "[n=2] AssertionError: 2 not less than 2",
            "tests/test_a.py::A::test_parts[n=2]": "AssertionError: 2 not less than 2",
            "tests/test_a.py::B": "OSError: no database",
            "tests/test_b.py": "ModuleNotFoundError: No module named 'nowhere'",
        },
        "skipped": ("tests/test_a.py::A::test_skipped",),
        "reasons": {"tests/test_a.py::A::test_skipped": "no"},
    }


@one_back_end
def test_a_command_that_asks_for_no_tests_has_no_report(cells):
    assert run(cells, "pytest --collect-only", {"test_a.py": "def test_a(): pass"}).suite is None


@one_back_end
def test_subtests_under_pytest(cells):
    report = run(cells, "pytest tests/test_a.py", UNITTEST).suite
    assert "tests/test_a.py::A::test_parts[n=1]" in report.passed
    assert report.failed["tests/test_a.py::A::test_parts[n=2]"].endswith("2 not less than 2")


@one_back_end
def test_a_run_that_ends_early_names_its_last_test(cells):
    texts = {"test_a.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)"}
    outcome = run(cells, "pytest", texts)
    assert (outcome.kind, outcome.suite.passed) == ("passed", ("test_a.py::test_a",))
    assert outcome.suite.stopped_in == "test_a.py::test_b"


@one_back_end
def test_sympy_s_runner(cells):
    runner = """
        import sys
        class PyTestReporter:
            start = finish = entering_test = import_error = test_pass = test_fail = test_skip = \\
                test_exception = doctest_fail = test_xfail = test_xpass = lambda *_: None
        class SymPyDocTests:
            test_file = None
        class SymPyTests:
            def test_file(self, path, reporter):
                def test_one(): pass
                def test_two():
                    assert len('a') > 2
                for test in (test_one, test_two):
                    reporter.entering_test(test)
                    try: test()
                    except AssertionError: reporter.test_fail(sys.exc_info())
                    else: reporter.test_pass()
    """
    script = """
        import os
        from sympy.testing.runtests import *
        reporter = PyTestReporter()
        reporter.start()
        SymPyTests().test_file(os.path.abspath("sympy/testing/runtests.py"), reporter)
        reporter.finish()
    """
    report = run(
        cells, "python go.py", {"sympy/testing/runtests.py": runner, "go.py": script}
    ).suite
    assert report.passed == ("sympy/testing/runtests.py::test_one",)
    assert report.failed == {
        "sympy/testing/runtests.py::test_two": "AssertionError: assert len('a') > 2"
    }
    assert report.explained["sympy/testing/runtests.py::test_two"].endswith(
        "At line 12: assert len('a') > 2\nThe left side is 1\nThe right side is 2"
    )


@one_back_end
def test_junit_is_read_only_if_the_command_wrote_it(cells):
    xml = """<testsuites><testsuite name="sums">
        <testcase name="adds"/><testcase name="later"><skipped/></testcase>
        <testcase classname="Big" name="carries"><failure message="got 9"/></testcase>
    </testsuite></testsuites>"""
    texts = {"old.xml": xml, "bad.txt": "<testsuite"}
    assert run(cells, "cp bad.txt bad.xml", texts).suite is None
    assert run(cells, "mkdir out; cp old.xml out/new.xml", texts).suite == SuiteReport(
        passed=("sums::adds",), failed={"Big::carries": "got 9"}, skipped=("sums::later",)
    )


@one_back_end
def test_the_program_s_own_sitecustomize_still_runs(cells):
    texts = {"site/sitecustomize.py": "print('mine')"}
    outcome = run(cells, "PYTHONPATH=site python -c 'import unittest'", texts)
    assert (outcome.output, outcome.suite) == ("mine\n", None)


@one_back_end
@pytest.mark.parametrize(
    "mischief",
    [
        """echo '[1, {}]\n["passed", null, 3]\n\377' >> $SUITE_EVENTS""",
        "rm -r /tmp/.suite",
    ],
)
def test_a_spoilt_report_does_not_change_the_exit(cells, mischief):
    outcome = run(cells, f"{mischief}; exit 1", {})
    assert (outcome.kind, outcome.cause) == ("failed", "exit")


CRATE = {
    "Cargo.toml": '[package]\nname = "my-crate"\nversion = "0.1.0"\nedition = "2021"',
    "src/lib.rs": """
        /// ```
        /// assert_eq!(my_crate::two(), 2);
        /// ```
        pub fn two() -> u8 { 2 }
        #[cfg(test)]
        mod tests {
            #[test] fn fails() { assert_eq!(super::two(), 3); }
            #[test] #[should_panic] fn panics() { panic!() }
            #[test] #[ignore = "slow"] fn later() {}
        }
    """,
    "tests/broken.rs": "#[test] fn absent() { my_crate::three(); }",
    "tests/outer.rs": "#[test] fn works() {}",
}


@one_back_end
@pytest.mark.skipif(not shutil.which("cargo") and not os.environ.get("CI"), reason="needs cargo")
def test_cargo_runs_what_compiles(cells):
    outcome = run(cells, "cargo test -q", CRATE, Environment(rust=True))
    report = outcome.suite
    assert outcome.kind == "failed"
    assert sorted(report.passed) == [
        "src/lib.rs::doc::two[1]",
        "src/lib.rs::tests::panics",
        "tests/outer.rs::works",
    ]
    assert report.skipped == ("src/lib.rs::tests::later",)
    assert sorted(report.failed) == ["src/lib.rs::tests::fails", "tests/broken.rs"]
    assert "left: 2" in report.failed["src/lib.rs::tests::fails"]
    assert "cannot find function `three`" in report.failed["tests/broken.rs"]


def test_a_large_report_is_small_in_json():
    words = random.Random(0).choices(["save", "load", "empty", "null", "join", "order"], k=30_000)
    names = [
        f"tests/app{n // 100}/tests.py::Case{n // 10}::test_{'_'.join(words[n::10_000])}"
        for n in range(10_000)
    ]
    report = SuiteReport(passed=tuple(names), failed={"a": "é"})
    text = report.model_dump_json()
    assert len(text) < len(json.dumps(names)) / 10
    assert SuiteReport.model_validate_json(text) == report
    with pytest.raises(ValueError, match="damaged"):
        SuiteReport.model_validate({"bz2": "AAAAAAAA"})


MOCKING = """
    import contextlib, unittest
    from unittest import mock
    NAMES = '''os.path.join os.path.normpath os.path.abspath os.path.isfile os.getpid os.getcwd
        os.write os.open json.dumps json.JSONEncoder.encode builtins.open builtins.any'''.split()
    class A(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            cls.mocks = contextlib.ExitStack()
            for patch in [mock.patch(name, lambda *_, **__: 0) for name in NAMES]:
                cls.mocks.enter_context(patch)
        @classmethod
        def tearDownClass(cls): cls.mocks.close()
        def test_passes(self): pass
        @unittest.skip("no")
        def test_skipped(self): pass
    class B(unittest.TestCase):
        def test_fails(self): self.assertEqual(1, 2)
"""
MOCKING_FIXTURE = """
    import os, pytest
    @pytest.fixture
    def mocked(monkeypatch):
        monkeypatch.setattr(os.path, "join", lambda *parts: "/".join(parts))
        monkeypatch.setattr(os.path, "normpath", str.upper)
        monkeypatch.setattr(os, "getpid", lambda: 1234)
        monkeypatch.setattr(os, "write", None)
    class TestA:
        def test_passes(self, mocked): pass
        def test_skipped(self, mocked): pytest.skip("no")
    class TestB:
        def test_fails(self): assert 1 == 2
"""


@one_back_end
@pytest.mark.parametrize(
    ("runner", "text", "prefix"),
    [("unittest", MOCKING, ""), ("pytest", MOCKING_FIXTURE, "Test")],
    ids=["unittest", "pytest"],
)
def test_what_a_test_mocks_does_not_reach_the_report(cells, runner, text, prefix):
    report = run(cells, f"python -m {runner}", {"test_a.py": text}).suite
    assert report.passed == (f"test_a.py::{prefix}A::test_passes",)
    assert report.skipped == (f"test_a.py::{prefix}A::test_skipped",)
    assert list(report.failed) == [f"test_a.py::{prefix}B::test_fails"]

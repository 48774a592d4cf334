"""Projects built in real cells. The first run downloads from PyPI, crates.io and Debian."""

import asyncio
import os
import shutil
from textwrap import dedent

import pytest

from sandbox import Command, File, Job, Limits, Program, open_sandbox
from sandbox.environments import interpreters
from tournament.repositories.manifests import read_project

LIMITS = Limits(timeout=120, memory=2**31, disk=2**30)


def needs(*tools):
    missing = not all(map(shutil.which, tools)) and not os.environ.get("CI")
    return pytest.mark.skipif(missing, reason=f"needs {' and '.join(tools)}")


@pytest.fixture
def run(tmp_path, quickest_backend):
    """Runs a command on the base, and on each set of changes to it."""

    def on_each(texts, command, *changes, **options):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(dedent(text))
        project = read_project(tmp_path, **options)
        jobs = [
            Job(
                program=Program(
                    files={name: File.of(dedent(text)) for name, text in (texts | change).items()},
                    setup=project.setup,
                ),
                test=Command(command=command),
                environment=project.environment,
                limits=LIMITS,
            )
            for change in ({}, *changes)
        ]

        async def cells():
            async with open_sandbox(quickest_backend, workers=1) as sandbox:
                return [await sandbox.run(job) for job in jobs]

        outcomes = asyncio.run(cells())
        assert outcomes[0].kind == "passed", outcomes[0]
        return outcomes

    return on_each


def test_a_src_layout_that_its_own_tools_depend_on(run):
    """pytest and hatchling both need pluggy, so a published copy is fetched twice."""
    texts = {
        "pyproject.toml": """
            [build-system]
            requires = ["hatchling", "hatch-vcs"]
            build-backend = "hatchling.build"
            [project]
            name = "pluggy"
            dynamic = ["version"]
            scripts.mine = "pluggy:main"
            [tool.hatch]
            version.source = "vcs"
            build.hooks.vcs.version-file = "src/pluggy/_version.py"
        """,
        "src/pluggy/__init__.py": """
            from importlib.metadata import version
            from pluggy._version import __version__
            def main(): print("mine", __version__, version("pluggy"))
        """,
    }
    command = "cd /tmp && mine && env -i $(which python) -I -c 'import pluggy; pluggy.main()'"
    [outcome] = run(texts, command, version="v7.1-2-gabc")
    assert outcome.output.splitlines() == ["mine 7.2.dev2 7.2.dev2"] * 2


@needs("apt-get")
def test_a_c_extension_is_built_from_each_candidates_source(run):
    source = """
        #include <Python.h>
        static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", "seven", -1};
        PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
    """
    script = """
        from setuptools import Extension, setup
        setup(name="fast", ext_modules=[Extension("fast", ["fast.c"])])
    """
    command = "cd /tmp && python -c 'import fast; print(fast.__doc__)'"
    broken = {"fast.c": source.replace("&module", "&typo")}
    base, invalid = run({"setup.py": script, "fast.c": source}, command, broken)
    assert base.output.strip() == "seven"
    assert invalid.kind == "invalid" and "typo" in invalid.detail


def test_commands_run_on_the_python_that_is_named(run):
    found = filter(None, map(interpreters.of_version, ("3.8", "3.9", "3.10")))
    if not (old := next(found, None)):
        pytest.skip("this machine has no Python before 3.11")
    test = f"import sys, thing\ndef test(): assert sys.version_info[:3] == {old.version}"
    texts = {"src/thing.py": "", "tests/test_thing.py": test}
    [outcome] = run(texts, "pytest -q && python3 -V", python=str(old.binary))
    assert "1 passed" in outcome.output and f"Python 3.{old.version[1]}." in outcome.output


@needs("cargo", "apt-get")
def test_a_cargo_workspace_is_built_offline_and_once(run):
    texts = {
        "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\nresolver = "2"',
        "crates/a/Cargo.toml": """
            [package]
            name = "a"
            version = "0.1.0"
            edition = "2021"
            [dependencies]
            itoa = "1"
            [[test]]
            name = "digits"
        """,
        "crates/a/src/lib.rs": "pub fn f() -> String { itoa::Buffer::new().format(7).into() }",
        "crates/a/tests/digits.rs": '#[test] fn seven() { assert_eq!(a::f(), "7"); }',
    }
    [outcome] = run(texts, "cargo test --workspace 2>&1 | sed 's/^/> /'")
    assert "> test seven ... ok" in outcome.output
    assert not [
        line for line in outcome.output.splitlines() if line.startswith(">") and "Compiling" in line
    ]

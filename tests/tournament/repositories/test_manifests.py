"""What is read from a project's manifests. Nothing is installed here."""

import sys
from textwrap import dedent

import pytest

from sandbox import Environment, File
from sandbox.environments import interpreters
from tournament.errors import InputError
from tournament.repositories.manifests import (
    added_dependencies,
    added_names,
    cargo_environment,
    poetry,
    read_project,
)
from tournament.repositories.manifests.python import release_of

PROJECT = '[project]\nname = "mine"\nversion = "1"\n'
SYSTEM = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
CRATE = '[package]\nname = "mine"\nversion = "0.1.0"\n[dependencies]\nitoa = "1"\n'


@pytest.fixture
def lay(tmp_path):
    def write(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            data = text if isinstance(text, bytes) else dedent(text).encode()
            (tmp_path / name).write_bytes(data)
        return tmp_path

    return write


CASES = {
    "extras, through the project's own name": (
        {
            "pyproject.toml": PROJECT
            + """dependencies = ["a>=1"]
            [project.optional-dependencies]
            fast = ["b"]
            docs = ["c"]
            Testing = ["mine[fast]", "pytest>=8", "ruff", "flake8-bugbear", "types-six"]
            """
        },
        "a>=1",
        "b pytest>=8",
    ),
    "groups that include each other": (
        {
            "pyproject.toml": PROJECT
            + """[dependency-groups]
            test = [{include-group = "cover"}, "pytest"]
            cover = ["a", {include-group = "test"}]
            dev = ["b", "PyYAML"]
            """,
            "tests/test_x.py": "import yaml",
        },
        "",
        "PyYAML a",
    ),
    "one list for development": (
        {"requirements-dev.txt": "a\nmypy\nblack\nsphinx_rtd_theme", "x_test.py": "import black"},
        "",
        "a black",
    ),
    "poetry": (
        {
            "pyproject.toml": """
            [tool.poetry]
            name = "mine"
            [tool.poetry.dependencies]
            python = "^3.8"
            a = "^0.2.1"
            b = {version = "*", optional = true}
            c = {version = "2.0", extras = ["x"], python = "<3.9"}
            [tool.poetry.group.test.dependencies]
            d = "~1.2"
            """
        },
        'a<0.3,>=0.2.1 c[x]==2.0;python_version<"3.9"',
        "d<1.3,>=1.2",
    ),
    "setup.cfg": (
        {
            "setup.cfg": """
            [options]
            install_requires =
                a  # why
                b; python_version < "3"
            tests_require = c; d
            [options.extras_require]
            test = file: more.txt
            """,
            "more.txt": "e",
        },
        'a b;python_version<"3"',
        "c d e",
    ),
    "setup.py": (
        {
            "setup.py": """
            import setuptools, sys
            BASE = ["a"]
            if sys.platform == "win32":
                BASE += ["never"]
            with open("test-reqs.in") as file:
                TESTS = file.read().splitlines()
            extras = {":python_version<'3'": ["b"]}
            extras["test"] = TESTS + ["d"]
            options = dict(install_requires=[*BASE, "c"], extras_require=extras)
            setuptools.setup(name="mine", **options)
            """,
            "test-reqs.in": "e",
        },
        'a b;python_version<"3" c',
        "d e",
    ),
    "setup.py with computed versions": (
        {"setup.py": """setup(install_requires=["a>=%s" % v, f"b[x]=={v}", "c<{}".format(v)])"""},
        "a b[x] c",
        "",
    ),
    "tox.ini": (
        {
            "pyproject.toml": PROJECT + '[project.optional-dependencies]\nyaml = ["a"]',
            "tox.ini": """
            [shared]
            deps = b
            [testenv]
            extras = yaml
            deps =
                {[shared]deps}
                -r{toxinidir}/ci/list.txt
                py{27,3}: d
                !pypy: e
                postgres: never
                py27,lint: never
            [testenv:docs]
            deps = never
            """,
            "ci/list.txt": "c",
        },
        "",
        "a b c d e",
    ),
    "tox in pyproject": (
        {
            "pyproject.toml": PROJECT
            + '[dependency-groups]\nodd = ["a"]\n'
            + '[tool.tox.env_run_base]\ndeps = ["b"]\ndependency_groups = ["odd"]'
        },
        "",
        "a b",
    ),
    "requirements files as people save them": (
        {
            "requirements.txt": "a==1 \\\r\n  --hash=sha256:00\r\n-e .\r\n".encode("utf-16"),
            "requirements/test.txt": b"\xef\xbb\xbf-r other.txt\n-r test.txt\nb # why",
            "requirements/other.txt": "-e git+https://example.test/c.git#egg=c",
            "requirements/docs.txt": "never",
            "docs/requirements.txt": "never",
            "examples/x/requirements.txt": "never",
            "setup.py": "",
        },
        "",
        "a==1 b c@git+https://example.test/c.git",
    ),
    "plugins that the settings need": (
        {"pytest.ini": "[pytest]\naddopts = --cov=x\n  -n 2\nasyncio_mode = auto", "x.py": ""},
        "",
        "pytest-asyncio pytest-cov pytest-xdist",
    ),
    "linters that run as tests, only where the settings need them": (
        {
            "requirements-test.txt": "pytest-checkdocs\npytest-ruff\npytest-flake8\npytest-black\n"
            "pytest-mypy\npytest-mypy-plugins",
            "pytest.ini": "[pytest]\naddopts = --black\nflake8-ignore = E1\n"
            "filterwarnings = ignore:old::pytest_mypy",
        },
        "",
        "pytest-black pytest-flake8 pytest-mypy-plugins",
    ),
    "Pipfile": ({"Pipfile": '[packages]\na = "*"\n[dev-packages]\nb = ">=1"'}, "", "a b>=1"),
    "values of the wrong type": (
        {
            "pyproject.toml": "dependency-groups = 1\n[project]\ndependencies = [1, 'a']\n"
            "[tool]\nuv = []"
        },
        "a",
        "",
    ),
}


@pytest.mark.parametrize(("texts", "required", "optional"), CASES.values(), ids=CASES)
def test_dependencies(lay, texts, required, optional):
    project = read_project(lay(texts)).environment.project
    found = [
        sorted(each.replace(" ", "") for each in listed)
        for listed in (project.required, project.optional)
    ]
    assert found == [sorted([*required.split(), "pytest"]), optional.split()]


@pytest.mark.parametrize(
    ("hook", "asked", "required"),
    [
        ("ignore_collect(path, config)", "", "pytest<9"),
        ("collect_file(\n    parent,\n    path: py.path.local,\n)", "pytest>=6", "pytest<9"),
        ("report_header(config, startdir)", "", "pytest<9"),
        ("cmdline_preparse(args)", "", "pytest<8"),
        ("ignore_collect(collection_path, config)", "", "pytest"),
        ("ignore_collect(collection_path, path=None)", "", "pytest"),
        ("ignore_collect(path)", "pytest>=9", "pytest"),
        ("ignore_collect(path)", "pytest==7.4.0", "pytest"),
    ],
)
def test_a_hook_that_pytest_dropped_brings_an_older_one(lay, hook, asked, required):
    texts = {"tests/conftest.py": f"def pytest_{hook}: ...", "requirements-test.txt": asked}
    project = read_project(lay(texts))
    assert project.environment.project.required == (required,)
    assert any("tests/conftest.py" in note for note in project.notes) == (required != "pytest")


def test_projects_inside_the_repository_are_built_and_never_fetched(lay):
    root = 'dependencies = ["part"]\n[tool.uv.workspace]\nmembers = ["libs/*"]\n'
    part = '[project]\nname = "part"\ndependencies = ["a"]\n'
    base = lay({"pyproject.toml": PROJECT + root + SYSTEM, "libs/p/pyproject.toml": part + SYSTEM})
    project = read_project(base, version="v2.1-3-gabc123")
    assert project.setup.endswith("--version 2.2.dev3 libs/p .")
    assert project.environment.project.names == ("mine", "part")
    assert project.environment.project.required == ("a", "pytest")
    assert "editables" in project.environment.project.build


def test_a_lock_file_pins_without_installing(lay):
    lock = """
        package = [
          {name = "mine", version = "1", source = {editable = "."}},
          {name = "a", version = "1.5", source = {registry = "https://example.test"}},
          {name = "b", version = "1", resolution-markers = ["python_version < '3.9'"]},
          {name = "b", version = "2", resolution-markers = ["python_version >= '3.9'"]},
        ]
    """
    project = read_project(lay({"pyproject.toml": PROJECT, "uv.lock": lock})).environment.project
    assert project.locked == (
        "a==1.5",
        'b==1; python_version < "3.9"',
        'b==2; python_version >= "3.9"',
    )
    assert project.required == ("pytest",)


def test_nothing_outside_the_base_is_read_and_no_address_is_repeated(lay):
    lines = "-r ../secret.txt\n-r link.txt\n--index-url https://me:TOKEN@example.test"
    folder = lay({"secret.txt": "never", "base/requirements.txt": lines})
    (folder / "base/link.txt").symlink_to("../secret.txt")
    project = read_project(folder / "base")
    assert "never" not in repr(project) and "TOKEN" not in repr(project)
    assert len(project.notes) == 3


@pytest.mark.parametrize(
    ("described", "version"),
    [
        ("v1.2.3", "1.2.3"),
        ("1.2.3-0-gabc", "1.2.3"),
        ("mine-1.9-14-gabc-dirty", "1.10.dev14"),
        ("py3-thing/v2.0rc1-2-g1", "2.0rc2.dev2"),
        ("abc1234", None),
    ],
)
def test_versions_from_git(described, version):
    assert release_of(described) == version


@pytest.mark.parametrize(
    ("written", "meant"),
    [("^1.2", ">=1.2,<2"), ("^0.0", ">=0.0,<0.1"), ("~1", ">=1,<2"), ("1.* || 2.*", "==2.*")],
)
def test_poetrys_constraints(written, meant):
    assert poetry.specifier(written) == meant


@pytest.mark.parametrize(
    ("texts", "options", "asks"),
    [
        ({"package.json": "{}"}, {}, "--install"),
        ({"pyproject.toml": "[project"}, {}, "pyproject.toml cannot be read.*--install"),
        ({"setup.py": "setup(install_requires=compute())"}, {}, "--install"),
        ({"pyproject.toml": PROJECT + 'requires-python = ">=4"'}, {}, "--python PATH"),
        ({"x.py": ""}, {"python": "/no/such/python"}, "No Python was found"),
        ({"x.py": ""}, {"python": "/bin/true"}, "No Python was found"),
        ({"x.py": ""}, {"install": " "}, "--install is empty"),
    ],
)
def test_what_cannot_be_worked_out_is_asked_for_in_one_line(lay, texts, options, asks):
    with pytest.raises(InputError, match=asks) as error:
        read_project(lay(texts), **options)
    assert "\n" not in str(error.value)
    if "--install" in asks and not options:
        assert read_project(lay(texts), install="true").environment.install.command == "true"


def test_another_python_is_found_when_the_project_needs_one(lay):
    minors = [minor for minor in range(8, 20) if minor != sys.version_info.minor]
    if not (other := next((f"3.{n}" for n in minors if interpreters.of_version(f"3.{n}")), None)):
        pytest.skip("this machine has only one Python")
    base = lay({"pyproject.toml": PROJECT + f'requires-python = "=={other}.*"'})
    assert read_project(base).environment.python == other


def test_only_what_a_candidate_adds_is_added(lay):
    base = lay({"pyproject.toml": PROJECT + 'dependencies = ["a", "b"]', "Cargo.toml": CRATE})

    def pyproject(text):
        return {"pyproject.toml": File.of(PROJECT + text)}

    changed = pyproject('dependencies = ["a", "b>=2", "c"]\n[dependency-groups]\ndocs = ["d"]')
    assert added_dependencies(base, changed) == Environment(
        packages=("b>=2", "c"), wheels_only=True
    )
    assert added_names(base, changed) == ["b", "c"]
    bumped = {"Cargo.toml": File.of(CRATE.replace("0.1.0", "0.2.0"))}
    for harmless in (pyproject('dependencies = ["a"]'), pyproject("[broken"), bumped, {}):
        assert added_dependencies(base, harmless) == Environment()
    crate = {"Cargo.toml": File.of(CRATE + 'ryu = "1"')}
    assert added_names(base, crate) == ["ryu"]
    assert added_dependencies(base, crate).crates == cargo_environment(crate).crates
    for from_elsewhere in (
        pyproject('dependencies = ["c @ https://example.test/c.zip"]'),
        {"Cargo.toml": File.of(CRATE + 'ryu = {git = "https://example.test/ryu"}')},
        {"Cargo.toml": File.of(CRATE + 'ryu = {path = "../ryu"}')},
    ):
        with pytest.raises(InputError, match="to the base first"):
            added_dependencies(base, from_elsewhere)

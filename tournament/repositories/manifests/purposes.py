"""Tells what a Python project's tests need from what only its authors do."""

import re
from pathlib import PurePosixPath

from tournament.repositories.manifests.sources import Sources, table

_TESTS = r"(unit-?|py|hatch-)?test(s|ing)?|ci"
_DEVELOPMENT = r"dev(el|elop|elopment)?|local"
_FILLER = r"requirements?|requires|reqs|txt|in|pip|deps|dependencies|base|core|common|main|py3|prod"

# Each has a plugin, `pytest-NAME`, that runs it as if it were a test. `enabler` switches them on.
_LINTERS = (
    "black|checkdocs|enabler|flake8|flakes|isort|mypy|pep8|pycodestyle|pydocstyle|pylint|ruff"
)
_AUTHORS_TOOLS = re.compile(
    rf"""(flake8|sphinx|mkdocs|mypy|pylint|tox|pre-commit|types)(-.*)? | (sphinx|mkdocs).* |
    .*-(stubs|sphinx-themes?) | ruff | black | blacken-docs | isort | (based)?pyright | ty |
    pyrefly | pytype | pyre-check | pyflakes | pycodestyle | pydocstyle | pep8.* | autopep8 |
    autoflake | yapf | bandit | safety | pip-audit | codespell | doc8 | furo | myst-.* | nbsphinx |
    pdoc3? | towncrier | twine | nox | prek | hatch | bump.*version | check-manifest | pip-tools |
    codecov | coveralls | ipython | ipdb | jupyter(lab)? | notebook | slotscheck | asv | pyupgrade |
    cibuildwheel | commitizen | zizmor | pytest-(sugar|randomly|random-order|{_LINTERS})""",
    re.VERBOSE,
)
# pytest refuses an option or a setting whose plugin is missing.
_PLUGINS = {
    r"--cov\b|--no-cov": "pytest-cov",
    r"(^|[\s'])-n ?(auto|logical|\d|')|--numprocesses|--dist\b": "pytest-xdist",
    r"--timeout|'timeout'": "pytest-timeout",
    r"asyncio[_-]mode": "pytest-asyncio",
    r"--benchmark": "pytest-benchmark",
    r"DJANGO_SETTINGS_MODULE|django_settings_module|--ds\b": "pytest-django",
    r"--(disable|allow)-(unix-)?socket": "pytest-socket",
    r"--reruns": "pytest-rerunfailures",
}
_PACKAGE_OF = {"yaml": "pyyaml", "pil": "pillow", "attr": "attrs", "bs4": "beautifulsoup4"}


def purpose(name: str) -> str | None:
    """`run`, `tests` or `development`, from the name of a list or the path of a file."""
    words = [word for word in re.split(r"[-_./]", name.lower()) if not re.fullmatch(_FILLER, word)]
    if not words:
        return "run"
    for kind, pattern in (("tests", _TESTS), ("development", f"{_TESTS}|{_DEVELOPMENT}")):
        if re.fullmatch(f"(({pattern})-)+", "-".join(words) + "-"):
            return kind
    return None


def requirements_files(sources: Sources) -> dict[str, str]:
    """The purpose of each, by its path. One for the docs or for a database is not among them."""
    found = {}
    for path in sources.paths:
        is_list = re.search(
            r"(requirements?|requires|reqs)\b.*\.(txt|in|pip)$", path.replace("_", "-")
        )
        compiled = path.endswith(".in") and sources.has(f"{path[:-3]}.txt")
        if is_list and not compiled and (kind := purpose(path)):
            found[path] = kind
    return found


def is_test_file(path: str) -> bool:
    file = PurePosixPath(path)
    named = re.fullmatch(r"test_.*|.*_test|tests|conftest", file.stem)
    return file.suffix == ".py" and bool(named or {"test", "tests", "testing"} & set(file.parts))


def imported_by_tests(sources: Sources) -> set[str]:
    """The names that the packages of the tests' unconditional imports are likely to have."""
    modules = {
        module.lower().replace("_", "-")
        for path in filter(is_test_file, sources.paths)
        for module in re.findall(r"^(?:from|import) (\w+)", sources.text(path) or "", re.MULTILINE)
    }
    return {
        name
        for module in modules
        for name in (_PACKAGE_OF.get(module, module), f"python-{module}", f"py{module}")
    }


def is_authors_tool(name: str) -> bool:
    return bool(_AUTHORS_TOOLS.fullmatch(name))


def _pytest_settings(sources: Sources) -> str:
    settings = [
        table(sources.toml("pyproject.toml"), "tool", "pytest"),
        sources.toml("pytest.toml"),
        sources.ini("pytest.ini"),
        sources.ini("tox.ini").get("pytest"),
        sources.ini("setup.cfg").get("tool:pytest"),
    ]
    return repr(settings).replace("\\n", " ")


def linters_in_settings(sources: Sources) -> set[str]:
    """The plugins whose option, key or warning class pytest's settings name, and so need."""
    text = _pytest_settings(sources)
    return {
        f"pytest-{name}"
        for name in _LINTERS.split("|")
        if re.search(rf"--{name}|'{name}[-_]|pytest_{name}\.", text)
    }


def pytest_plugins(sources: Sources) -> list[str]:
    text = _pytest_settings(sources)
    named = [plugin for pattern, plugin in _PLUGINS.items() if re.search(pattern, text)]
    return named + re.findall(
        r"pytest-(?:randomly|random-order)", text.replace("--rand", "pytest-rand")
    )

"""compare in a checkout whose code reads files that git ignores."""

import pytest

import tournament
from tournament.repositories.bench import bench_criterion
from tournament.repositories.ignored_files import with_ignored_files

WORDS = """from pathlib import Path

CATALOG = Path(__file__).with_name("fr.mo")


def hello():
    return CATALOG.read_text() if CATALOG.exists() else "hello"
"""
TESTS = """import pytest

from shop import words


@pytest.mark.skipif(not words.CATALOG.exists(), reason="Compile the catalog.")
def test_french():
    assert words.hello() == "salut"


def test_text():
    assert words.hello()
"""


@pytest.fixture
def translated(project):
    files = {"shop/words.py": WORDS, "shop/fr.po": "salut", "tests/test_words.py": TESTS}
    project.commit({**files, ".gitignore": "*.mo\n*.key\n*.so\n*.pyc\n/*.py\n"})
    project.branch("english", {"shop/words.py": WORDS.replace("CATALOG.read_text()", "'hello'")})
    return project


def test_the_tests_get_compiled_translations_and_no_other_ignored_file(
    translated, quickest_backend, few_repeats, tmp_path
):
    def compare(out):
        return tournament.compare(["english"], search=0, sandbox=quickest_backend, out=out)

    assert "Not counted, as skipped on the base: 1 test (Compile the catalog)." in (
        compare(tmp_path / "without").notes
    )
    (translated.root / "shop/fr.mo").write_text("salut")
    (translated.root / "shop/api.key").write_text("hunter2")
    verdict = compare(tmp_path / "with")
    assert verdict.eliminated == ["english"]
    assert "test_french" in verdict.scores["english"]["tests"].evidence
    assert any("ignores them: shop/api.key." in one and "--data" in one for one in verdict.notes)
    stored = (path.read_bytes() for path in verdict.record.rglob("*") if path.is_file())
    assert not any(b"hunter2" in data for data in stored)


def test_only_what_the_code_may_miss_is_named(translated, tmp_path):
    root, base = translated.root, tmp_path / "base"
    (base / "shop").mkdir(parents=True)
    (base / "shop/__init__.py").touch()
    (base / "shop/fr.po").write_text("an older text")
    for name in ("shop/fr.mo", "shop/given.key", "shop/fast.so", "tests/fixture.key", "top.key"):
        (root / name).touch()
    _, (note,) = with_ignored_files([], root, base, {}, ["shop/given.key"])
    assert "lacks these, since git ignores them: shop/fr.mo, tests/fixture.key." in note


@pytest.mark.parametrize(
    ("command", "has_setup", "taken"),
    [
        ("python bench.py", False, ["bench.py"]),
        ("python bench.py", True, []),
        ("make && python bench.py", False, []),
    ],
)
def test_an_ignored_script_is_taken_unless_it_may_be_built(
    translated, tmp_path, command, has_setup, taken
):
    (translated.root / "bench.py").touch()
    bench, _ = bench_criterion(command, tmp_path / "base", translated.root, {}, has_setup)
    assert list(bench.check.test.files) == taken

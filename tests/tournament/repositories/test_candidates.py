"""Revisions, folders and patches, read as differences from a base. Nothing here runs a cell."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.tournament.projects import BAD, FILES, GOOD, MONEY, Project
from tournament import InputError
from tournament.decision.file import SandboxTable
from tournament.repositories.comparison import Comparison, decision_of

pytestmark = pytest.mark.usefixtures("own_cache")


def read(*words, base=None, bench=None):
    asked = Comparison(words, Path.cwd(), base, None, "true", bench, False, SandboxTable())
    return decision_of(asked)


def changed(decision):
    return {
        one.id: one.invalid or {path: file.data for path, file in one.program.files.items()}
        for one in decision.candidates
        if not one.reference
    }


def test_each_kind_of_candidate_is_its_difference_and_the_repository_is_untouched(project):
    project.branch("fix/a", {"shop/money.py": GOOD})
    worktree, copy = project.root.parent / "agent", project.root.parent / "copy.v2"
    project.git("worktree", "add", "-q", worktree)
    shutil.copytree(project.root, copy, ignore=shutil.ignore_patterns(".git"))
    for folder in (worktree, copy):
        private = {"debug.log": "ignored", ".env": "A=1", "env/pyvenv.cfg": ""}
        project.write({"shop/new.py": "x", "shop/__init__.py": None, **private}, folder)
    (patch := project.root.parent / "c.patch").write_bytes(project.git("diff", "main", "fix/a"))
    before = project.fingerprint()

    decision = read("fix/a", "../agent", copy, str(patch))

    fixed, added = {"shop/money.py": GOOD.encode()}, {"shop/new.py": b"x"}
    assert changed(decision) == {"fix/a": fixed, "agent": added, "copy.v2": added, "c": fixed}
    assert decision.candidates[2].program.removed == ("shop/__init__.py",)
    assert "+    return sum(price for" in decision.candidates[1].diff
    assert (Path(decision.base.tree.path) / "shop/money.py").read_text() == MONEY
    assert project.fingerprint() == before


SAVED = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "no last newline": lambda data: data.rstrip(b"\n"),
    "powershell": lambda data: data.decode().replace("\n", "\r\n").encode("utf-16"),
    "fenced": lambda data: b"Here it is:\n```diff\n" + data + b"```\n",
    "padded": lambda data: data.replace(b"\r", b"").replace(b"\n", b"  \n"),
    "trimmed": lambda data: data.replace(b"\n \n", b"\n\n"),
}


@pytest.mark.parametrize(
    "maker", ["diff", "diff --no-prefix", "diff --color", "format-patch --stdout"]
)
def test_a_patch_is_read_however_it_was_saved(project, tmp_path, maker):
    project.commit({"make.bat": "one\r\ntwo\r\n", "old.py": MONEY + "# é\n"})
    files = {"shop/money.py": GOOD, "make.bat": "one\r\n2\r\n", "new é.py": MONEY + "# é\n"}
    project.branch("fix", files | {"old.py": None})
    data = project.git(*maker.split(), "main..fix")
    for name, save in SAVED.items():
        (tmp_path / f"{name}.diff").write_bytes(
            save(data.replace(b"\r", b"") if name == "powershell" else data)
        )
    found = changed(read(*(tmp_path / f"{name}.diff" for name in SAVED)))
    expected = {path: text.encode() for path, text in files.items()}
    assert found == dict.fromkeys(SAVED, expected)


@pytest.mark.parametrize(
    "command",
    [
        "diff -ruN -x .git shop copy",
        "diff -ruN -x .git $PWD/shop $PWD/copy",
        "cd shop; diff -ruN -x .git . ../copy",
        "cd copy; diff -u ../shop/shop/money.py shop/money.py; diff -u /dev/null shop/new.py",
    ],
)
def test_a_plain_diff_finds_its_files(project, tmp_path, command):
    project.write(FILES | {"shop/money.py": GOOD, "shop/new.py": "x\n"}, tmp_path / "copy")
    data = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True).stdout
    (tmp_path / "fix.diff").write_bytes(data)
    expected = {"shop/money.py": GOOD.encode(), "shop/new.py": b"x\n"}
    assert changed(read(tmp_path / "fix.diff")) == {"fix": expected}


def test_binary_files_modes_and_a_series_of_commits(project, tmp_path):
    project.git("checkout", "-q", "-b", "fix")
    project.commit({"shop/money.py": BAD, "logo.png": b"\0\xff\r\n"})
    (project.root / "shop/money.py").chmod(0o755)
    project.commit({"shop/money.py": GOOD})
    project.git("checkout", "-q", "main")
    (tmp_path / "fix.mbox").write_bytes(project.git("format-patch", "--stdout", "main..fix"))
    _, branch, patch = read("fix", tmp_path / "fix.mbox").candidates
    assert (branch.id, patch.id, patch.program) == ("fix", "fix.mbox", branch.program)
    assert patch.program.files["logo.png"].data == b"\0\xff\r\n"
    assert patch.program.files["shop/money.py"].executable
    assert "literal" not in patch.diff


def test_a_patch_that_does_not_apply_or_is_empty_is_invalid(project, tmp_path):
    project.branch("fix", {"shop/money.py": GOOD})
    stale = project.git("diff", "main", "fix").replace(b"def total", b"def sum_up")
    project.write({"a/x.patch": stale, "b/x.patch": ""}, tmp_path)
    found = changed(read("fix", tmp_path / "a/x.patch", tmp_path / "b/x.patch"))
    assert "does not apply" in found["a/x"] and "shop/money.py" in found["a/x"]
    assert "changes nothing" in found["b/x"]


def test_the_base_is_where_the_work_began(project):
    fork = project.commit({})
    project.branch("a", {"shop/money.py": GOOD})
    project.branch("b", {"shop/money.py": BAD})
    later = project.commit({"later.py": ""})
    assert read("a", "b").base.commit == read("a").base.commit == fork
    project.git("checkout", "-q", "a")
    assert read("a").base.commit == read(".").base.commit == fork
    ahead = project.commit({"more.py": ""})
    project.write({"draft.py": ""})
    assert read(".").base.commit == ahead
    # A branch that is behind the base must not seem to remove what came later.
    behind = read("b", base="main")
    assert (behind.base.commit, behind.candidates[1].program.removed) == (later, ())


def test_a_worktree_in_which_nothing_was_done_does_not_move_the_base(project, tmp_path):
    project.git("checkout", "-q", "-b", "feature")
    head = project.commit({"feature.py": ""})
    for name in ("busy", "idle"):
        project.git("worktree", "add", "-q", tmp_path / name)
    project.write({"shop/money.py": GOOD}, tmp_path / "busy")
    decision = read("../busy", "../idle")
    assert decision.base.commit == head
    assert "changes nothing" in changed(decision)["idle"]


def test_a_patch_made_after_the_branches_forked_moves_the_base_to_head(project, tmp_path):
    project.branch("a", {"shop/money.py": GOOD})
    head = project.commit({"later.py": "1\n"})
    project.branch("b", {"later.py": "2\n"})
    (tmp_path / "b.patch").write_bytes(project.git("diff", "main", "b"))
    decision = read("a", tmp_path / "b.patch")
    assert decision.base.commit == head
    assert changed(decision) == {"a": {"shop/money.py": GOOD.encode()}, "b": {"later.py": b"2\n"}}


def test_the_base_itself_is_no_candidate_and_a_conflict_with_it_is_invalid(project):
    project.branch("a", {"shop/money.py": GOOD})
    assert list(changed(read("main", "a"))) == ["a"]
    project.commit({"shop/money.py": BAD})
    assert "conflict in shop/money.py" in changed(read("a", base="main"))["a"]


def test_a_project_within_a_repository(tmp_path, monkeypatch):
    project = Project(tmp_path / "mono", {f"apps/shop/{n}": text for n, text in FILES.items()})
    project.branch("a", {"apps/shop/shop/money.py": GOOD})
    monkeypatch.chdir(project.root / "apps/shop/tests")
    assert changed(read("a")) == {"a": {"shop/money.py": GOOD.encode()}}


def test_a_benchmark_that_the_base_lacks_is_given_to_all(project):
    project.branch("a", {"shop/money.py": GOOD, "bench.py": "1"})
    assert list(read("a", bench="python bench.py").criteria[-1].check.test.files) == ["bench.py"]
    assert not read("a", bench="python shop/money.py").criteria[-1].check.test.files


def test_a_checkout_that_was_edited_in_the_cache_is_made_again(project):
    project.branch("a", {"shop/money.py": GOOD})
    (Path(read("a").base.tree.path) / "shop/money.py").write_text(BAD)
    assert (Path(read("a").base.tree.path) / "shop/money.py").read_text() == MONEY


NEW = "--- /dev/null\n+++ {}\n@@ -0,0 +1 @@\n+x\n"


@pytest.mark.parametrize(
    ("words", "patch", "message"),
    [
        (["fixx"], None, "Did you mean 'fix'"),
        (["--help"], None, "knows no revision '--help'"),
        (["gone.patch"], None, "does not exist"),
        (["fix", "fix"], None, "named twice"),
        (["main"], None, "nothing to compare"),
        (["shop/money.py"], None, "is not a patch"),
        ([".."], None, "neither a worktree nor a copy"),
        (["../p"], NEW.format("b/../outside"), "outside the tree"),
        (["../p"], NEW.format("/outside"), "outside the tree"),
        (["../p"], NEW.format("b/.git/config"), "outside the tree"),
        (
            ["../p"],
            "diff --git a/../x b/../x\nnew file mode 100644\n" + NEW.format("b/../x"),
            "outside",
        ),
    ],
)
def test_bad_input_gets_one_line(project, words, patch, message):
    project.branch("fix", {"shop/money.py": GOOD})
    if patch:
        Path("../p").write_text(patch)
    with pytest.raises(InputError, match=message) as refusal:
        read(*words)
    assert "\n" not in str(refusal.value)


def test_no_repository_and_a_shallow_one(project, tmp_path, monkeypatch):
    project.branch("a", {"shop/money.py": GOOD})
    project.commit({})
    project.git("clone", "-q", "--depth=1", "--no-single-branch", project.root.as_uri(), "../thin")
    monkeypatch.chdir(tmp_path / "thin")
    for words, base in [(["origin/a"], None), (["origin/a"], "main"), (["HEAD~1"], None)]:
        with pytest.raises(InputError, match="--unshallow"):
            read(*words, base=base)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not in a git repository"):
        read("a")

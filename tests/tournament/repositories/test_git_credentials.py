"""No credential in git's settings reaches an image, a cell, a record or a message."""

import pytest

import tournament
from sandbox.environment import Mount
from sandbox.files import host_path
from sandbox.host_paths import mounts
from tests.sandbox.wheelhouse import index
from tests.tournament.decisions import write_decision
from tests.tournament.projects import GOOD
from tournament.decision.context import gather
from tournament.decision.loading import load

TOKEN = "t0ken-of-git"
SETTINGS = f"""
[remote "work"]
    url = https://me:{TOKEN}@example.invalid/shop.git
[http]
    extraHeader = Authorization: Bearer {TOKEN}
[url "https://{TOKEN}@example.invalid/"]
    insteadOf = work:
"""


@pytest.fixture
def project(project):
    """With the token wherever git keeps one, and nothing that tells git to ignore those files."""
    project.branch("good", {"shop/money.py": GOOD})
    project.git("clone", "-q", ".", "rows")
    project.git("clone", "-q", "--bare", ".", "mirror.git")
    for name in (".git/config", "rows/.git/config", "mirror.git/config", ".gitconfig"):
        with (project.root / name).open("a") as file:
            file.write(SETTINGS)
    project.write({".git-credentials": f"https://me:{TOKEN}@example.invalid\n"})
    return project


def test_a_comparison_holds_none(project, quickest_backend, few_repeats, tmp_path, capfd):
    # In two pieces, since the command itself is in the record.
    search = f"! grep -rqs '{TOKEN[:3]}''{TOKEN[3:]}' . ~ /etc /tmp"
    project.write({"shop/new.py": ""})
    verdict = tournament.compare(
        ["good", "."], test=search, sandbox=quickest_backend, out=tmp_path / "record", cache=False
    )
    assert [verdict.scores[name]["tests"].score for name in ("good", "shop")] == [1, 1]
    kept = [path.read_bytes() for path in verdict.record.rglob("*") if path.is_file()]
    assert TOKEN not in repr([kept, verdict, capfd.readouterr()])


def test_a_folder_as_a_candidate_or_as_context_brings_none(project):
    write_decision(project.root, {"solution.py": ""}, candidates=[{"id": "all", "path": "."}])
    decision = load(project.root)
    assert "rows/shop/money.py" in decision.candidates[0].program.files
    assert TOKEN not in decision.model_dump_json()
    # Without the remote, whose password is known by its shape.
    for name in (".git/config", "mirror.git/config", ".gitconfig"):
        file = project.root / name
        file.write_text(file.read_text().replace(f"me:{TOKEN}@", ""))
    context, _ = gather([".", ".git/config", "mirror.git"])
    assert "shop/money.py" in context.files and TOKEN not in context.model_dump_json()


def test_data_that_is_a_clone_is_mounted_without_its_git_folder(project, own_cache):
    source = host_path("rows")
    [(_, mounted)] = mounts((Mount(name="rows", source=source),), print)
    kept = {path.name: path.read_text() for path in own_cache.rglob("*") if path.is_file()}
    assert mounted.startswith(str(own_cache)) and "money.py" in kept and TOKEN not in repr(kept)


@pytest.mark.parametrize("address", ["http://{token}@{host}shop", "http://me:x@{host}{token}"])
def test_a_fetch_that_git_starts_by_itself_names_only_the_host(
    project, own_cache, tmp_path, monkeypatch, address
):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("clone", "-q", "--filter=blob:none", project.root.as_uri(), tmp_path / "partial")
    monkeypatch.chdir(tmp_path / "partial")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with index(tmp_path) as server:
        url = address.format(token=TOKEN, host=server.partition("@")[2])
        project.git("remote", "set-url", "origin", url, folder=tmp_path / "partial")
        with pytest.raises(tournament.InputError, match=r"127\.0\.0\.1") as refusal:
            tournament.compare(["origin/good"], test="true")
    assert TOKEN not in str(refusal.value)

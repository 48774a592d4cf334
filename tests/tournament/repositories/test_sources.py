"""What a decision file's paths and revisions bring in, and what they leave out."""

import hashlib
import os

import pytest

from tests.tournament.decisions import EXACTNESS, write_decision
from tests.tournament.projects import Project
from tournament import InputError
from tournament.decision.loading import load

pytestmark = pytest.mark.usefixtures("own_cache")


def test_what_git_ignores_comes_in_through_no_key(project, tmp_path):
    project.write({"git/ignore": "*.mine\n"}, tmp_path)
    project.git("config", "core.excludesFile", tmp_path / "git/ignore")
    project.write({".git/info/exclude": "local/\n", "private.log": "SECRET"})
    private = {"a/x.log": "SECRET", "a/x.mine": "SECRET", "a/local/x": "SECRET"}
    criterion = EXACTNESS | {"files": ["a"], "must_pass": ["a"]}
    files = {"a/solution.py": "", "a/tracked.log": "", **private}
    write_decision(project.root, files, criteria=[criterion], candidates=[{"id": "a", "path": "a"}])
    (project.root / "a/alias").symlink_to("../private.log")
    project.git("add", "-f", "a/tracked.log")
    decision = load(project.root)
    assert sorted(decision.candidates[0].program.files) == ["solution.py", "tracked.log"]
    assert "SECRET" not in decision.model_dump_json()
    assert "a/local, a/x.log" in decision.notes[0]


def test_a_decision_in_an_ignored_folder_keeps_its_own_files(project):
    project.write({".gitignore": "*.log\nscratch/\n"})
    files = {"a/solution.py": "", "a/x.log": ""}
    folder = write_decision(project.root / "scratch", files, candidates=[{"id": "a", "path": "a"}])
    assert list(load(folder).candidates[0].program.files) == ["solution.py"]


def pointer(data):
    oid = hashlib.sha256(data).hexdigest()
    return oid, f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(data)}\n"


def test_a_revision_has_its_links_submodules_and_lfs_files_or_names_them(project, tmp_path):
    library = Project(tmp_path / "library", {"lib.py": "lib"})
    project.git("submodule", "-q", "add", library.root, "vendor/here")
    (oid, here), (_, absent) = pointer(b"big"), pointer(b"other")
    project.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": "big"})
    for name, target in {"alias": "shop", "out": "../elsewhere", "shop/loop": "."}.items():
        (project.root / name).symlink_to(target)
    (project.root / "vendor/absent").mkdir()
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/absent")
    project.commit({"here.bin": here, "absent.bin": absent})
    candidates = [{"id": "a", "git": "main"}, {"id": "b", "git": "main", "path": "alias"}]
    decision = load(write_decision(project.root, candidates=candidates))
    whole, part = (one.program.files for one in decision.candidates)
    assert whole["alias/money.py"] == whole["shop/money.py"] == part["money.py"]
    assert (whole["here.bin"].data, whole["vendor/here/lib.py"].data) == (b"big", b"lib")
    for name in (": vendor/absent.", ": absent.bin.", ": out."):
        assert any(name in note for note in decision.notes)


def test_a_local_package_is_relative_to_the_file(tmp_path):
    typed = ["w/x-1-py3-none-any.whl", "./lib[fast]", "lib @ ./lib", "lib", "a>=1; os_name!='/'"]
    files = {"w/x-1-py3-none-any.whl": "", "lib/setup.py": ""}
    folder = write_decision(tmp_path / "d", files, sandbox={"packages": typed})
    assert load(folder).machine.environment.packages == (
        *(f"{folder}/{typed[0]}", f"{folder}/lib[fast]", f"lib @ file://{folder}/lib"),
        *typed[3:],
    )
    with pytest.raises(InputError, match="nowhere does not exist"):
        load(write_decision(folder, sandbox={"packages": ["./nowhere"]}))


@pytest.mark.parametrize(("weights", "given"), [([{}, {}], False), ([{"weight": 1}, {}], True)])
def test_weights_that_nobody_wrote_are_known_as_such(tmp_path, weights, given):
    criteria = [{"id": f"c{number}"} | weight for number, weight in enumerate(weights)]
    assert load(write_decision(tmp_path, criteria=criteria)).weights_given is given


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"candidates": [{"id": "a", "patch": "a.patch"}]}, "'patch' needs a base"),
        ({"base": "main", "candidates": [{"id": "base", "git": "main"}]}, "that id is the base's"),
        ({"base": "nowhere"}, "base: git knows no revision 'nowhere'"),
        ({"sandbox": {"data": ["big.csv"]}}, "big.csv does not exist"),
        ({"sandbox": {"data": [os.devnull]}}, "not an ordinary file"),
    ],
)
def test_bad_keys(project, keys, message):
    with pytest.raises(InputError, match=message):
        load(write_decision(project.root, **keys))

import pytest

import tournament
from tests.tournament.decisions import run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("backend", ["local"], indirect=True)
def test_the_starter_decides_as_it_is(tmp_path, decide, backend):
    done = run("init", "our choice", cwd=tmp_path)
    assert done.stdout.endswith("Next: tournament decide 'our choice'\n")
    verdict = decide(tmp_path / "our choice", sandbox=backend)
    assert (verdict.winner, verdict.eliminated) == ("dict-keys", ["plain-set"])
    assert verdict.notes == []


@pytest.mark.parametrize("name", ["decision.toml", "checks/fast.py", "controls"])
def test_with_anything_in_the_way_it_writes_nothing(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(tournament.InputError, match=rf"{name}.*tournament init DIR"):
        tournament.init(tmp_path)
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_it_writes_beside_other_files_and_not_through_a_link(tmp_path):
    (tmp_path / "README").write_text("mine")
    (tmp_path / "decision.toml").symlink_to("elsewhere")
    with pytest.raises(tournament.InputError, match="would overwrite"):
        tournament.init(tmp_path)
    (tmp_path / "decision.toml").unlink()
    written = tournament.init(tmp_path)
    assert set(contents(tmp_path)) == {tmp_path / "README", *written}

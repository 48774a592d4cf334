import re
import subprocess
import sys

import pytest
import yaml

import tournament
from tests.tournament.decisions import run
from tournament.skill import installing

PLACE = ".claude/skills/tournament/SKILL.md"


def test_the_users_copy_names_a_command_that_works_off_the_path(home, tmp_path):
    assert f"Installed: {home / PLACE}" in run("skill", "install", cwd=tmp_path).stdout
    assert not (tmp_path / ".claude").exists()
    command = re.search(r"use `(.*)` in its place", (home / PLACE).read_text())[1]
    (tmp_path / "sandbox.py").write_text("")
    printed = subprocess.check_output(f"{command} --version", shell=True, cwd=tmp_path, env={})
    assert printed.startswith(b"tournament ")


@pytest.mark.parametrize(
    ("python", "allowed"),
    [("/opt/py/python", True), ("/o'p t/#: é\\/python", True), ("/*/python", False)],
)
def test_that_command_is_allowed_as_it_is_written(monkeypatch, python, allowed):
    monkeypatch.setattr(sys, "executable", python)
    text = tournament.install_skill().path.read_text(encoding="utf-8")
    rules = re.findall(r"Bash\((.*?):\*\)", yaml.safe_load(text.split("---\n")[1])["allowed-tools"])
    command = re.search(r"use `(.*)` in its place", text)[1]
    assert rules == ["tournament", command][: 1 + allowed]


def test_a_projects_copy_names_no_machine(home, tmp_path):
    assert run("skill", "install", "--project", cwd=tmp_path).returncode == 0
    assert sys.executable not in (tmp_path / PLACE).read_text()
    assert not home.exists()


def test_it_follows_claudes_config_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    assert tournament.install_skill().path == tmp_path / "work/skills/tournament/SKILL.md"


def test_an_untouched_copy_is_updated(monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(installing, "_text", lambda portable: b"An earlier release.\n")
        path = tournament.install_skill().path
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert [tournament.install_skill().outcome for _ in range(2)] == ["updated", "unchanged"]
    assert sorted(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "edit",
    [lambda old: old.replace(b"clerk", b"judge"), lambda old: old + b"More.", lambda _: b"\xff"],
)
def test_an_edited_copy_is_never_lost(edit):
    path = tournament.install_skill().path
    original, backups = path.read_bytes(), []
    for _ in range(2):
        path.write_bytes(edit(original))
        with pytest.raises(tournament.InputError, match="--force"):
            tournament.install_skill()
        assert path.read_bytes() == edit(original)
        backups.append(tournament.install_skill(force=True).backup)
        assert path.read_bytes() == original
    assert [backup.read_bytes() for backup in set(backups)] == [edit(original)] * 2


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / ".claude").write_text("a file")
    with pytest.raises(tournament.InputError, match=r"SKILL\.md cannot be written"):
        tournament.install_skill(tmp_path)

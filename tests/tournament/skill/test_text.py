"""The installed text: valid as a skill, and true of the command that it drives."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
import yaml

import tournament
from tests.tournament.scripted import ScriptedCouncil, drafted
from tournament.cli import app


@pytest.fixture
def skill():
    return tournament.install_skill().path


def test_it_keeps_the_conventions_and_only_the_user_invokes_it(skill):
    nothing, front, body = skill.read_text().split("---\n", 2)
    fields = yaml.safe_load(front)
    assert not nothing and fields["name"] == skill.parent.name == "tournament"
    assert 0 < len(fields["description"]) <= 1024 and len(fields["compatibility"]) <= 500
    assert fields["disable-model-invocation"] is True
    assert isinstance(fields["argument-hint"], str) and isinstance(fields["allowed-tools"], str)
    assert len(body.splitlines()) < 120
    # Claude Code pastes the arguments in for each of these, and runs what follows !`.
    assert re.findall(r"\$\w+|!`", body) == ["$ARGUMENTS"]
    assert not any("$" in block for block in re.findall(r"```sh(.*?)```", body, re.DOTALL))


def test_every_flag_that_it_names_exists(skill):
    commands = typer.main.get_command(app).commands
    flags = {
        name: {flag for parameter in commands[name].params for flag in parameter.opts}
        for name in set(re.findall(r"(?:^|`)tournament (\w+)", skill.read_text(), re.MULTILINE))
    }
    for name, rest in re.findall(r"^tournament (\w+)(.*)", skill.read_text(), re.MULTILINE):
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags[name]
    assert set(re.findall(r"--[a-z][a-z-]+", skill.read_text())) <= set().union(*flags.values())


@pytest.mark.parametrize("backend", ["local"], indirect=True)
def test_a_clerk_who_runs_its_commands_gets_a_verdict(skill, tmp_path, backend, no_cached_cells):
    """With a question that a shell would expand, one wrong answer, one missing, and a veto."""
    lines = dict(re.findall(r"^(?=tournament (\w+))(.*)", skill.read_text(), re.MULTILINE))
    question = 'Total `touch ran` $(touch ran) "floats" in $HOME\'s list?'
    (tmp_path / ".tournament").mkdir()
    (tmp_path / ".tournament/question-1.txt").write_text(question)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    flags = "--ratify --electors '2' --candidates '1'"
    script, report = ScriptedCouncil(), {"record": ""}
    script.criteria = (drafted("readable", 3, False), drafted("lucky", 1, False))

    def shell(name):
        line = lines[name].replace("FLAGS", f"{flags} --sandbox '{backend}'")
        line = line.replace("[--veto ID]... [--weight ID=N]...", "--veto lucky")
        line = line.replace("RECORD", shlex.quote(report["record"]))
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "timeout": 600}
        return subprocess.run(line, shell=True, capture_output=True, text=True, **options)

    def read(request):
        return json.loads(Path(request).read_text())

    report = json.loads(shell("decide").stdout)
    wrong, missing = report["requests"]
    Path(read(wrong)["answer_path"]).write_text('{"criteria": "none"}')
    report = json.loads(shell("resume").stdout)
    (again,) = set(report["requests"]) - {missing}
    assert missing in report["requests"] and again != wrong
    assert '"none"' in read(again)["prompt"]

    while "waiting" in report:
        if report["waiting"] == "ratification":
            assert shell("ratify").returncode == 0
        for request in map(read, report.get("requests", ())):
            answer = script.answer(request["schema"]["title"], request["prompt"])
            Path(request["answer_path"]).write_text(json.dumps(answer))
        done = shell("resume")
        report = json.loads(done.stdout)
        assert done.returncode == (4 if "waiting" in report else 0)

    assert report["question"] == question and not (tmp_path / "ran").exists()
    assert shell("report").returncode == 0
    assert "vetoed lucky" in (tmp_path / report["record"] / "report.html").read_text()
    assert report["mode"] in shell("replay").stdout

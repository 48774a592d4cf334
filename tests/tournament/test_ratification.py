"""The user's hand on a constitution: ratifying it, and using it again."""

import json
import os
import pty
import subprocess

import pytest

import tournament
from tests.loopback import Loopback
from tests.tournament.decisions import COMMAND, EXACTNESS, run, write_decision
from tests.tournament.scripted import QUESTION, ScriptedCouncil, drafted

pytestmark = pytest.mark.usefixtures("auto_is_quickest", "few_repeats")


class Wordy(ScriptedCouncil):
    criteria = (drafted("exact"), drafted("readable"), drafted("lucky"))


def test_a_run_waits_for_ratification_and_records_what_changed(tmp_path):
    record = tmp_path / "r"
    with Loopback(Wordy()) as server:
        flags = ["--council", "lab/m", "--config", server.config(tmp_path), "--candidates", 2]
        done = run("decide", QUESTION, *flags, "--out", record, "--ratify")
        assert done.returncode == 4
        assert "the hidden input" in done.stdout
        assert "readable (required, estimate-only)" in done.stdout
        assert not list(record.glob("constitution.*"))
        assert json.loads(run("resume", record, "--json").stdout)["waiting"] == "ratification"
        with pytest.raises(tournament.InputError, match="Did you mean 'lucky'"):
            tournament.ratify(record, veto=["luky"])
        with pytest.raises(tournament.InputError, match=r"weights\.readable"):
            tournament.ratify(record, weights={"readable": -1})
        assert run("ratify", record, "--veto", "lucky", "--weight", "readable=2").returncode == 0
        verdict = tournament.resume(record)
    assert (verdict.mode, verdict.gate.weight_slack) == ("SINGLE", 1)
    assert {one.id for one in verdict.criteria} == {"exact", "readable"}
    assert "vetoed lucky" in verdict.notes[0]
    assert "readable from required to 2" in verdict.notes[0]
    assert tournament.replay(record).winner == verdict.winner
    with pytest.raises(tournament.InputError, match="is settled"):
        tournament.ratify(record)


def test_at_a_terminal_it_asks(tmp_path):
    folder = write_decision(tmp_path / "d", criteria=[EXACTNESS, {"id": "vague", "required": True}])
    ours, theirs = pty.openpty()
    command = [*COMMAND, "decide", folder, "--ratify", "--json", "--out", tmp_path / "r"]
    with subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process:
        os.close(theirs)
        os.write(ours, b"veto vage\nveto vague\n")
        shown = b""
        with pytest.raises(OSError, match="Input/output"):
            while chunk := os.read(ours, 4096):
                shown += chunk
        report = json.load(process.stdout)
    os.close(ours)
    assert b"Did you mean 'vague'?" in shown
    assert report["winner"] == "fsum"


def test_a_constitution_judges_new_candidates_under_the_same_hash(convened, decide, tmp_path):
    first, _ = convened(candidates=2)
    (file,) = first.record.glob("constitution.*.json")
    candidates = [{"id": "mine", "path": "rational.py"}, {"id": "zero", "path": "zero.py"}]
    folder = write_decision(tmp_path / "d", criteria=[], candidates=candidates)
    second = decide(folder, constitution=file)
    assert (second.winner, second.constitution_sha256) == ("mine", first.constitution_sha256)
    third, server = convened(source=None, constitution=file, candidates=2)
    assert third.constitution_sha256 == first.constitution_sha256
    assert {request.schema["title"] for request in server.requests} <= {"Proposal", "Labels"}

    with pytest.raises(tournament.InputError, match="fixes the gate"):
        decide(folder, constitution=file, eps=0.5)
    file.write_text(file.read_text().replace("1e16", "1e15"))
    with pytest.raises(tournament.InputError, match="it was changed"):
        decide(folder, constitution=file)

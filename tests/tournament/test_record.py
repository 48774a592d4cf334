import hashlib
import json
import random
import shutil
import signal
import subprocess
import time

import pytest

import tournament
from tests.loopback import Loopback
from tests.tournament.decisions import COMMAND, EXACTNESS, journal, run, write_decision
from tests.tournament.scripted import QUESTION, ZERO, ScriptedCouncil
from tournament.common.journal import Journal
from tournament.domain.lineup import Tiebreak
from tournament.record.folder import writing

pytestmark = pytest.mark.usefixtures("auto_is_quickest")


@pytest.fixture(scope="module")
def original(tmp_path_factory, auto_is_quickest):
    folder = tmp_path_factory.mktemp("original")
    return tournament.decide(write_decision(folder / "d"), out=folder / "record", cache=False)


@pytest.fixture
def record(original, tmp_path):
    return shutil.copytree(original.record, tmp_path / "record")


def reseal(record, change):
    """Forge the journal as someone would who knows its format."""
    entries = [{k: v for k, v in e.items() if k != "sha256"} for e in Journal(record).read()]
    forged = Journal(record)
    for entry in entries:
        change(entry)
        forged.append(entry)


def test_replay_gives_the_same_verdict_and_writes_nothing(original, record):
    before = {path: path.stat().st_mtime_ns for path in record.rglob("*")}
    replayed = tournament.replay(record).model_dump(include=set(tournament.Verdict.model_fields))
    assert replayed == original.model_dump() | {"record": record}
    assert before == {path: path.stat().st_mtime_ns for path in record.rglob("*")}


def test_the_constitution_is_named_by_its_hash_and_holds_no_path(original):
    data = (original.record / f"constitution.{original.constitution_sha256}.json").read_bytes()
    assert hashlib.sha256(data).hexdigest() == original.constitution_sha256
    assert b"rational.py" not in data
    assert b"the hidden input" in data


def test_any_changed_byte_fails_replay_and_is_named(record):
    rng = random.Random(0)
    sealed = [path for path in record.rglob("*") if path.is_file() and path.name != "decision.toml"]
    assert len(sealed) == 9
    for path in sealed:
        data = path.read_bytes()
        for at in [0, len(data) - 1, *rng.choices(range(len(data)), k=20)]:
            path.write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
            with pytest.raises(tournament.RecordError, match=path.name):
                tournament.replay(record)
        path.unlink()
        with pytest.raises(tournament.RecordError, match=path.name):
            tournament.replay(record)
        path.write_bytes(data)
    (record / "decision.toml").write_text("edited")
    assert tournament.replay(record).winner == "fsum"
    (record / "verdict.json").write_text("{}")
    assert run("replay", record).returncode == 1


def test_a_verdict_that_does_not_follow_from_the_results_fails(record):
    def let_all_pass(entry):
        for cell in entry.get("cells", ()):
            cell["outcome"] = {"kind": "passed"}

    reseal(record, let_all_pass)
    with pytest.raises(tournament.RecordError, match="does not follow"):
        tournament.replay(record)


def test_a_later_format_asks_for_an_upgrade(record):
    reseal(record, lambda entry: entry.update(format=99))
    with pytest.raises(tournament.InputError, match="Upgrade"):
        tournament.replay(record)


@pytest.mark.parametrize("share", [0.15, 0.5, 0.8, 0.999])
def test_a_torn_journal_resumes_without_repeating_a_cell(original, record, share):
    data = (record / "journal.jsonl").read_bytes()
    first = data.index(b"\n") + 1
    (record / "journal.jsonl").write_bytes(data[: first + int((len(data) - first) * share)])
    with pytest.raises(tournament.RecordError, match="tournament resume"):
        tournament.replay(record)
    assert tournament.resume(record).scores == original.scores
    assert len(journal(record, "job")) == len(journal(original.record, "job"))
    assert tournament.replay(record).winner == "fsum"


def test_a_run_killed_again_and_again_repeats_no_finished_call(tmp_path):
    record, finished = tmp_path / "record", set()
    file = record / "journal.jsonl"
    with Loopback(ScriptedCouncil(), latency=0.05) as server:
        command = ["decide", QUESTION, "--council", "lab/m", "--config", server.config(tmp_path)]
        command += ["--out", record, "--no-cache", "--candidates", "3"]
        for lines in (1, 4, 14, 30, 42):
            server.requests.clear()
            process = subprocess.Popen([*COMMAND, *map(str, command)], stderr=subprocess.DEVNULL)
            while process.poll() is None and (
                not file.exists() or file.read_text().count("\n") < lines
            ):
                time.sleep(0.005)
            process.kill()
            process.wait()
            assert not [r for r in server.requests if r.prompt.startswith(tuple(finished))]
            finished = {e["call"]["prompt"] for e in Journal(record).read() if e["kind"] == "call"}
            command = ["resume", record]
        report = json.loads(run(*command, "--json").stdout)
    assert (report["mode"], report["eliminated"]) == ("SINGLE", ["loop"])
    keys = [entry["key"] for kind in ("call", "job") for entry in journal(record, kind)]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_says_how_to_go_on(tmp_path, stop):
    folder = write_decision(tmp_path / "d", {"naive.py": "def total(v):\n    while True: pass"})
    command = [*COMMAND, "decide", folder, "--out", tmp_path / "r"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Verify" in line)
        process.send_signal(stop)
        said = process.stderr.read()
    assert (process.returncode, said) == (
        130,
        f"Interrupted.\nTo go on: tournament resume {tmp_path}/r\n",
    )


def test_another_commands_record_is_named(tmp_path, decide):
    with writing(tmp_path / "r") as record:
        record.commit("start", Tiebreak())
    with pytest.raises(tournament.InputError, match="record of another command"):
        decide(write_decision(tmp_path / "d"), out=tmp_path / "r")


def test_rerun_reports_drift(record, few_repeats):
    assert tournament.replay(record, rerun=True).drift == []
    # As if the candidate behaved differently today, with every hash still holding.
    name = "candidates/fsum/solution.py"
    (record / name).write_text(ZERO)

    def rehash(entry):
        if name in entry.get("files", ()):
            entry["files"][name] = hashlib.sha256(ZERO.encode()).hexdigest()

    reseal(record, rehash)
    assert run("replay", record).returncode == 0
    done = run("replay", record, "--rerun")
    assert done.returncode == 1
    assert "fsum on exact was a pass" in done.stdout


def test_a_record_is_never_overwritten_or_shared(tmp_path, decide, record):
    other = write_decision(tmp_path / "d", criteria=[EXACTNESS | {"claim": "Another."}])
    with pytest.raises(tournament.InputError, match="another decision"):
        decide(other, out=record)
    with pytest.raises(tournament.InputError, match="holds other files"):
        decide(other, out=other)
    with writing(record), pytest.raises(tournament.InputError, match="Another run"):
        tournament.resume(record)
    assert decide(write_decision(tmp_path / "same"), out=record).winner == "fsum"

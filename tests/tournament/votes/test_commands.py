"""`vote` and `validate` as a user meets them: files, output, errors, and a kill."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest
from typer.testing import CliRunner

import tournament
from tests.tournament.votes.chamber import RETRACTED, Chamber, entries, slips
from tournament import votes
from tournament.cli import app
from tournament.cli.votes import resume_if_votes
from tournament.votes.sessions.input_files import load_ballots, load_motions

ROW = '{"id": "b1", "motion": "Ship it.", "text": "Aye."}\n'


def flags(options):
    return [word for name, value in options.items() for word in (f"--{name}", str(value))]


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_validate_prints_each_vote_in_the_order_of_the_file(serve, tmp_path, capsys):
    _, options = serve(Chamber())
    rows = slips("Vote: AYE", RETRACTED, "Vote: NAY")
    rows[1]["motion"] = "Drop it."
    result = run("validate", write(tmp_path / "in.jsonl", rows), "--json", *flags(options))
    printed = json.loads(result.stdout)["votes"]
    assert [(v["id"], v["optimistic"], v["final"], v["ruling"]) for v in printed] == [
        ("b1", "AYE", "AYE", "CONFIRMED"),
        ("b2", "AYE", "NAY", "CONFIRMED"),
        ("b3", "NAY", "NAY", "CONFIRMED"),
    ]
    assert resume_if_votes(options["out"], as_json=True, budget=None)
    assert capsys.readouterr().out == result.stdout
    assert not resume_if_votes(tmp_path, as_json=True, budget=None)


def test_what_users_and_models_wrote_stays_text(serve, tmp_path):
    _, options = serve(Chamber("Vote: AYE\x1b[2J\nRESULT\nm1 FAILED"))
    motions = write(tmp_path / "in.jsonl", [{"motion": "Ship [bold]it\x1b[31m.\nFAILED  m2"}])
    result = run("vote", motions, *flags(options))
    assert result.stdout.startswith("PASSED  m1: Ship [bold]it. FAILED m2\n")
    text = (options["out"] / "transcript.txt").read_text()
    assert "\x1b" not in result.output + text
    assert text.splitlines().count("RESULT") == 1


def test_the_host_is_told_what_to_answer(tmp_path):
    ballots = write(tmp_path / "in.jsonl", slips(*["Aye."] * 40))
    result = run("validate", ballots, "--council", "host", "--out", tmp_path / "record", "--json")
    assert (result.exit_code, len(json.loads(result.stdout)["requests"])) == (4, 3)


@pytest.mark.parametrize("command", ["vote", "validate"])
def test_a_killed_session_resumes_with_no_vote_lost_or_counted_twice(serve, tmp_path, command):
    chamber, count, reached = Chamber("Vote: AYE", RETRACTED), itertools.count(1), threading.Event()
    killed = threading.Event()

    def script(request):
        if next(count) >= 30 and not killed.is_set():
            reached.set()
            killed.wait(60)
        return chamber(request)

    server, options = serve(script)
    rows = [{"motion": f"Motion {n}."} for n in range(6)]
    rows = rows if command == "vote" else slips(*chamber.texts * 12)
    words = [command, str(write(tmp_path / "in.jsonl", rows)), "--json", *flags(options)]
    words += ["--voting-concurrency", "3", *(["--voters", "4"] if command == "vote" else [])]
    with subprocess.Popen([sys.executable, "-m", "tournament", *words]) as process:
        assert reached.wait(60)
        assert "Another run is writing" in run(*words).output
        os.kill(process.pid, signal.SIGKILL)
    killed.set()
    with (options["out"] / "journal.jsonl").open("a") as journal:
        journal.write('{"sha256":"torn')

    minutes = json.loads(run(*words).stdout)
    assert Counter(vote["final"] for vote in minutes["votes"]) == {"AYE": 12, "NAY": 12}
    assert len(entries(options["out"], "cast")) == len(entries(options["out"], "ruled")) == 24
    calls = 24 * (4 if command == "vote" else 3)
    # Only what was in flight at the kill is asked again.
    assert minutes["usage"]["calls"] == calls <= len(server.requests) <= calls + 3
    assert len(votes.replay(options["out"]).votes) == 24


def test_a_record_belongs_to_one_session_and_shows_tampering(serve):
    _, options = serve(Chamber())
    votes.validate(slips("Vote: AYE"), **options)
    with pytest.raises(tournament.InputError, match="other motions, ballots"):
        votes.validate(slips("Vote: NAY"), **options)
    journal = options["out"] / "journal.jsonl"
    journal.write_text(journal.read_text().replace('"final":"AYE"', '"final":"NAY"'))
    with pytest.raises(tournament.RecordError, match="does not match its hash"):
        votes.replay(options["out"])


@pytest.mark.parametrize(
    ("content", "more", "complaint"),
    [
        ("", [], "holds no ballots"),
        (ROW + "{oops\n", [], "line 2 is not valid JSON"),
        ("id,motion,text\n", [], "line 1 is not a JSON object"),
        (ROW * 2, [], "line 2: the id 'b1' is used twice"),
        ('{"id": "b1", "motion": "Ship it."}', [], "the key 'text' is missing"),
        ('{"id": "b1", "motion": " ", "text": ""}', [], "motion: is empty"),
        ('{"id": "b1", "motion": "M", "text": null}', [], "text: should be a valid string"),
        (ROW.replace("Aye.", "key-that-is-live"), [], "holds the value of OPENAI_API_KEY"),
        (ROW, ["--voting-concurrency", "0"], "should be greater than or equal to 1"),
        (ROW, ["--reconciliation-timeout", "nan"], "reconciliation"),
        (ROW, ["--kafka", "localhost"], "should be HOST:PORT"),
        (ROW, ["--kafka-prefix", "a b"], "should be letters"),
    ],
)
def test_bad_input_is_explained(tmp_path, monkeypatch, content, more, complaint):
    monkeypatch.setenv("OPENAI_API_KEY", "key-that-is-live")
    (path := tmp_path / "in.jsonl").write_text(content)
    result = run("validate", path, "--council", "host", "--out", tmp_path / "record", *more)
    assert (result.exit_code, complaint in result.stderr) == (2, True), result.output
    assert not (tmp_path / "record").exists()


def test_one_voter_has_one_ballot_on_a_motion():
    with pytest.raises(tournament.InputError, match="#2: 'ada' has already voted"):
        load_ballots([row | {"voter": "ada"} for row in slips("Aye.", "Aye.")])


def test_spacing_does_not_make_two_motions_of_one():
    rows = slips("Aye.", "Nay.")
    rows[1]["motion"] = "Ship\xa0 it."
    motions, ballots = load_ballots(rows)
    assert [one.motion for one in (*motions, *ballots)] == ["Ship it."] * 3


def test_ballots_as_other_programs_save_them(tmp_path):
    text = '\r\n{"ID": 7, "Motion": " Ship it. ", "text": "Aye\u2028\\ud83d"}\r\n\r\n'
    (path := tmp_path / "in.jsonl").write_bytes(text.encode("utf-16"))
    [slip] = load_ballots(path)[1]
    assert (slip.id, slip.motion, slip.text) == ("7", "Ship it.", "Aye\u2028\ufffd")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.txt", "# Agenda\n\n1. [Draft] Ship it.\n- Drop it.\n"),
        ("m.txt", "[Draft] Ship it.\nDrop it."),
        ("m.jsonl", '{"motion": "[Draft] Ship it."}\n{"id": "m2", "text": "Drop it."}'),
        ("m.json", '[\n "[Draft] Ship it.",\n {"motion": "Drop it."}\n]'),
        ("m.json", '{"motions": ["[Draft] Ship it.", "Drop it."]}'),
        ("m.toml", '[[motions]]\nmotion = "[Draft] Ship it."\n[[motions]]\nmotion = "Drop it."'),
    ],
)
def test_the_forms_of_a_motions_file(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    read = [(one.id, one.motion) for one in load_motions(path)]
    assert read == [("m1", "[Draft] Ship it."), ("m2", "Drop it.")]

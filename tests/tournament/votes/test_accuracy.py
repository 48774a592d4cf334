"""The 40 model-labelled ballots, and `recorded/`: a `--council host` run that validated them."""

import json
import shutil
from dataclasses import replace

import pytest

import tournament
from tests.tournament.votes.chamber import BALLOTS, entries
from tournament import votes
from tournament.votes.sessions import run as session

RECORD = BALLOTS.with_name("recorded")
ROWS = [json.loads(line) for line in BALLOTS.read_text().splitlines()]


def test_the_optimistic_parse_gets_every_plain_ballot_and_31_of_the_40():
    missed = [row["kind"] for row in ROWS if votes.parse(row["text"]) != row["vote"]]
    assert (len(ROWS), len(missed)) == (40, 9)
    assert "plain" not in missed


def test_the_recorded_readings_get_all_40():
    minutes = votes.replay(RECORD)
    assert {vote.id: vote.final for vote in minutes.votes} == {r["id"]: r["vote"] for r in ROWS}
    assert (minutes.usage.calls, minutes.flagged) == (3, [])
    assert sum(outcome.changed for outcome in minutes.motions) == 3
    texts = {entry["id"]: entry["text"] for entry in entries(RECORD, "cast")}
    assert texts == {row["id"]: row["text"] for row in ROWS}


def test_the_finished_record_answers_the_same_command_again(tmp_path):
    shutil.copytree(RECORD, tmp_path / "record")
    minutes = votes.validate(BALLOTS, council="host", out=tmp_path / "record")
    assert minutes.votes == votes.replay(RECORD).votes


def test_replay_rules_again_and_does_not_just_read_the_rulings(monkeypatch):
    sound = session.rule_on
    monkeypatch.setattr(session, "rule_on", lambda *case: replace(sound(*case), final="AYE"))
    with pytest.raises(tournament.RecordError, match="do not follow from the recorded readings"):
        votes.replay(RECORD)

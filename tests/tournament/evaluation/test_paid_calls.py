"""The paid lane, against a real server on loopback."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.loopback import INPUT_TOKENS, OUTPUT_TOKENS, Loopback, error
from tests.tournament.evaluation.advisers import TASK, Advisers
from tournament.common.journal import Journal
from tournament.evaluation.recording import load

PRICES = {"input_price": 1000.0, "output_price": 1000.0, "max_tokens": 100, "retries": 0}
A_CALL = (INPUT_TOKENS + OUTPUT_TOKENS) / 1000
LIVE = ("eval", "--council", "lab/m", "--config", "config.toml", "--out", "run")
PAID = (*LIVE, "--sandbox", "local", "--workers", 1, "--execute", "--budget")
VOTE = ("--tasks", "cache-eviction", "--arms", "majority")
pytestmark = [
    pytest.mark.parametrize("backend", ["local"], indirect=True),
    pytest.mark.usefixtures("backend"),
]


@pytest.fixture
def server(tmp_path):
    with Loopback(Advisers()) as server:
        server.config(tmp_path, **PRICES)
        yield server


def sealed_reservations():
    size = json.loads(Path("run/checkpoint.json").read_text())["journal_bytes"]
    entries = map(json.loads, Path("run/journal.jsonl").read_bytes()[:size].splitlines())
    return [one["body"] for one in entries if one.get("stage", "").startswith("reservation/")]


def test_nothing_is_paid_without_execute_and_a_cap(command, server):
    code, plan, _ = command(*LIVE, "--tasks", TASK.id, "--arms", "one,elite", "--json")
    assert (code, plan["tasks"], plan["calls"], len(plan["prices_sha256"])) == (0, 1, 10, 64)
    assert "No model was called" in command(*LIVE, "--budget", 5)[1]
    code, _, said = command(*LIVE, "--execute")
    assert (code, "needs a cap" in said) == (2, True)
    assert not server.requests
    assert not Path("run").exists()


def test_each_call_goes_alone_after_its_reservation_is_sealed(command, server):
    council, seen = server.script, []

    def script(request):
        seen.append((len(server.requests), len(sealed_reservations())))
        return council(request)

    server.script = script
    words = ("--tasks", TASK.id, "--electors", 2, "--candidates", 2, "--json")
    plan = command(*LIVE, *words)[1]
    code, report, said = command(*PAID, 1000, *words)

    assert code == 0, said
    made = len(server.requests)
    assert seen == [(number, number) for number in range(1, made + 1)]
    entries = [
        one.get("stage", "call") for one in Journal(Path("run")).read() if "cells" not in one
    ]
    order = [name[0] for name in entries if name.startswith(("reservation", "call"))]
    assert order == ["r", "c"] * made
    assert made <= plan["max_calls"]
    assert sum(one["bound"] for one in sealed_reservations()) <= plan["cost_bound"]
    assert load(Path("run")).spent == pytest.approx(made * A_CALL)
    for arm in report["runs"][0]["arms"]:
        assert arm["cost"] == pytest.approx(arm["calls"] * A_CALL)
    assert command(*PAID, 1000, *words)[1] == report
    assert len(server.requests) == made


def test_a_killed_run_repeats_no_call_and_counts_the_lost_one_in_full(command, server):
    council, arrived, killed = server.script, threading.Event(), threading.Event()

    def script(request):
        if len(server.requests) == 2:
            arrived.set()
            killed.wait(60)
        return council(request)

    server.script = script
    words = [*PAID, 100, "--tasks", "cache-eviction,supplier-dates", "--arms", "one,majority"]
    with subprocess.Popen([sys.executable, "-m", "tournament", *map(str, words)]) as process:
        assert arrived.wait(60)
        process.send_signal(signal.SIGKILL)
    killed.set()
    lost = sealed_reservations()[-1]["bound"]
    code, text, _ = command(*words)

    assert (code, len(server.requests)) == (0, 2 + 3)
    assert "Interrupted in a paid call, and not counted: cache-eviction (majority)" in text
    assert load(Path("run")).spent == pytest.approx(4 * A_CALL + lost)


def test_the_cap_stops_a_run_that_a_higher_one_resumes(command, server):
    assert command(*PAID, 0, *VOTE)[0] == 3
    assert not server.requests
    command(*PAID, 100, *VOTE[:-1], "one")
    bound = sealed_reservations()[0]["bound"]

    code, _, said = command(*PAID, bound + 1.5 * A_CALL, *VOTE)
    assert (code, "Raise --budget" in said, len(server.requests)) == (3, True, 2)
    assert "Unfinished" in command("eval", "run")[1]
    assert (command(*PAID, 100, *VOTE)[0], len(server.requests)) == (0, 3)


def test_an_outage_is_no_abstention(command, server):
    council, server.script = server.script, lambda request: error(503, "Down.")
    assert command(*PAID, 100, *VOTE)[0] == 3
    server.script = council
    (arm,) = command(*PAID, 100, *VOTE, "--json")[1]["runs"][0]["arms"]
    assert arm["grades"] == {"cache-eviction": "wrong"}


def test_a_retry_that_may_be_billed_is_reserved_too(command, server, tmp_path):
    council = server.script
    server.script = lambda request: council(request) if len(server.requests) > 1 else ""
    server.config(tmp_path, **PRICES | {"retries": 1})

    assert command(*PAID, 100, *VOTE[:-1], "one")[0] == 0
    assert len(sealed_reservations()) == len(server.requests) == 2


def test_a_run_resumes_only_as_it_was_sealed(command, server, tmp_path):
    def refusal(*words):
        code, _, said = command(*PAID, 100, *VOTE, *words)
        assert len(server.requests) == 1
        return code, said

    key, other, journal = Path("seal"), Path("other"), Path("run/journal.jsonl")
    assert command(*PAID, 100, *VOTE[:-1], "one", "--seal-key", key)[0] == 0
    assert key.stat().st_mode & 0o777 == 0o600
    assert not any(key.read_bytes() in path.read_bytes() for path in Path("run").glob("*.json*"))

    other.write_text("x" * 64)
    other.chmod(0o644)
    assert "chmod 600" in refusal("--seal-key", other)[1]
    other.chmod(0o600)
    assert refusal("--seal-key", other)[0] == 1
    assert "Keep it elsewhere" in refusal("--seal-key", "run/seal")[1]
    assert "cannot be used" in refusal()[1]

    whole = journal.read_bytes()
    journal.write_bytes(b"".join(whole.splitlines(keepends=True)[:2]))
    assert "does not match" in refusal("--seal-key", key)[1]
    journal.write_bytes(whole)

    server.config(tmp_path, **PRICES | {"output_price": 1.0})
    assert "other prices" in refusal("--seal-key", key)[1]
    server.config(tmp_path, **PRICES)

    unsealed = Journal(Path("run"))
    (call,) = (entry for entry in unsealed.read() if entry["kind"] == "call")
    unsealed.append({"kind": "call", "key": "k", "call": call["call"], "reply": {"cost": -9.0}})
    assert command(*PAID, 100, *VOTE, "--seal-key", key)[0] == 0
    assert load(Path("run")).spent == pytest.approx(3 * A_CALL)

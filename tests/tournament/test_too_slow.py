"""A candidate that is so slow that it times out does not keep the leader from winning."""

from dataclasses import replace

import tournament
from tests.tournament.decisions import write_decision
from tournament.domain.display import shown_cell
from tournament.loop.replay import recompute
from tournament.record.folder import Record

SPEED = {"id": "speed", "check": "speed.py", "measure": "time", "must_fail": ["wrong.py"]}
# Calls back through the proxy are slow, so it times out there and passes in one process.
CHATTY = """import time

def count(tick):
    time.sleep(0.5)
    return sum(tick() for _ in range(200_000))
"""


def race(folder):
    files = {
        "speed.py": "def check(candidate):\n    assert candidate.count(lambda: 1) == 200_000\n",
        "wrong.py": "def count(tick):\n    return 0\n",
        "exact.py": "import time\n\ndef count(tick):\n    time.sleep(0.02)\n    return 200_000\n",
        "naive.py": CHATTY,
    }
    return write_decision(folder, files, criteria=[SPEED], sandbox={"timeout": 2})


def test_one_that_is_far_slower_in_every_run_is_beaten(tmp_path, decide, few_repeats):
    verdict = decide(race(tmp_path / "in"))
    assert (verdict.mode, verdict.winner, verdict.eliminated) == ("SINGLE", "fsum", [])
    cell = shown_cell(verdict, "loop", "speed")
    assert (cell.text, cell.low) == ("too slow", 0)
    assert 0.01 < cell.high < 0.5
    assert "ran out of time in 2 of" in cell.evidence
    assert tournament.replay(verdict.record).scores == verdict.scores

    _, evidence = recompute(Record.existing(verdict.record))
    assert replace(evidence, bounds_times=False).ruling.mode == "PARETO"

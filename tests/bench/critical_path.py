"""The time of a default `decide`, as a whole process, against another installation's, in turns.

    python -m tests.bench.critical_path PATH_TO_TOURNAMENT [--latency 1 10 30] [--runs 3]

Both ask the same scripted council, which takes `latency` seconds a call. An untimed run of each
comes first, to build its environment. No cell comes from the cache.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.loopback import Loopback
from tests.tournament.scripted import QUESTION, Independent, drafted, objection

COUNCIL = "lab/gpt-a,lab/claude-b,lab/gemini-c"


class FiveCriteria(Independent):
    """The drafts differ, so the registrar and the readers are asked. Nothing needs a ruling."""

    criteria = (*map(drafted, ("exact", "signed", "small", "large")), drafted("readable", 2, False))
    objections = (objection("empty", "import solution\nprint(solution.total([]))", "nearby"),)


def timed(program, flags):
    with tempfile.TemporaryDirectory() as out:
        command = [program, "decide", QUESTION, *flags, "--out", out, "--no-cache", "--json"]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if not done.stdout.startswith("{") or "mode" not in (verdict := json.loads(done.stdout)):
        sys.exit(f"{program} gave no verdict:\n{done.stdout}{done.stderr}")
    calls, cells = verdict["manifest"]["calls"], verdict["work"]["cells_run"]
    return seconds, f"{verdict['mode']}, {calls} calls, {cells} cells"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other installation's `tournament`")
    parser.add_argument("--latency", type=float, nargs="+", default=(1, 10, 30))
    parser.add_argument("--sandbox", default="docker")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    programs = (Path(sys.executable).with_name("tournament"), arguments.other)
    with Loopback(FiveCriteria()) as server, tempfile.TemporaryDirectory() as folder:
        config = server.config(Path(folder))
        flags = ["--council", COUNCIL, "--config", config, "--sandbox", arguments.sandbox]
        for program in programs:
            print(f"{program}: {timed(program, flags)[1]}", flush=True)
        for latency in arguments.latency:
            server.latency = latency
            turns = [[timed(one, flags)[0] for one in programs] for _ in range(arguments.runs)]
            ours, theirs = map(statistics.median, zip(*turns, strict=True))
            print(
                f"{latency:g} s a call: this one {ours:.1f} s, the other {theirs:.1f} s: "
                f"{ours / theirs:.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()

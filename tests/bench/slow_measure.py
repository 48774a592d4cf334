"""A decision with a costly time measure, against another installation, in turns.

    python -m tests.bench.slow_measure PATH_TO_TOURNAMENT [--sandbox docker] [--runs 3]

The decision, which a council wrote, is in tests/bench/station-totals. `--decision` names another.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(program, decision, sandbox):
    """No cell comes from an earlier run."""
    with tempfile.TemporaryDirectory() as out:
        command = [program, "decide", decision, "--out", out, "--sandbox", sandbox]
        started = time.perf_counter()
        done = subprocess.run([*command, "--no-cache", "--json"], capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{program} gave no verdict:\n{done.stdout}{done.stderr}")
    verdict = json.loads(done.stdout)
    samples = sum(one["samples"] for own in verdict["measures"].values() for one in own.values())
    print(
        f"{program}: {seconds:.1f} s, {samples} samples, {verdict['mode']} {verdict['winner']}",
        flush=True,
    )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other installation's `tournament`")
    parser.add_argument("--decision", default=Path(__file__).with_name("station-totals"))
    parser.add_argument("--sandbox", default="docker")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    programs = (Path(sys.executable).with_name("tournament"), arguments.other)
    turns = [
        [timed(program, arguments.decision, arguments.sandbox) for program in programs]
        for _ in range(arguments.runs)
    ]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(f"this one {ours:.1f} s, the other {theirs:.1f} s: {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()

"""`tournament --help` against conclave-cli's, in turns.

python -m tests.bench.startup PATH_TO_CONCLAVE
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 20


def timed(program):
    started = time.perf_counter()
    subprocess.run([program, "--help"], env={}, capture_output=True, check=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    programs = (Path(sys.executable).with_name("tournament"), sys.argv[1])
    turns = [[timed(program) for program in programs] for _ in range(RUNS + 1)][1:]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(f"tournament {ours * 1000:.0f} ms, conclave {theirs * 1000:.0f} ms: {ours / theirs:.2f}x")

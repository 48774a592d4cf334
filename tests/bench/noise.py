"""How often noise names a winner, and how often a true 1.5x difference does.

    python -m tests.bench.noise [--sandbox docker] [--runs 40] [--factors 1 1.5]

Every second run has a busy neighbour: for each core, a process that spins in random bursts.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import tournament
from tests.tournament.decisions import write_decision

NEIGHBOUR = """
import random, time
while True:
    until = time.monotonic() + random.uniform(0.05, 0.6)
    while time.monotonic() < until:
        pass
    time.sleep(random.uniform(0, 0.3))
"""
CHECK = "def check(candidate):\n    assert candidate.work() == 'done'\n"


def worker(name, steps):
    return (
        f"def work():\n    for {name} in range({steps}):\n        {name} * 3\n    return 'done'\n"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sandbox", default="docker")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--factors", type=float, nargs="+", default=(1, 1.5))
    arguments = parser.parse_args()
    for factor in arguments.factors:
        label = "equal" if factor == 1 else f"b takes {factor:g}x"
        winners, started = Counter(), time.perf_counter()
        for number in range(arguments.runs):
            with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
                for _ in range(number % 2 * os.cpu_count()):
                    spinner = stack.enter_context(
                        subprocess.Popen([sys.executable, "-c", NEIGHBOUR])
                    )
                    stack.callback(spinner.kill)
                folder = write_decision(
                    Path(name, "d"),
                    {
                        "check.py": CHECK,
                        "a.py": worker("i", 500_000),
                        "b.py": worker("j", int(500_000 * factor)),
                    },
                    criteria=[{"id": "fast", "check": "check.py", "measure": "time"}],
                    candidates=[{"id": one, "path": f"{one}.py"} for one in "ab"],
                )
                verdict = tournament.decide(folder, out=Path(name, "r"), sandbox=arguments.sandbox)
                winners[
                    f"{'busy' if number % 2 else 'quiet'}: {verdict.winner or 'no winner'}"
                ] += 1
        seconds = time.perf_counter() - started
        print(f"{label}: {dict(sorted(winners.items()))} in {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()

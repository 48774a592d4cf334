"""The time and the engine's peak memory of `decide`, as a whole process, at 240 and 2,400 cells.

python -m tests.bench.scaling [--sandbox docker]
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.tournament.decisions import COMMAND, write_decision

CRITERIA = 24


def measure(count, kind):
    """Each candidate fails a different check, so that the gate has real work too."""
    files = {f"c{n}.py": f"def f(x):\n    return x != {n % 30}  # {n}\n" for n in range(count)}
    files |= {f"k{n}.py": f"def check(c):\n    assert c.f({n}) is True\n" for n in range(CRITERIA)}
    criteria = [{"id": f"k{n}", "check": f"k{n}.py", "weight": 1 + n} for n in range(CRITERIA)]
    candidates = [{"id": f"c{n}", "path": f"c{n}.py"} for n in range(count)]
    with tempfile.TemporaryDirectory() as name:
        folder = write_decision(Path(name), files, criteria=criteria, candidates=candidates)
        command = [*COMMAND, "decide", folder, "--sandbox", kind, "--no-cache", "--json"]
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=name, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        report = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
        seconds = time.perf_counter() - started
    jobs = report["work"]["cells_run"]
    print(f"{count * CRITERIA} cells ({jobs} with repeats): {seconds:.1f} s, {peak:.0f} MiB")
    return seconds, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sandbox", default="docker")
    kind = parser.parse_args().sandbox
    small, large = measure(10, kind), measure(100, kind)
    print(f"{large[0] / small[0]:.1f}x the time, {large[1] / small[1]:.2f}x the memory")


if __name__ == "__main__":
    main()

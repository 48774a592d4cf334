"""What a large base and large data cost a cell: `python -m tests.bench.built_once`.

The base is about the size of Django. A cell that starts from it is timed beside `cp -a` and
`rm -r` of the same files in memory.
"""

import argparse
import asyncio
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from sandbox import Command, Environment, Job, Limits, Program, open_sandbox
from sandbox.environment import Mount
from sandbox.files import host_path


def by_hand(base: Path) -> float:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        began = time.perf_counter()
        subprocess.run(["cp", "-a", base, f"{scratch}/copy"], check=True)
        subprocess.run(["rm", "-r", f"{scratch}/copy"], check=True)
        return time.perf_counter() - began


async def measure(kind: str, base: Path, data: Path) -> None:
    program = Program(files={}, base=host_path(base), setup="touch built")
    environment = Environment(data=(Mount(name="rows", source=host_path(data)),))
    async with open_sandbox(kind, workers=1) as sandbox:

        async def cell(command: str) -> float:
            test, limits = Command(command=command), Limits(timeout=120)
            began = time.perf_counter()
            outcome = await sandbox.run(
                Job(program=program, test=test, environment=environment, limits=limits)
            )
            assert outcome.kind == "passed", outcome
            return time.perf_counter() - began

        await cell("wc -l rows")
        ours = statistics.median([await cell("test -e built") for _ in range(5)])
    theirs = statistics.median(by_hand(base) for _ in range(5))
    print(f"{kind}: {ours:.2f} s a cell, {ours / theirs:.1f} times `cp -a` and `rm -r`")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=7000)
    parser.add_argument("--data-mib", type=int, default=1024)
    parser.add_argument("--sandbox", nargs="+", default=["docker", "local"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        base, data = Path(scratch, "base"), Path(scratch, "rows")
        for number in range(options.files):
            path = base / str(number % 50) / str(number % 3000) / f"{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(8600))
        with data.open("wb") as file:
            file.writelines(b"row\n" * 2**18 for _ in range(options.data_mib))
        for kind in options.sandbox:
            asyncio.run(measure(kind, base, data))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"The engine's peak memory, with {options.data_mib} MiB of data: {peak:.0f} MiB")


if __name__ == "__main__":
    main()

"""Throughput of light cells, beside the alternatives: `python -m tests.bench.cells`.

Every contender runs the same check on the same candidate, at the same parallelism, on the same
image, and its start-up and clean-up are on the clock. Exits 1 if a target is missed.
"""

import argparse
import asyncio
import importlib.util
import os
import resource
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import docker

from sandbox import Environment, File, Job, Program, Script, open_sandbox
from sandbox.containers import Docker

CANDIDATE = "def add(a, b):\n    return a + b\n"
CHECK = "def check(candidate):\n    assert candidate.add({0}, 1) == {0} + 1\n"
# The others have no proxy, so they run both in one interpreter, which is less work.
IN_ONE = CANDIDATE + CHECK + "import sys\ncheck(sys.modules[__name__])\nprint('passed')\n"
LIMITS = {"mem_limit": "512m", "pids_limit": 256, "security_opt": ["no-new-privileges"]}


def ours(kind: str, cells: int, workers: int) -> None:
    async def run() -> None:
        program = Program(files={"solution.py": File.of(CANDIDATE)}, module="solution.py")
        numbers = iter(range(cells))

        async def feed() -> None:
            for number in numbers:
                test = Script(source=File.of(CHECK.format(number)))
                outcome = await sandbox.run(Job(program=program, test=test))
                assert outcome.kind == "passed", outcome

        async with open_sandbox(kind, workers=workers) as sandbox:
            await asyncio.gather(*(feed() for _ in range(4 * workers)))

    asyncio.run(run())


def spread(cell: Callable[[int], str], cells: int, workers: int) -> None:
    with ThreadPoolExecutor(workers) as threads:
        outputs = {output.strip() for output in threads.map(cell, range(cells))}
    assert outputs == {"passed"}, outputs


def container_each(image: str, cells: int, workers: int) -> None:
    client = docker.from_env()

    def cell(number: int) -> str:
        container = client.containers.create(
            image,
            ["python3", "-c", IN_ONE.format(number)],
            network_mode="none",
            read_only=True,
            user="65534",
            cap_drop=["ALL"],
            tmpfs={"/tmp": ""},
            **LIMITS,
        )
        try:
            container.start()
            container.wait()
            return container.logs().decode()
        finally:
            container.remove(force=True)

    spread(cell, cells, workers)


def llm_sandbox_pool(image: str, cells: int, workers: int) -> None:
    from llm_sandbox import SandboxSession
    from llm_sandbox.pool import PoolConfig, create_pool_manager

    pool = create_pool_manager(
        backend="docker",
        config=PoolConfig(min_pool_size=workers, max_pool_size=workers),
        lang="python",
        image=image,
        keep_template=True,
        # Its set-up would upgrade pip over the network, which is no part of a cell's cost.
        skip_environment_setup=True,
        runtime_configs={
            "network_mode": "none",
            "command": [
                *("sh", "-c"),
                "mkdir -p /tmp/venv/bin /sandbox/.sandbox-venv/bin;"
                "for to in /tmp/venv /sandbox/.sandbox-venv;"
                "do ln -s /usr/local/bin/python3 $to/bin/python; done; exec sleep 9999",
            ],
            # Without this, closing the pool waits ten seconds for each container.
            "stop_signal": "SIGKILL",
            **LIMITS,
        },
    )

    def cell(number: int) -> str:
        with SandboxSession(lang="python", pool=pool) as session:
            result = session.run(IN_ONE.format(number))
            return result.stdout or result.stderr

    try:
        spread(cell, cells, workers)
    finally:
        pool.close()


def two_interpreters(cells: int, workers: int) -> None:
    def cell(_: int) -> str:
        for _side in range(2):
            subprocess.run([sys.executable, "-I", "-S", "-c", "pass"], check=True)
        return "passed"

    spread(cell, cells, workers)


def seconds(work: Callable[[], None]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=240)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    # The other contenders' containers do not end by themselves, so let them be cleaned up.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    size = options.cells, options.workers
    image = Docker(print).prepare(Environment())
    contenders = {
        "docker": lambda: ours("docker", *size),
        "local": lambda: ours("local", *size),
        "two bare interpreter starts": lambda: two_interpreters(*size),
        "a container for each cell": lambda: container_each(image, *size),
    }
    if importlib.util.find_spec("llm_sandbox"):
        contenders["llm-sandbox with its pool"] = lambda: llm_sandbox_pool(image, *size)
    else:
        print("llm-sandbox is not installed, so it is left out: pip install '.[bench]'")

    print(f"{size[0]} cells, {size[1]} workers, load average {os.getloadavg()[0]:.1f} at the start")
    # First, before any other contender can raise this process's peak memory.
    once = seconds(contenders["docker"])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    growth = seconds(lambda: ours("docker", 10 * size[0], size[1])) / once
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / before
    print(f"ten times the cells on docker: {growth:.1f}x the time, {memory:.2f}x the peak memory")
    # Rounds are interleaved, so that a change in the machine's load falls on all alike.
    rounds = [
        {name: seconds(work) for name, work in contenders.items()} for _ in range(options.rounds)
    ]
    times = {name: statistics.median(each[name] for each in rounds) for name in contenders}
    for name, taken in times.items():
        every = ", ".join(f"{each[name]:.1f}" for each in rounds)
        pace, ratio = 1000 * taken / size[0], taken / times["docker"]
        print(f"{name:28} {taken:6.2f} s {pace:6.1f} ms a cell {ratio:6.2f}x docker  ({every})")

    return int(
        times["a container for each cell"] < 3 * times["docker"]
        or times.get("llm-sandbox with its pool", float("inf")) < times["docker"]
        or growth > 11
    )


if __name__ == "__main__":
    sys.exit(main())

"""A default `decide`, as a whole process, against the least time that its work allows.

    python -m tests.bench.critical_path [--sandbox docker] [--runs 5]

The critical path is one latency for each round of calls that must wait for the round before, plus
the time that the sandbox alone needs to start and to run the same cells with every worker busy.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path
from unittest import mock

import tournament
from sandbox import open_sandbox
from tests.loopback import Loopback
from tests.tournament.decisions import run
from tests.tournament.scripted import QUESTION, ScriptedCouncil, drafted
from tournament.record.cells import JournalledRunner

LATENCY = 1
COUNCIL = "lab/gpt-a,lab/claude-b,lab/gemini-c"
# Electors, registrar, its validation, interface, checks, candidates, labels, examiners. The
# estimators work beside the cells of phase 2, and the scripted examiners leave nothing to rule on.
ROUNDS = 8


class FiveCriteria(ScriptedCouncil):
    criteria = (*map(drafted, ("exact", "signed", "small", "large")), drafted("readable", 2, False))


def cells_by_phase(folder, config, kind):
    phases, real = {"forge": [], "candidate": [], "cell": []}, JournalledRunner.run

    async def spy(bench, place, job, attempt=0):
        phases.get(place[0], phases["cell"]).append(job)
        return await real(bench, place, job, attempt)

    with mock.patch.object(JournalledRunner, "run", spy):
        options = {"config": config, "sandbox": kind, "cache": False, "out": folder / "spied"}
        tournament.decide(QUESTION, council=COUNCIL, **options)
    return phases


async def critical_path(phases, kind):
    started = time.perf_counter()
    async with open_sandbox(kind) as sandbox:
        await asyncio.gather(*map(sandbox.run, phases["forge"]))
        await asyncio.gather(*map(sandbox.run, phases["candidate"]))
        await asyncio.gather(asyncio.sleep(LATENCY), *map(sandbox.run, phases["cell"]))
    return ROUNDS * LATENCY + time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sandbox", default="docker")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with Loopback(FiveCriteria()) as server, tempfile.TemporaryDirectory() as name:
        folder, ratios = Path(name), []
        config = server.config(folder)
        phases = cells_by_phase(folder, config, arguments.sandbox)
        server.latency = LATENCY
        flags = ["--council", COUNCIL, "--config", config, "--sandbox", arguments.sandbox]
        for _ in range(arguments.runs):
            floor = asyncio.run(critical_path(phases, arguments.sandbox))
            started = time.perf_counter()
            done = run("decide", QUESTION, *flags, "--no-cache", "--json", cwd=folder)
            seconds, report = time.perf_counter() - started, json.loads(done.stdout)
            ratios.append(seconds / floor)
            print(
                f"{seconds:.2f} s against {floor:.2f} s: {report['mode']}, "
                f"{report['manifest']['calls']} calls, {report['work']['cells_run']} cells"
            )
    print(f"median {statistics.median(ratios):.3f}x the critical path")


if __name__ == "__main__":
    main()

"""A nine-member fan-out, timed as whole processes against one loopback server.

    python -m tests.bench.fanout [--conclave PATH_TO_ITS_COMMAND] [--runs 10] [--latency 1]

The programs take turns, so that a busy machine slows both alike.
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

MEMBERS = [f"m{n}" for n in range(1, 10)]
QUESTION = "Is a queue the right tool here?"


def commands(server: Loopback, folder: Path, conclave: str | None) -> dict[str, list[str]]:
    ours = [str(Path(sys.executable).with_name("tournament")), "ask", QUESTION]
    ours += ["--config", str(server.config(folder, key_env="LAB_KEY"))]
    found = {"tournament": [*ours, "--council", ",".join(f"lab/{m}" for m in MEMBERS)]}
    if conclave:
        endpoint = {"completions_url": f"{server.url}/chat/completions", "env_var": "LAB_KEY"}
        models = {member: f"lab/{member}" for member in MEMBERS}
        config = {"endpoints": {"lab": endpoint}, "models": models, "synthesizer": MEMBERS[0]}
        (folder / "conclave.yml").write_text(json.dumps(config))
        found["conclave"] = [conclave, "ask", QUESTION, "--council", ",".join(MEMBERS)]
    return {name: [*command, "--mode", "raw", "--json"] for name, command in found.items()}


def timed(command: list[str], server: Loopback, folder: Path) -> float:
    # A bare environment, so that neither program can find a real key or provider.
    env = {"HOME": str(folder), "LAB_KEY": "bench", "CONCLAVE_CONFIG": str(folder / "conclave.yml")}
    server.requests.clear()
    started = time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - started
    answered = [answer for answer in json.loads(done.stdout)["answers"] if not answer["error"]]
    if not len(answered) == len(server.requests) == len(MEMBERS):
        sys.exit(f"{command[0]} did not get one answer from each member:\n{done.stdout}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conclave", help="conclave-cli's command, in an environment of its own")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--latency", type=float, default=1)
    arguments = parser.parse_args()
    server = Loopback(lambda request: "It depends on the load.", arguments.latency)
    with server, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        programs = commands(server, folder, arguments.conclave)
        turns = [
            {program: timed(command, server, folder) for program, command in programs.items()}
            for _ in range(arguments.runs + 1)
        ]
    for program in programs:
        # The first turn compiles bytecode and fills the page cache.
        times = [turn[program] for turn in turns[1:]]
        print(
            f"{program:10}  median {statistics.median(times):.3f} s, "
            f"range {min(times):.3f} to {max(times):.3f} s, {len(times)} runs"
        )


if __name__ == "__main__":
    main()

"""The time of the examples, against an installation that confirms nothing, in turns.

    python -m tests.bench.confirmation PATH_TO_TOURNAMENT [--sandbox docker] [--runs 3]

An untimed run of each comes first, to build its environments. No cell comes from the cache.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
# The later examples use keys that release f7f1631 does not know.
BOTH_CAN_DECIDE = (
    *("async-cache", "c-or-python", "ci", "durable-queue", "json-libraries"),
    "streaming-variance",
)


def timed(program, example, sandbox):
    with tempfile.TemporaryDirectory() as out:
        command = [program, "decide", EXAMPLES / example, "--out", out, "--sandbox", sandbox]
        started = time.perf_counter()
        done = subprocess.run([*command, "--no-cache", "--json"], capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if not done.stdout.startswith("{") or "mode" not in (verdict := json.loads(done.stdout)):
        sys.exit(f"{program} gave no verdict on {example}:\n{done.stdout}{done.stderr}")
    return seconds, f"{verdict['mode']} {verdict['winner'] or ''}".strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other installation's `tournament`")
    parser.add_argument("--examples", nargs="+", default=BOTH_CAN_DECIDE)
    parser.add_argument("--sandbox", default="docker")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--warm", action="store_true", help="the environments are built already")
    arguments = parser.parse_args()
    programs = (Path(sys.executable).with_name("tournament"), arguments.other)
    medians = []
    for example in arguments.examples:
        turns = [
            [timed(program, example, arguments.sandbox) for program in programs]
            for _ in range(arguments.runs + (not arguments.warm))
        ][-arguments.runs :]
        ours, theirs = (statistics.median(s for s, _ in own) for own in zip(*turns, strict=True))
        medians.append((ours, theirs))
        (_, our_verdict), (_, their_verdict) = turns[-1]
        print(
            f"{example}: this one {ours:.1f} s ({our_verdict}), "
            f"the other {theirs:.1f} s ({their_verdict}): {ours / theirs:.2f}x",
            flush=True,
        )
    ours, theirs = map(sum, zip(*medians, strict=True))
    print(f"all: this one {ours:.1f} s, the other {theirs:.1f} s: {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()

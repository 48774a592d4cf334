"""A warm `compare` beside its tests run by hand as often, with and without the search.

    python -m tests.bench.warm_compare REPOSITORY CANDIDATE... --by-hand COMMAND

The first `compare` builds the environment and is not timed. The others reuse that, but no cell,
and run all the tests. By hand, the command runs in the repository as it is checked out, one run
after another. Any other option, such as `--workers=1`, goes to `compare`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import get_args

from forge.results import Way


def timed(command: str | list[str], folder: Path) -> float:
    began = time.perf_counter()
    done = subprocess.run(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        sys.exit(f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - began


def cells(record: Path) -> tuple[int, int]:
    """How many ran the tests, and how many searched."""
    entries = map(json.loads, (record / "journal.jsonl").read_text().splitlines())
    places = [cell["place"] for entry in entries for cell in entry.get("cells", ())]
    searching = sum("search" in place[:2] for place in places)
    return sum(place[0] in get_args(Way) and place[1] == "tests" for place in places), searching


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("repository", type=Path)
    parser.add_argument("candidates", nargs="+")
    parser.add_argument("--by-hand", required=True, metavar="COMMAND")
    options, others = parser.parse_known_args()
    program = str(Path(sys.executable).with_name("tournament"))
    compare = [program, "compare", *options.candidates, "--all-tests", "--no-cache", *others]
    timed(options.by_hand, options.repository)
    with tempfile.TemporaryDirectory() as scratch:
        timed([*compare, "--out", f"{scratch}/build"], options.repository)
        for name, flags in (("with", []), ("without", ["--search", "0"])):
            record = Path(scratch, name)
            ours = timed([*compare, *flags, "--out", str(record)], options.repository)
            runs, searching = cells(record)
            theirs = sum(timed(options.by_hand, options.repository) for _ in range(runs))
            print(
                f"{name} the search: {ours:.1f} s for {runs} runs of the tests and {searching} "
                f"cells of the search; by hand {theirs:.1f} s; ratio {ours / theirs:.2f}"
            )


if __name__ == "__main__":
    main()

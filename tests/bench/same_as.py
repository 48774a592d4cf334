"""`same_as` on 100,000 inputs and three candidates: `python -m tests.bench.same_as`.

The candidates are copies of `packaging.version`, two of them changed. The whole command is timed
beside a plain program that reads the same file, calls all three and counts what differs.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import packaging

SOLUTIONS = {
    "old": "return str(Version(text))",
    "same": 'return f"{Version(text)}"',
    "other": "return Version(text).public",
}
DECISION = """\
question = "Which parser?"
[[criteria]]
id = "compatible"
required = true
same_as = "old"
call = "parse"
inputs = "versions.jsonl"
"""
LOOP = """
import json, runpy, sys
sys.path.insert(0, "old")
def outcome(function, text):
    try:
        return function(text)
    except Exception as error:
        return type(error)
parsers = [runpy.run_path(f"{name}/solution.py")["parse"] for name in ("old", "same", "other")]
inputs = [json.loads(line) for line in open("versions.jsonl")]
print(sum(len({outcome(one, text) for one in parsers}) > 1 for text in inputs))
"""


def write(folder: Path, count: int) -> None:
    chance, decision = random.Random(0), DECISION
    endings = ["", "", "", "a1", "rc2", ".post3", ".dev4", "+local.5", "-x", "+g1f"]
    versions = (
        ".".join(str(chance.randrange(40)) for _ in range(chance.randint(1, 4)))
        + chance.choice(endings)
        for _ in range(count)
    )
    (folder / "versions.jsonl").write_text("\n".join(map(json.dumps, versions)))
    for name, body in SOLUTIONS.items():
        shutil.copytree(
            Path(packaging.__file__).parent,
            folder / name / "packaging",
            ignore=lambda _, names: set(names) - {"__init__.py", "version.py", "_structures.py"},
        )
        source = f"from packaging.version import Version\ndef parse(text):\n    {body}\n"
        (folder / name / "solution.py").write_text(source)
        decision += f'[[candidates]]\nid = "{name}"\npath = "{name}"\n'
    (folder / "decision.toml").write_text(decision)


def timed(folder: Path, *arguments: str) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    return time.perf_counter() - began, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=100_000)
    parser.add_argument("--sandbox", default="local")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write(folder, given.inputs)
        plain, differing = timed(folder, "-B", "-c", LOOP)
        flags = ("--json", "--no-cache", "--out", "record", "--sandbox", given.sandbox)
        ours, verdict = timed(folder, "-m", "tournament", "decide", ".", *flags)
        found = sum(one["count"] for one in json.loads(verdict)["differences"])
        assert found == int(differing), (found, differing)
        size = sum(one.stat().st_size for one in (folder / "record").rglob("*") if one.is_file())
    print(f"{given.inputs:,} inputs, of which {found:,} differ. The record has {size:,} bytes.")
    print(f"plain loop {plain:.2f} s, decide {ours:.2f} s: {ours / plain:.1f} times as long")


if __name__ == "__main__":
    main()

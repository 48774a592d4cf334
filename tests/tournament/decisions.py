"""Small decision folders, and the command as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import tomli_w

from tests.tournament.scripted import CHECK, EXACT, NAIVE, RATIONAL, ZERO

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
COMMAND = [sys.executable, "-m", "tournament"]

FILES = {
    "check.py": CHECK,
    "exact.py": EXACT,
    "naive.py": NAIVE,
    "rational.py": RATIONAL,
    "zero.py": ZERO,
}
EXACTNESS = {
    "id": "exact",
    "claim": "The total is exact.",
    "required": True,
    "check": "check.py",
    "must_pass": ["rational.py"],
    "must_fail": ["zero.py"],
}


def write_decision(folder, files=None, **keys):
    """By default `fsum` wins, since `loop` fails the one requirement."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in (FILES | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    candidates = [{"id": "fsum", "path": "exact.py"}, {"id": "loop", "path": "naive.py"}]
    decision = {"question": "Which total?", "criteria": [EXACTNESS], "candidates": candidates}
    (folder / "decision.toml").write_text(tomli_w.dumps(decision | keys), encoding="utf-8")
    return folder


def run(*arguments, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def journal(record, kind):
    entries = map(json.loads, (record / "journal.jsonl").read_text().splitlines())
    return [entry for entry in entries if entry["kind"] == kind]

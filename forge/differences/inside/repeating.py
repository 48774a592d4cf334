"""Runs the same inputs many times in one cell, each time in a process that loads the code anew."""

from __future__ import annotations

import json
import os
import time
from collections import Counter
from contextlib import suppress

from .driver import encoded, observe


def main(folder: str, report: str, turn: int) -> None:
    """Each hash seed has a turn, with its share of the runs and of the time."""
    with open(f"{folder}/plan.json") as file:
        plan = json.load(file)
    with suppress(FileExistsError):
        open(f"{report}.began", "x").close()
    began, seconds, turns = os.path.getmtime(f"{report}.began"), plan["seconds"], plan["turns"]
    lines: Counter[str] = Counter()
    for run in range(len(range(turn, plan["most"], turns))):
        share = seconds * (turn + 1) / turns if run else seconds
        if (turn or run) and time.time() - began > share:
            break
        for number, tags in enumerate(plan["tags"]):
            order, ledger, _ = observe(f"{folder}/{number}")
            lines[f"{','.join(tags)}:{encoded(order, ledger).decode()}"] += 1
            ledger.close()
    with open(report, "a") as sink:
        sink.writelines(f"{times}:{line}\n" for line, times in lines.items())

"""The runs that repeat an observing check, and whether they show an unsteady candidate. Pure."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from forge import confirmation
from forge.confirmation import OF_A_DISPUTE, beyond_chance
from forge.differences.looks import Sighting, read_sighting
from forge.differences.observing import SETTINGS, Observing
from forge.results import Repeats, Scored
from gate import Cell
from sandbox.jobs import Outcome

_MOST_CALLS = 50_000
_MOST_CALLS_IN_A_DISPUTE = 2_000_000
_MOST_CELLS = 2


class Repeated(NamedTuple):
    runs: list[tuple[Sighting, int]]
    """Each with the position at which a ruling's input ran."""
    cells: int


def tag_of(observing: Observing) -> str:
    """Rulings share a cell, so its report says whose inputs each line is about."""
    # Stored reports hold tags that were made without `unpack`.
    what = observing.model_dump_json(include=SETTINGS - {"unpack"} | {"packed"})
    return hashlib.sha256(what.encode()).hexdigest()[:12]


def repeated(observing: Observing, cells: Iterable[Outcome]) -> Repeated:
    runs, count = [], 0
    for cell in cells:
        tag = tag_of(observing)
        lines = (line.split(":") for line in cell.report.split())
        own = [
            (found, parts[1].split(",").index(tag))
            for parts in lines
            if len(parts) == 3 and tag in parts[1].split(",")
            if len(parts[0]) < 4 and parts[0].isdecimal() and (found := read_sighting(parts[2]))
            for _ in range(int(parts[0]))
        ]
        runs += own
        count += bool(own)
    return Repeated(runs, count)


def of_a_pass(inputs: int = 1) -> Repeats:
    usual = confirmation.OF_A_PASS
    return usual._replace(most=min(usual.most, _MOST_CALLS // inputs))


def ask_again(column: Scored, name: str, done: Repeated, inputs: int = 1) -> None:
    """For a doubt: first as often as a pass, and then as often as a dispute."""
    if done.cells < _MOST_CELLS:
        most = min(OF_A_DISPUTE.most, max(OF_A_DISPUTE.least, _MOST_CALLS_IN_A_DISPUTE // inputs))
        usual = of_a_pass(inputs)
        longer = done.cells or not usual.most
        column.repeats[name] = OF_A_DISPUTE._replace(most=most) if longer else usual


def unsteady_cell(story: str, odd: int, total: int, witness: str | None, clean: int) -> Cell:
    """It went wrong in `odd` of `total` runs, and `witness` was steady in `clean`."""
    lines = story.splitlines()
    head = f"It is unsteady: {lines[0]} in {odd} of {total} runs"
    head += f", while {witness} was steady in {clean}." if witness and clean else "."
    if odd and beyond_chance(odd, total, clean):
        return Cell(status="EXECUTED", score=0, evidence="\n".join([head, *lines[1:]]))
    head += " That could be the input's own unsteadiness."
    return Cell(status="ERROR", evidence="\n".join([head, *lines[1:]]))

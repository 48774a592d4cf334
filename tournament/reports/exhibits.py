"""The code that a report shows: checks, their controls, and candidates."""

from dataclasses import dataclass

from forge.criteria import Criterion, digest
from forge.scoring import explain
from sandbox.jobs import Command, File, Program, Script
from tournament.reports.dossier import Dossier

# A candidate can be a whole repository, which nobody means to paste into a report.
MOST_FILES = 6
MOST_CHARACTERS = 20_000


@dataclass(frozen=True)
class Listing:
    files: dict[str, str]
    omitted: int
    """How many more files the record holds."""


@dataclass(frozen=True)
class Control:
    name: str
    must_pass: bool
    listing: Listing
    outcome: str | None
    """What the check said of it, if this record ran it."""


def listing(source: Program | Script | Command) -> Listing:
    if isinstance(source, Script):
        return Listing({"check.py": _text(source.source)}, 0)
    if isinstance(source, Command):
        lead, main = {"$": source.command}, None
    else:
        lead, main = {"$ setup": source.setup} if source.setup else {}, source.module
    few = len(source.files) <= MOST_FILES
    shown = {path: _text(file) for path, file in source.files.items() if few or path == main}
    return Listing(lead | shown, len(source.files) - len(shown))


def controls(dossier: Dossier, criterion: Criterion) -> list[Control]:
    check, found = criterion.check, list[Control]()
    if not check:
        return found
    for side, programs in (("must_pass", check.must_pass), ("must_fail", check.must_fail)):
        for number, program in enumerate(programs, 1):
            # A forged check is tried anew after each repair, and the last trial admitted it.
            trials = [
                runs[0]
                for place, runs in dossier.results.items()
                if place[0] in ("admit", "forge")
                and place[1] == criterion.id
                and place[-3:] == ("0", side, str(number))
            ]
            outcome = None
            if trials:
                outcome = "passed" if trials[-1].kind == "passed" else explain(trials[-1])
            name = dossier.control_names.get(digest(program), f"control {number}")
            found.append(Control(name, side == "must_pass", listing(program), outcome))
    return found


def _text(file: File) -> str:
    if b"\0" in file.data:
        return f"({len(file.data):,} bytes that are not text)"
    text = file.text.rstrip()
    if len(text) > MOST_CHARACTERS:
        return f"{text[:MOST_CHARACTERS]}\n(cut here: the record holds the rest)"
    return text

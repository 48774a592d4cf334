"""The code that a report shows: checks, their controls, and candidates."""

from dataclasses import dataclass

from forge import admission
from forge.criteria import Criterion, digest
from forge.results import explain
from sandbox.jobs import Command, File, Program, Script
from tournament.domain.decision import Candidate
from tournament.reports.data import ReportData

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


def diff(candidate: Candidate, most: int = MOST_CHARACTERS) -> str:
    """Its changes to the base, from the record alone. Empty if it is no variant of one."""
    text = candidate.diff.replace("\r\n", "\n").rstrip("\n")
    if len(text) <= most:
        return text
    kept = text[:most].rpartition("\n")[0]
    return f"{kept}\n(cut here: the record holds the rest)"


def controls(data: ReportData, criterion: Criterion) -> list[Control]:
    runs = data.control_outcomes[criterion.id]
    return [
        Control(
            data.control_names.get(digest(program), f"control {number}"),
            side == "must_pass",
            listing(program),
            None if run is None else "passed" if run.kind == "passed" else explain(run),
        )
        for (side, number, program), run in zip(
            admission.controls(criterion.check), runs, strict=True
        )
    ]


def _text(file: File) -> str:
    if b"\0" in file.data:
        return f"({len(file.data):,} bytes that are not text)"
    text = file.text.rstrip()
    if len(text) > MOST_CHARACTERS:
        return f"{text[:MOST_CHARACTERS]}\n(cut here: the record holds the rest)"
    return text

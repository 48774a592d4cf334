"""A verdict for a person: the answer first, then the evidence, then what to do."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import shorten

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.table import Table
from rich.text import Text

from gate import Ruling
from tournament.common.names import candidate_folder, patch_file
from tournament.common.safe_text import plain
from tournament.domain.decision import EXISTING
from tournament.domain.differences import with_command
from tournament.domain.display import figures, problems
from tournament.domain.verdict import Replay, Verdict
from tournament.terminal.differences import differences
from tournament.terminal.rounds import rounds
from tournament.terminal.scoreboard import scoreboard

_COLOURS = {"SINGLE": "green", "PARETO": "yellow", "ABSTAIN": "red"}
_EVIDENCE_LINES = 7
_WIDEST = 120


def print_ruling(ruling: Ruling) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else 100
    with console.capture() as captured:
        for part in _parts(ruling, console.width):
            console.print(part, crop=False)
    lines = [line.rstrip() for line in captured.get().split("\n")]
    if isinstance(ruling, Verdict) and ruling.record:
        # Never wrapped, so that it can be copied.
        lines[-1] = f"Record: {plain(str(ruling.record))}\n"
        lines[-1:-1] = map(plain, _way_out(ruling, ruling.record))
    if isinstance(ruling, Replay):
        lines.append(plain("\n".join(_replay_lines(ruling))) + "\n")
    print("\n".join(lines), end="")


def _way_out(verdict: Verdict, record: Path) -> Iterator[str]:
    name = verdict.preferred or verdict.winner
    if verdict.references and verdict.shortlist:
        # The record holds only each candidate's changes to the base.
        name = name or (None if verdict.shortlist[1:] else verdict.shortlist[0])
        words = [] if name and name == verdict.winner else [name or "ID"]
        command = shlex.join(["tournament", "apply", str(record), *words])
        if name and (diff := record / patch_file(name)).is_file():
            yield f"Its diff: {diff}"
        yield f"To put {'it' if name else 'one'} in your working tree: {command}"
    elif name:
        whose = "The winner's" if name == verdict.winner else f"{name}'s"
        yield f"{whose} code: {record / candidate_folder(name)}"
        existing = any(one.id == EXISTING and one.origin == "council" for one in verdict.candidates)
        if existing and name != EXISTING:
            words = ["tournament", "apply", str(record), *[name] * (name != verdict.winner)]
            yield f"To put it in place of yours: {shlex.join(words)} --in-place"


def _replay_lines(replay: Replay) -> Iterator[str]:
    yield "The record is intact, and this verdict follows from its results."
    if replay.rerun:
        yield "The rerun drifted:" if replay.drift else "The rerun shows no drift."
        yield from (f"- {line}" for line in replay.drift)


def _parts(ruling: Ruling, width: int) -> Iterator[RenderableType]:
    verdict = ruling if isinstance(ruling, Verdict) else None
    names = ruling.winner or ", ".join(ruling.shortlist)
    plural = "s" * (len(ruling.twins) > 1)
    twins = f" (or its twin{plural}: {', '.join(ruling.twins)})" if ruling.twins else ""
    yield Text()
    yield Text.assemble(
        (f" {ruling.mode} ", f"bold reverse {_COLOURS[ruling.mode]}"),
        (f" {plain(names)}", "bold"),
        plain(twins),
    )
    yield Text(plain(ruling.summary))
    preferred = verdict.preferred if verdict else None
    if verdict and preferred:
        yield Text(plain(verdict.preference), "bold")
    yield Text()
    if verdict:
        yield from differences(verdict, width)
    yield from scoreboard(ruling, width)
    if verdict:
        yield from rounds(verdict)
        yield from _section("What they are", _summaries(verdict, width))
    yield from _failures(ruling)
    if verdict:
        yield from _section("Confirmed", verdict.confirmation)
    yield from _section("Assumed", ruling.assumptions)
    if verdict:
        yield from _section("Notes", _notes(verdict))
    yield from _next(ruling.next_steps or [f"Take {preferred or ruling.winner}."])
    yield Text()
    yield Text(plain("\n".join(_figures(ruling))), "dim")


def _next(steps: Iterable[str]) -> Iterator[RenderableType]:
    yield Text("\nNext", "bold")
    for words, command in map(with_command, steps):
        yield _bullets([words])
        if command:
            # Never wrapped, so that it can be copied.
            yield Segments([Segment(f"    {plain(command)}\n")])


def _section(title: str, lines: Iterable[str]) -> Iterator[RenderableType]:
    if (table := _bullets(lines)).row_count:
        yield Text(f"\n{title}", "bold")
        yield table


def _bullets(lines: Iterable[str]) -> Table:
    table = Table.grid(padding=(0, 1))
    table.add_column()
    table.add_column(overflow="fold")
    for line in lines:
        table.add_row("-", Text(plain(line)))
    return table


def _summaries(verdict: Verdict, width: int) -> Iterator[str]:
    """The whole summary of the one to take, and a line of each other's on the shortlist."""
    summaries = {one.id: one.summary for one in verdict.candidates}
    for name in filter(summaries.get, verdict.shortlist):
        line = f"{name}: {summaries[name]}"
        yield (
            line
            if name == (verdict.preferred or verdict.winner)
            else shorten(line, max(width - 2, 20), placeholder="...")
        )


def _failures(ruling: Ruling) -> Iterator[RenderableType]:
    failed: list[tuple[str, str]] = []
    unknown: list[tuple[str, str]] = []
    for name, criterion, cell in problems(ruling):
        if cell.evidence:
            entry = f"{name} on {criterion}", _shortened(cell.evidence)
            (unknown if cell.kind == "unknown" else failed).append(entry)
    for one in ruling.candidates if isinstance(ruling, Verdict) else ():
        failed += [(f"{one.id} is invalid", _shortened(one.invalid))] if one.invalid else []
    yield from _entries("What failed", "red", failed)
    yield from _entries("What is undecided", "magenta", unknown)


def _shortened(evidence: str) -> str:
    lines = evidence.split("\n")
    if len(lines) > _EVIDENCE_LINES:
        lines[_EVIDENCE_LINES - 1 : -1] = ["..."]
    return "\n".join(lines)


def _entries(
    heading: str, colour: str, entries: Iterable[tuple[str, str]]
) -> Iterator[RenderableType]:
    def clipped(text: str) -> str:
        lines = plain(text).split("\n")
        return "\n".join(line if len(line) < 400 else f"{line[:400]}..." for line in lines)

    for number, (title, body) in enumerate(entries):
        if not number:
            yield Text(f"\n{heading}", "bold")
        yield Text(f"- {clipped(title)}", colour)
        yield Padding(Text(clipped(body), overflow="fold"), (0, 0, 0, 4))


def _notes(verdict: Verdict) -> Iterator[str]:
    yield from verdict.notes
    for one in verdict.criteria:
        if one.kind == "estimate-only" and verdict.manifest.calls:
            yield f"{one.id} was only estimated. {verdict.checks[one.id].reason}"
    if mutated := {name: check for name, check in verdict.checks.items() if check.mutants}:
        shares = (f"{name} {check.killed}/{check.mutants}" for name, check in mutated.items())
        yield f"Bugs planted to test each check, and caught: {', '.join(shares)}."
    if verdict.excluded:
        votes = (f"{motion.id} ({len(motion.supporters)})" for motion in verdict.excluded)
        yield f"Criteria left out because too few electors drafted them: {', '.join(votes)}."
    if verdict.context:
        kept = [path for path, fate in verdict.context.items() if not fate.startswith("sent")]
        left_out = shorten(f" Left out: {', '.join(kept)}.", 200, placeholder="...") if kept else ""
        yield f"Context: {len(verdict.context) - len(kept)} files sent. {left_out}"
    yield from verdict.losses


def _figures(ruling: Ruling) -> Iterator[str]:
    yield from figures(ruling)
    if isinstance(ruling, Verdict):
        if ruling.manifest.calls:
            yield f"{ruling.manifest.summary()}."
        work = ruling.work
        reused = f", {work.cells_reused:,} reused" if work.cells_reused else ""
        cells = f" {work.cells_run:,} cells run{reused} ({work.sandbox})." if work.sandbox else ""
        yield f"Constitution {ruling.constitution_sha256[:12]}.{cells}"

"""A verdict as test results: a suite for each candidate, a case for each criterion."""

from dataclasses import dataclass
from typing import Literal

from tournament.domain.differences import difference_title, other_tests, ruling_words
from tournament.domain.display import ShownCell, is_rivals_tests
from tournament.reports.data import CandidateRow, ReportData


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Literal["failure", "error", "skipped"] | None
    text: str


@dataclass(frozen=True)
class Suite:
    name: str
    properties: dict[str, str]
    cases: list[Case]


def suites(data: ReportData, only: str | None) -> list[Suite]:
    verdict = data.verdict
    properties = {
        "mode": verdict.mode,
        "winner": verdict.winner or "",
        "shortlist": ", ".join(verdict.shortlist),
        "constitution_sha256": verdict.constitution_sha256,
    }
    lines = [f"{verdict.mode}: {verdict.summary}", *filter(None, [verdict.preference])]
    for one in verdict.differences:
        lines.append(f"They differ on {difference_title(one)} ({one.id})")
        lines += [f"  {', '.join(group.candidates)}: {group.outcome}" for group in one.groups]
        lines += [f"  {other_tests(one)}"] if one.tests[1:] else []
        lines.append(f"  {ruling_words(one)}")
        lines += [f'  "{one.ruling.quotation}"'] if one.ruling and one.ruling.quotation else []
    lines += [f"Confirmed: {line}" for line in verdict.confirmation]
    text = "\n".join([*lines, *verdict.next_steps])
    ruling = Case("verdict", "failure" if verdict.mode == "ABSTAIN" else None, text)
    return [
        Suite("tournament", properties, [ruling]),
        *(
            Suite(one.id, {"standing": one.standing}, _cases(data, one))
            for one in data.candidates
            if only in (None, one.id)
        ),
    ]


def _cases(data: ReportData, row: CandidateRow) -> list[Case]:
    if row.candidate.invalid is not None:
        return [Case("loads", "error", row.candidate.invalid)]
    verdict = data.verdict
    attempted = [name for name in verdict.scores[row.id] if not is_rivals_tests(verdict, name)]
    return [_case(name, cell, name in attempted) for name, cell in row.cells.items()]


def _case(criterion: str, cell: ShownCell, attempted: bool) -> Case:
    """What was not executed never shows as a pass or as a failure."""
    if cell.executed:
        return Case(criterion, "failure" if cell.kind == "fail" else None, cell.evidence)
    if cell.kind == "unknown":
        return Case(criterion, "error" if attempted else "skipped", cell.evidence)
    return Case(criterion, "skipped", f"{cell.provenance}: {cell.text}\n{cell.evidence}")

"""A verdict as test results: a suite for each candidate, a case for each criterion."""

from dataclasses import dataclass
from typing import Literal

from tournament.reports.dossier import Dossier, Entrant
from tournament.reports.marks import Mark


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


def suites(dossier: Dossier, only: str | None) -> list[Suite]:
    verdict = dossier.verdict
    properties = {
        "mode": verdict.mode,
        "winner": verdict.winner or "",
        "shortlist": ", ".join(verdict.shortlist),
        "constitution_sha256": verdict.constitution_sha256,
    }
    text = "\n".join([f"{verdict.mode}: {verdict.summary}", *verdict.next_steps])
    ruling = Case("verdict", "failure" if verdict.mode == "ABSTAIN" else None, text)
    return [
        Suite("tournament", properties, [ruling]),
        *(
            Suite(one.id, {"standing": one.standing}, _cases(dossier, one))
            for one in dossier.field
            if only in (None, one.id)
        ),
    ]


def _cases(dossier: Dossier, entrant: Entrant) -> list[Case]:
    if entrant.candidate.invalid is not None:
        return [Case("loads", "error", entrant.candidate.invalid)]
    attempted = dossier.verdict.scores[entrant.id]
    return [_case(name, mark, name in attempted) for name, mark in entrant.marks.items()]


def _case(criterion: str, mark: Mark, attempted: bool) -> Case:
    """What was not executed never shows as a pass or as a failure."""
    if mark.executed:
        return Case(criterion, "failure" if mark.kind == "fail" else None, mark.evidence)
    if mark.kind == "unknown":
        return Case(criterion, "error" if attempted else "skipped", mark.evidence)
    return Case(criterion, "skipped", f"{mark.provenance}: {mark.text}\n{mark.evidence}")

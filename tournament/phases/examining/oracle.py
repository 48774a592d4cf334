"""The user's existing code is an oracle only for what the question does not ask to change.

Referees cannot always tell: they see neither the checks nor why that code is out.
"""

from collections.abc import Sequence
from dataclasses import replace

from forge.observing.criteria import outcome_criterion
from forge.seams import CellRunner
from sandbox.jobs import Program
from tournament.domain.decision import Candidate
from tournament.evidence.round import lineup_of, run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.examining.findings import Finding, left_open
from tournament.phases.examining.subject import Subject

_MOST_CONTROLS = 2


async def without_old_faults(
    runner: CellRunner, subject: Subject, findings: Sequence[Finding]
) -> list[Finding]:
    """Tries each demand to keep old behaviour on programs that meet what the old code fails.

    If they all break it, it may be the very fault, and is left open. If one keeps it, it stands.
    If nothing shows either, it stands only where some candidate meets it.
    """
    evidence, old = subject.evidence, subject.base
    if not old or old == evidence.field.reference or old not in evidence.eliminated:
        return list(findings)
    controls = _known_good(evidence, old)
    sources = {one.id: one for one in evidence.lineup.criteria}
    demands = {
        one.id: outcome_criterion(
            f"kept-{one.id}",
            sources[one.criterion],
            one,
            one.ruling.right,
            seen=evidence.columns[one.criterion].observing,
        )
        for one in (finding.difference for finding in findings if finding.kept)
        if one.ruling and one.kind != "test"
    }
    if not demands:
        return list(findings)
    field = [Candidate(id=a, program=one) for own in controls.values() for a, one in own.items()]
    tried = await run_round(runner, lineup_of(evidence.lineup.machine, field, [*demands.values()]))

    def judged(finding: Finding) -> Finding:
        if finding.difference.id not in demands:
            return finding
        cells = tried.columns[demands[finding.difference.id][0].id].cells
        scores = {a: cell.score for a, cell in cells.items()}
        for name, own in controls.items():
            if all(scores.get(a) == 0 for a in own):
                why = (
                    f"But the existing code fails {name}, and the known-good programs of that "
                    "check do not keep this either."
                )
                return Finding(left_open(finding.difference, why, asked=False))
        return finding if 1 in scores.values() else replace(finding, lesser=True)

    return list(map(judged, findings))


def _known_good(evidence: Evidence, old: str) -> dict[str, dict[str, Program]]:
    """For each requirement that the existing code fails, its check's `must_pass`, by name."""
    return {
        one.id: {
            f"known good {number} of {one.id}": program
            for number, program in enumerate(one.check.must_pass[:_MOST_CONTROLS], 1)
        }
        for one in evidence.lineup.criteria
        if one.required and one.check and one.check.must_pass
        if (cell := evidence.columns[one.id].cells.get(old)) and cell.score == 0
    }

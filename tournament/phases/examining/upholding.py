"""Which of the referees' findings put a candidate out. Pure.

What the task states, and what worked in ordinary use, is demanded of everyone. A lesser fault, one
that the task only implies or that takes a rare input, counts only if a rival does better.
Otherwise a fault that the task never meant would put out every right candidate.
"""

from collections.abc import Collection, Sequence

from forge.differences.types import Difference
from tournament.domain.differences import mark, ruled_wrong
from tournament.phases.examining.findings import Finding, left_open


def upheld(findings: Sequence[Finding], contenders: Collection[str]) -> list[Difference]:
    """The rulings. A lesser demand that the nearest candidates miss is left to a person."""
    firm = (one.difference for one in findings if not one.lesser)
    nearest = _nearest({*contenders}.difference(*map(ruled_wrong, firm)), findings)
    return [
        _waived(one) if one.lesser and nearest & ruled_wrong(one.difference) else one.difference
        for one in findings
    ]


def _nearest(left: set[str], findings: Sequence[Finding]) -> set[str]:
    """To change nothing breaks nothing, so those who do some of the task come first."""
    doing = {
        name
        for one in (finding.difference for finding in findings)
        if one.ruling and one.ruling.asked
        for group in one.groups
        if mark(one, group) == "right"
        for name in group.candidates
    }
    left = _least_faulty(left & doing or left, [one for one in findings if not one.rare])
    return _least_faulty(left, findings)


def _least_faulty(names: set[str], findings: Sequence[Finding]) -> set[str]:
    """Faults are not counted, since several programs may show the same one."""
    wrong = [ruled_wrong(one.difference) for one in findings]
    faults = {name: {n for n, those in enumerate(wrong) if name in those} for name in names}
    return {name for name in names if not any(other < faults[name] for other in faults.values())}


def _waived(finding: Finding) -> Difference:
    one = finding.difference
    lesser = "The input is a rare one" if finding.rare else "The task does not say so in words"
    why = f"{lesser}, and no candidate is free of such faults."
    faulted = [group.outcome for group in one.groups if mark(one, group) == "wrong"]
    return left_open(one, why, asked=finding.rare or not finding.kept, faulted=faulted)

"""From the referees' votes on a broken test of the base to a ruling. Pure.

The burden is reversed here: a failure counts unless 2/3 accept it, each with a quotation.
"""

from collections.abc import Sequence

from forge.differences.types import DifferenceRuling
from forge.suites.breakage import PASSES
from tournament.evidence.differences import breakers
from tournament.phases.examining import findings
from tournament.phases.examining.cases import Case
from tournament.phases.examining.findings import REFEREES, Finding, Opinion
from tournament.phases.examining.subject import Subject
from tournament.votes.counting.tally import carries

_UNSETTLED = (
    "No failure was accepted by 2/3 of the referees with a quotation, so each still counts."
)


def count(case: Case, opinions: Sequence[Opinion]) -> Finding:
    """The finding on any case."""
    if not case.difference.breakage:
        return findings.count(case, opinions)
    backers = {
        x: [one for one in opinions if x in one.right and one.quotation] for x in case.outcomes
    }
    against = {x: [one for one in opinions if x in one.wrong] for x in case.outcomes}
    failures = [x for x in case.outcomes if x != PASSES]
    excused = [x for x in failures if carries(len(backers[x]), REFEREES)]
    wrong = [x for x in failures if carries(len(against[x]), REFEREES)]
    ruling = DifferenceRuling(by="referees", finding="open", reason=_UNSETTLED)
    if excused or wrong:
        behind = min([backers[x] for x in excused] or [against[x] for x in wrong], key=len)
        # Nobody is put out for passing a test, but it is no longer taken for right.
        doubted = [PASSES] if carries(len(against[PASSES]), REFEREES) else []
        undecided = [*doubted, *(x for x in failures if x not in (*excused, *wrong))]
        split = bool(wrong or undecided)
        ruling = DifferenceRuling(
            by="referees",
            finding="required" if split else "either",
            right=[x for x in case.outcomes if split and x not in wrong],
            undecided=undecided,
            reason=behind[0].reason,
            quotation=behind[0].quotation,
            votes=f"{len(behind)} of {REFEREES}",
        )
    return Finding(case.difference.model_copy(update={"ruling": ruling}))


def standing(subject: Subject, found: Sequence[Finding]) -> list[str]:
    """The contenders, but for those whom a broken test keeps out whatever else is ruled."""
    ruled = {one.difference.id: one.difference for one in found}
    out = {a for one in subject.evidence.observed for a in breakers(ruled.get(one.id, one))}
    return [name for name in subject.contenders if name not in out & subject.evidence.eliminated]

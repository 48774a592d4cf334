"""From the referees' votes on the cases to rulings. Pure."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from forge.differences.types import Difference, DifferenceRuling
from tournament.domain.differences import allowed
from tournament.phases.examining.cases import Case
from tournament.votes.counting.tally import carries

REFEREES = 3
Scope = Literal["stated", "implied", "untouched", "unfair"]
_SHORTEST_QUOTATION = 6
_PASSES = "passes"


@dataclass(frozen=True)
class Opinion:
    """One referee's, on one case."""

    scope: Scope
    right: frozenset[str]
    wrong: frozenset[str]
    reason: str
    quotation: str
    """Empty unless it was found in the task or the docs."""
    rare: bool = False
    """The fault takes an input that few users have, and would not hold up a merge."""
    also: int | None = None
    """The place of a further input to which this opinion does not carry over."""

    def keeps(self, case: Case) -> bool:
        """Whether it rests on what the base did."""
        return case.before in self.right

    def is_firm(self, case: Case) -> bool:
        """Whether the demand holds even if no candidate meets it."""
        return not self.is_rare(case) and (self.scope != "implied" or self.keeps(case))

    def is_rare(self, case: Case) -> bool:
        """What the task states, or a test pins, is wanted however rare."""
        return self.rare and self.scope != "stated" and case.difference.kind != "test"


@dataclass(frozen=True)
class Finding:
    difference: Difference
    """With its ruling."""
    lesser: bool = False
    """It rests on a reading of the task that goes beyond its words, or it is rare."""
    kept: bool = False
    """It demands the base's behaviour, and no words of the task do."""
    rare: bool = False
    """The task does not state it, and few users would meet the fault."""


def is_quoted(quotation: str, sources: Sequence[str]) -> bool:
    """Case, spacing and quotation marks may differ, and an ellipsis may stand for a gap."""

    def plain(text: str) -> str:
        return re.sub(r"[\s`*\"'\u2018-\u201f\u200b]", "", unicodedata.normalize("NFKC", text))

    pieces = [one for one in re.split(r"\[?\.\.\.\]?", plain(quotation).casefold()) if one]
    for source in (plain(one).casefold() for one in sources):
        long_enough = max(map(len, pieces), default=0) >= min(_SHORTEST_QUOTATION, len(source))
        at = 0
        for piece in pieces:
            if (at := source.find(piece.rstrip("."), at)) < 0:
                break
        if pieces and long_enough and at >= 0:
            return True
    return False


def is_grounded(opinion: Opinion, case: Case) -> bool:
    """To call an outcome wrong takes a quotation, or the base's own behaviour."""
    if opinion.scope == "untouched" and case.before in opinion.wrong:
        return False
    return not opinion.wrong or bool(opinion.quotation) or opinion.keeps(case)


def count(case: Case, opinions: Sequence[Opinion]) -> Finding:
    """Each outcome is right or wrong by 2/3 of all the seats, whoever is missing."""

    def carried(those: Collection[object]) -> bool:
        return carries(len(those), REFEREES)

    def finding(behind: Sequence[Opinion], lesser: bool = False, **fields: object) -> Finding:
        first = max(behind, key=lambda one: bool(one.quotation), default=None)
        words = {"reason": first.reason, "quotation": first.quotation} if first else {}
        ruling = DifferenceRuling.model_validate(
            {"by": "referees", "votes": f"{len(behind)} of {REFEREES}", **words, **fields}
        )
        return Finding(case.difference.model_copy(update={"ruling": ruling}), lesser)

    if carried(unfair := [one for one in opinions if one.scope == "unfair"]):
        return finding(unfair, finding="either", reason=f"It shows nothing. {unfair[0].reason}")
    right = [x for x in case.outcomes if carried([one for one in opinions if x in one.right])]
    against = {x: [one for one in opinions if x in one.wrong] for x in case.outcomes}
    wrong = [x for x in case.outcomes if carried(against[x])]
    if case.difference.kind == "test" and _PASSES in wrong:
        # There are many ways to fail a test, so that shows neither the task done nor a rival wrong.
        wrong.remove(_PASSES)
        if right and not wrong:
            others = [x for x in case.outcomes if x not in right]
            allowed = [*right, *others]
            return finding(against[_PASSES], finding="required", right=allowed, undecided=others)
    undecided = [x for x in case.outcomes if x not in (*right, *wrong)]
    if not wrong and not undecided:
        return finding([one for one in opinions if not one.wrong] or opinions, finding="either")
    stated = carried([one for one in opinions if one.scope == "stated"])
    if not wrong:
        unsure = [one for one in opinions if {*undecided} - one.right - one.wrong]
        asked = stated and case.before not in right and case.difference.kind == "program"
        if carried(unsure):
            return finding(unsure, finding="open", asked=asked, allowed=right)
        reason = "No ruling had the validated votes of 2/3 of the referees."
        return finding((), finding="open", asked=asked, allowed=right, reason=reason, votes="")
    behind = min((against[x] for x in wrong), key=len)
    firm = [[one for one in against[x] if one.is_firm(case)] for x in wrong]
    worded = [[one for one in against[x] if one.scope == "stated" and one.quotation] for x in wrong]
    found = finding(
        behind,
        lesser=not all(map(carried, firm)),
        finding="required" if right or undecided else "none",
        right=[*right, *undecided],
        undecided=undecided,
        asked=case.before in wrong,
    )
    return replace(
        found,
        kept=case.before in right and not all(map(carried, worded)),
        rare=found.lesser and not carried([one for one in behind if not one.is_rare(case)]),
    )


def left_open(
    difference: Difference, why: str, *, asked: bool, faulted: Sequence[str] = ()
) -> Difference:
    assert difference.ruling is not None
    update = {
        "finding": "open",
        "right": [],
        "undecided": [],
        "asked": asked,
        "faulted": list(faulted),
        "allowed": allowed(difference),
        "reason": f"{difference.ruling.reason} {why}",
    }
    return difference.model_copy(update={"ruling": difference.ruling.model_copy(update=update)})

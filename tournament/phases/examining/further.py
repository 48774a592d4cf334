"""A ruling that lets one call pass must not close the valid calls that were grouped with it."""

from collections import Counter
from collections.abc import Mapping, Sequence

from forge.criteria import Criterion
from forge.differences.types import Difference
from forge.observing.criteria import narrowed
from tournament.common.names import fresh
from tournament.domain.differences import allowed
from tournament.evidence.scorecard import Evidence
from tournament.phases.examining.cases import Case
from tournament.phases.examining.findings import Opinion


def further_criteria(
    evidence: Evidence,
    cases: Sequence[Case],
    cast: Mapping[int, Mapping[int, Opinion]],
    ruled: Sequence[Difference],
) -> list[Criterion]:
    """They observe, of each case in which several outcomes passed, the call most asked for.

    One referee's word is enough, since to look puts nobody out.
    """
    passed = {
        one.id
        for one in ruled
        if one.ruling and (one.ruling.finding == "either" or allowed(one)[1:])
    }
    wanted: dict[str, list[int]] = {}
    for number, case in enumerate(cases):
        asked = Counter(one.also for one in cast[number].values() if one.also is not None)
        if asked and case.difference.id in passed:
            wanted.setdefault(case.difference.criterion, []).append(asked.most_common(1)[0][0])
    sources = {one.id: one for one in evidence.lineup.criteria}
    return [
        narrowed(fresh(f"{name}-further", sources), sources[name], indexes)
        for name, indexes in wanted.items()
    ]

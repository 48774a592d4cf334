"""From rulings on differences to the amendment that holds every candidate to them. Pure."""

from collections.abc import Iterator, Sequence

from forge.criteria import Criterion
from forge.differences.types import Difference
from forge.observing.criteria import OBSERVING, outcome_criterion
from tournament.common.names import fresh
from tournament.domain.lineup import Amendment
from tournament.evidence.differences import claim_of, echoes, settled
from tournament.evidence.same_tests import same_new_test
from tournament.evidence.scorecard import Evidence


def amendment_for(
    evidence: Evidence,
    differences: Sequence[Difference],
    reason: str = "Rulings on differences.",
    observers: Sequence[Criterion] = (),
) -> Amendment | None:
    """Each of `differences` carries its ruling, which replaces any earlier one and its check."""
    lineup, ruled = evidence.lineup, []
    sources = {one.id: one for one in lineup.criteria}
    # Results are stored under a check's id, so not even a withdrawn check's may be used again.
    taken = {*sources, *(one.id for one in lineup.frozen.constitution.criteria)}
    earlier = (one.ruling for each in lineup.amendments for one in each.ruled)
    taken |= {ruling.criterion for ruling in earlier if ruling and ruling.criterion}
    criteria, admissions = list(observers), {one.id: OBSERVING for one in observers}
    for one in (*differences, *_echoed(evidence, differences)):
        assert one.ruling is not None
        name, right = None, one.ruling.right if one.ruling.finding == "required" else []
        if one.ruling.finding in ("required", "none"):
            taken.add(name := fresh(f"ruling-{one.id}", taken))
        ruling = one.ruling.model_copy(update={"criterion": name, "right": right})
        ruled.append(one := one.model_copy(update={"ruling": ruling}))
        if name and one.kind != "test":
            criterion, admissions[name] = outcome_criterion(
                name,
                sources[one.criterion],
                one,
                right,
                claim=claim_of(one),
                seen=evidence.columns[one.criterion].observing,
            )
            criteria.append(criterion)
    if not ruled:
        return None
    return lineup.sealed(
        reason=reason, criteria=tuple(criteria), admissions=admissions, ruled=tuple(ruled)
    )


def _echoed(evidence: Evidence, differences: Sequence[Difference]) -> Iterator[Difference]:
    """A ruling on a test also settles the differences that only repeat its question."""
    taken, criteria = {one.id for one in differences}, evidence.lineup.criteria
    for one in differences:
        for other in evidence.observed:
            if other.id not in taken and same_new_test(other, one, criteria):
                taken.add(other.id)
                yield other.model_copy(update={"ruling": one.ruling})
    for one in (one for one in differences if one.criterion in evidence.base_tests):
        for other in evidence.observed:
            if one.open or settled(other) or other.id in taken or not echoes(other, one):
                continue
            if one.ruling and (one.ruling.finding == "either" or one.groups == other.groups):
                taken.add(other.id)
                yield other.model_copy(update={"ruling": one.ruling})

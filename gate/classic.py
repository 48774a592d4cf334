"""The classic policy: a clear lead on score, backed by execution or by independent agreement."""

from gate.grounding import grounded_margin, n_eff
from gate.table import Basis, Standing, Table, exact, rank


def standing(table: Table) -> Standing:
    scores = {name: table.scores(name) for name in table.survivors}
    order = rank(table, scores, {})
    beaten = {
        a: {b for b in order if a in table.qualified and table.weigh(table.gaps(a, b)) > table.eps}
        for a in order
    }
    leader, *rivals = order
    basis = _basis(table, leader, rivals) if beaten[leader] == set(rivals) else None
    front = [b for b in rivals if not any(_dominates(table, a, b) for a in order)]
    return Standing(order, scores, {}, beaten, [leader] if basis else [leader, *front], [], basis)


def _basis(table: Table, leader: str, rivals: list[str]) -> Basis | None:
    card = table.card
    if leader not in table.qualified or not (rivals or table.eliminated):
        return None
    if grounded_margin(table, leader, next(iter(rivals), None)) >= exact(card.gate.tau_g):
        return "executed"
    independence = n_eff([row.probes for row in card.candidates])
    if independence and independence >= exact(card.gate.tau_n) and len(set(card.families)) >= 2:
        return "consensus"
    return None


def _dominates(table: Table, a: str, b: str) -> bool:
    if b in table.qualified and a not in table.qualified:
        return False
    gaps = table.gaps(a, b)
    return all(gap >= 0 for gap in gaps.values()) and table.weigh(gaps) > table.eps

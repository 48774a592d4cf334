"""The classic policy: a clear lead on score, backed by execution or by independent agreement."""

from gate.grounding import grounded_margin, n_eff
from gate.standing import Basis, Standing, rank
from gate.table import Table, exact


def standing(table: Table) -> Standing:
    scores = {name: table.scores(name) for name in table.survivors}
    order = rank(table, scores, {})
    best = {a: table.weigh({c: table.spans[a][c].at_best for c in table.weights}) for a in order}
    # An unknown cell is never held against the one behind.
    bars = {a: table.weigh(scores[a]) - table.eps for a in order}
    ahead = {a: {b for b in order if bars[a] > best[b]} for a in order}
    beaten = {a: ahead[a] if a in table.qualified else set() for a in order}
    leader, *rivals = order
    basis = _basis(table, leader, rivals) if beaten[leader] == set(rivals) else None
    front = [b for b in rivals if not any(b in ahead[a] and _covers(table, a, b) for a in order)]
    return Standing(order, scores, None, beaten, [leader] if basis else [leader, *front], [], basis)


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


def _covers(table: Table, a: str, b: str) -> bool:
    return (a in table.qualified or b not in table.qualified) and table.outscores(a, b)

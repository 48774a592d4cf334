"""The classic policy: a clear lead on score, backed by execution or by independent agreement."""

from gate.grounding import grounded_margin, n_eff
from gate.standing import Basis, Standing, rank
from gate.table import Table, exact


def standing(table: Table) -> Standing:
    scores = {name: table.scores(name) for name in table.survivors}
    levels = rank(table, scores, {})
    if len(levels) > 1 and len(levels[0]) == 1 and not table.card.ties_by_id:
        # Of runners-up that are level, the lead over each must be grounded.
        levels[1].sort(key=lambda name: _grounded(table, levels[0][0], name))
    order = [name for level in levels for name in level]
    best = {a: table.weigh({c: table.spans[a][c].at_best for c in table.weights}) for a in order}
    # An unknown cell is never held against the one behind.
    bars = {a: table.weigh(scores[a]) - table.eps for a in order}
    ahead = {a: {b for b in order if bars[a] > best[b]} for a in order}
    beaten = {a: ahead[a] if a in table.qualified else set() for a in order}
    leader, *rivals = field = [name for name in order if name not in table.references]
    outdone = [name for name in order if name in beaten[leader]]
    basis = None
    if beaten[leader] >= set(rivals):
        basis = _basis(table, leader, rivals or ([] if table.eliminated else outdone))
    front = [b for b in rivals if not any(b in ahead[a] and _covers(table, a, b) for a in field)]
    return Standing(order, scores, None, beaten, [leader] if basis else [leader, *front], [], basis)


def _grounded(table: Table, leader: str, runner_up: str | None) -> bool:
    return grounded_margin(table, leader, runner_up) >= exact(table.card.gate.tau_g)


def _basis(table: Table, leader: str, rivals: list[str]) -> Basis | None:
    card = table.card
    if leader not in table.qualified or not (rivals or table.eliminated):
        return None
    if _grounded(table, leader, next(iter(rivals), None)):
        return "executed"
    independence = n_eff([row.probes for row in card.candidates])
    if independence and independence >= exact(card.gate.tau_n) and len(set(card.families)) >= 2:
        return "consensus"
    return None


def _covers(table: Table, a: str, b: str) -> bool:
    return (a in table.qualified or b not in table.qualified) and table.outscores(a, b)

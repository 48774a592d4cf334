"""The default policy: a winner must come out ahead with every doubt counted against it."""

from itertools import compress

from gate.standing import Basis, Standing, rank
from gate.table import Table


def standing(table: Table) -> Standing:
    from gate.leads import Leads  # Late, since numpy is slow to import.

    leads = Leads(table)
    beaten = {
        a: set(compress(table.survivors, row if a in table.qualified else ()))
        for a, row in zip(table.survivors, leads.beats.tolist(), strict=True)
    }
    lows = {a: {name: table.spans[a][name].low for name in table.weights} for a in table.survivors}
    order = rank(table, lows, beaten)
    leader, *rivals = order
    unbeaten = [name for name in rivals if name not in beaten[leader]]
    twins = [name for name in unbeaten if _is_twin(table, leader, name)]
    basis: Basis | None = None
    if leader in table.qualified and twins == unbeaten:
        basis = "executed" if beaten[leader] else "elimination" if table.eliminated else None
    outclassed = set().union(*(beaten[name] for name in unbeaten))
    shortlist = [leader, *(name for name in unbeaten if name not in outclassed)]
    return Standing(order, lows, leads, beaten, shortlist, twins, basis)


def _is_twin(table: Table, leader: str, other: str) -> bool:
    a, b = table.rows[leader], table.rows[other]
    if not ((a.approach and a.approach == b.approach) or (a.digest and a.digest == b.digest)):
        return False
    pairs = [(table.spans[leader][name], table.spans[other][name]) for name in table.deciding]
    return not any(
        mine.unknown or theirs.unknown or (theirs.executed and theirs.low > mine.high)
        for mine, theirs in pairs
    )

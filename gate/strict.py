"""The default policy: a winner must come out ahead with every doubt counted against it."""

from fractions import Fraction

from gate.table import ONE, ZERO, Basis, Span, Standing, Table, Terms, exact, rank


def standing(table: Table) -> Standing:
    slack = exact(table.card.gate.weight_slack)
    leads = {
        (a, b): _leads(table, a, b, slack)
        for a in table.qualified
        for b in table.survivors
        if a != b
    }
    beaten: dict[str, set[str]] = {name: set() for name in table.survivors}
    for (a, b), terms in leads.items():
        if table.weigh(terms) > table.eps:
            beaten[a].add(b)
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


def _leads(table: Table, a: str, b: str, slack: Fraction) -> Terms:
    mine, theirs = table.spans[a], table.spans[b]
    return {
        name: term
        for name in table.weights
        if (term := _lead(mine[name], theirs[name], name in table.measures, slack))
    }


def _lead(a: Span, b: Span, measure: bool, slack: Fraction) -> Fraction:
    lead = a.low - b.high
    if a.executed and b.executed:
        if measure:
            lead /= max(a.score, b.score) or ONE
        return lead if lead > 0 else lead * slack
    if {a.status, b.status} <= {"EXECUTED", "ERROR"}:
        # An ERROR stands for any result that the run could have had, so it takes the worst of
        # them. Otherwise a sandbox failure could hand a win to a rival that execution denies.
        return (-ONE if measure else lead) * slack
    return min(lead, ZERO)


def _is_twin(table: Table, leader: str, other: str) -> bool:
    a, b = table.rows[leader], table.rows[other]
    if not ((a.approach and a.approach == b.approach) or (a.digest and a.digest == b.digest)):
        return False
    pairs = [(table.spans[leader][name], table.spans[other][name]) for name in table.deciding]
    return not any(
        mine.unknown or theirs.unknown or (theirs.executed and theirs.low > mine.high)
        for mine, theirs in pairs
    )

"""The default policy: a winner must come out ahead with every doubt counted against it."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress

from gate.standing import Basis, Standing, rank
from gate.table import Table

Beaten = Mapping[str, set[str]]


def standing(table: Table) -> Standing:
    from gate.leads import Leads  # Late, since numpy is slow to import.

    leads = Leads(table)
    beaten = {
        a: set(compress(table.survivors, row if a in table.qualified else ()))
        for a, row in zip(table.survivors, leads.beats.tolist(), strict=True)
    }
    lows = {a: {name: table.spans[a][name].low for name in table.weights} for a in table.survivors}
    level, *rest = rank(table, lows, beaten)
    leader = level[0] if table.card.ties_by_id else _leader(table, level, beaten)
    order = [leader, *(name for name in chain(level, *rest) if name != leader)]
    unbeaten = _unbeaten(table, leader, beaten, order)
    twins = [name for name in unbeaten if _is_twin(table, leader, name)]
    doubts = tuple(name for name in order if name in _in_doubt(table, leader, beaten))
    rivals = [name for name in order if name in {*unbeaten, *doubts} - table.references]
    shortlist, basis = _shortlist(leader, rivals, beaten), _basis(table, leader, beaten)
    return Standing(order, lows, leads, beaten, shortlist, twins, basis, frozenset(level), doubts)


def _in_doubt(table: Table, leader: str, beaten: Beaten) -> set[str]:
    """A lead over a reference matters only where the leader has beaten nobody else."""
    rivals = beaten[leader] - table.references
    return (rivals or beaten[leader]) & {*table.rows[leader].lead_in_doubt}


def _leader(table: Table, level: list[str], beaten: Beaten) -> str:
    """Of those that rank level. An id chooses only where the choice changes nothing."""
    if len(level) == 1:
        return level[0]

    def cells(name: str) -> list[tuple[object, ...]]:
        spans = table.spans[name].values()
        return [(table.weigh(table.scores(name)),)] + [
            (span.executed, span.score, span.low, span.high, span.status or "") for span in spans
        ]

    if any(_basis(table, name, beaten) for name in level):
        best_first = sorted(level, key=cells, reverse=True)
        return next(name for name in best_first if _basis(table, name, beaten))
    outcomes = {
        (frozenset(beaten[a]), frozenset(_shortlist(a, _unbeaten(table, a, beaten), beaten)))
        for a in level
    }
    return level[0] if len(outcomes) == 1 else max(level, key=cells)


def _unbeaten(table: Table, leader: str, beaten: Beaten, order: Sequence[str] = ()) -> list[str]:
    gone = {leader, *beaten[leader], *table.references}
    return [name for name in order or table.survivors if name not in gone]


def _shortlist(leader: str, unbeaten: list[str], beaten: Beaten) -> list[str]:
    outclassed = set[str]().union(*(beaten[name] for name in unbeaten))
    return [leader, *(name for name in unbeaten if name not in outclassed)]


def _basis(table: Table, leader: str, beaten: Beaten) -> Basis | None:
    if leader not in table.qualified or not (beaten[leader] or table.eliminated):
        return None
    unbeaten = _unbeaten(table, leader, beaten)
    if not all(_is_twin(table, leader, name) for name in unbeaten):
        return None
    if table.differences([leader, *unbeaten]) or _in_doubt(table, leader, beaten):
        return None
    return "executed" if beaten[leader] else "elimination"


def _is_twin(table: Table, leader: str, other: str) -> bool:
    a, b = table.rows[leader], table.rows[other]
    if not ((a.approach and a.approach == b.approach) or (a.digest and a.digest == b.digest)):
        return False
    if table.differences([leader, other]):
        return False
    pairs = zip(table.spans[leader].values(), table.spans[other].values(), strict=True)
    return not any(
        mine.unknown or theirs.unknown or (theirs.executed and theirs.low > mine.high)
        for mine, theirs in pairs
    )

"""How far each weight can move before another candidate leads.

One criterion's share moves while the others keep their proportions. Every sum that ranks the
candidates is then linear in that share, so the leader can change only where a line crosses eps or
another line. The sweep visits those points in order, exactly.
"""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from gate.frozen import Frozen
from gate.table import ONE, ZERO, Standing, Table, Terms

K = TypeVar("K", bound=Hashable)
Line = tuple[Fraction, Fraction]
"""The value now, and its change for the whole way to the end of the sweep."""


class Shift(Frozen):
    criterion: str
    weight: float
    """Its share of all weight now."""
    to: float
    """The share at which the leader changes."""
    change: float
    leader: str
    """Who leads past that point."""


def shifts(table: Table, standing: Standing) -> list[Shift]:
    """For each criterion and direction in which the leader changes, where. Smallest first."""
    if len(table.weights) < 2:
        return []
    merits = {name: (terms, table.weigh(terms)) for name, terms in standing.merit.items()}
    leads = {pair: (terms, table.weigh(terms)) for pair, terms in standing.leads.items()}
    found = []
    for criterion, share in table.weights.items():
        for end in (ZERO, ONE):
            reach = (end - share) / (1 - share)
            merit, lead = _lines(merits, criterion, reach), _lines(leads, criterion, reach)
            if change := _sweep(table, standing, merit, lead):
                step = change[0] * (end - share)
                found.append(
                    Shift(
                        criterion=criterion,
                        weight=float(share),
                        to=float(share + step),
                        change=float(abs(step)),
                        leader=change[1],
                    )
                )
    return sorted(found, key=lambda shift: (shift.change, shift.criterion, shift.to))


def _lines(
    sums: Mapping[K, tuple[Terms, Fraction]], criterion: str, reach: Fraction
) -> dict[K, Line]:
    return {
        key: (now, (terms.get(criterion, ZERO) - now) * reach if terms else ZERO)
        for key, (terms, now) in sums.items()
    }


def _sweep(
    table: Table, standing: Standing, merit: dict[str, Line], leads: dict[tuple[str, str], Line]
) -> tuple[Fraction, str] | None:
    """The part of the way at which another candidate takes the lead, and who."""
    leader = standing.order[0]
    peers = [a for a in standing.order if (a in table.qualified) == (leader in table.qualified)]
    wins = dict.fromkeys(peers, 0)
    events: dict[Fraction, list[tuple[str, int]]] = defaultdict(list, {ZERO: []})
    for (a, _), (now, slope) in leads.items():
        winning = now > table.eps
        wins[a] += winning
        if winning != (now + slope > table.eps):
            events[(table.eps - now) / slope].append((a, -1 if winning else 1))
    for name in peers:
        gap, closing = merit[leader][0] - merit[name][0], merit[name][1] - merit[leader][1]
        if closing and 0 < gap / closing < 1:
            events.setdefault(gap / closing, [])
    for here, there in pairwise(sorted({*events, ONE})):
        for name, step in events[here]:
            wins[name] += step
        most, between = max(wins.values()), (here + there) / 2
        _, best = min((-merit[a][0] - merit[a][1] * between, a) for a in peers if wins[a] == most)
        if best != leader:
            return here, best
    return None

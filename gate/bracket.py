"""Seeded single elimination on score: the trace of who beat whom. It decides no verdict."""

from gate.frozen import Frozen
from gate.standing import Standing
from gate.table import Table


class Match(Frozen):
    round: int
    winner: str
    loser: str
    margin: float
    """The difference in weighted score."""
    criterion: str | None
    """The check that gave the winner most, if any gave it something."""
    near_tie: bool
    decisive: bool
    """Whether the policy agrees that the winner beats the loser."""


def play(table: Table, standing: Standing) -> list[Match]:
    score = {name: table.weigh(table.scores(name)) for name in standing.order}
    field = [name for name in standing.order if name not in table.references]
    seeds = sorted(field, key=lambda name: -score[name])
    matches: list[Match] = []
    number = 0
    while len(seeds) > 1:
        number += 1
        # The best seeds get the byes, so that a power of two goes on.
        going_on = 1 << ((len(seeds) - 1).bit_length() - 1)
        for offset, loser in enumerate(seeds[going_on:]):
            winner = seeds[going_on - 1 - offset]
            gaps, margin = table.gaps(winner, loser), score[winner] - score[loser]
            proven = [name for name in table.proven_leads(winner, loser) if name in gaps]
            matches.append(
                Match(
                    round=number,
                    winner=winner,
                    loser=loser,
                    margin=float(margin),
                    criterion=max(proven, key=lambda c: table.weights[c] * gaps[c], default=None),
                    near_tie=margin <= table.eps,
                    decisive=loser in standing.beaten[winner],
                )
            )
        seeds = seeds[:going_on]
    return matches

"""How far each weight can move before another candidate leads."""

from gate.frozen import Frozen
from gate.standing import Standing
from gate.table import ONE, ZERO, Table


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
    if len(table.weights) < 2 or len(table.contenders) < 2:
        return []
    from gate.sweep import Field, Sweep  # Late, since numpy is slow to import.

    field, found = Field(table, standing), []
    for place, (criterion, share) in enumerate(table.weights.items()):
        for end in (ZERO, ONE):
            if change := Sweep(field, place, share, end).first_change():
                step = change[0] * (end - share)
                found.append(
                    Shift(
                        criterion=criterion,
                        weight=float(share),
                        to=float(share + step),
                        change=float(abs(step)),
                        leader=table.survivors[change[1]],
                    )
                )
    return sorted(found, key=lambda shift: (shift.change, shift.criterion, shift.to))

"""What a policy makes of the survivors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from gate.table import Table, Terms

if TYPE_CHECKING:
    from gate.leads import Leads

Basis = Literal["executed", "elimination", "consensus"]


@dataclass(frozen=True)
class Standing:
    order: list[str]
    """The leader first."""
    tie_break: Mapping[str, Terms]
    """The weighted sum of these ranks candidates that have beaten equally many."""
    leads: "Leads | None"
    """None where wins do not rank."""
    beaten: Mapping[str, set[str]]
    shortlist: list[str]
    twins: list[str]
    """The leader's."""
    basis: Basis | None
    """Why the leader is the single winner, if it is."""


def rank(table: Table, tie_break: Mapping[str, Terms], wins: Mapping[str, set[str]]) -> list[str]:
    return sorted(
        table.survivors,
        key=lambda name: (
            name not in table.qualified,
            -len(wins.get(name, ())),
            -table.weigh(tie_break[name]),
            name,
        ),
    )

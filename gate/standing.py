"""What a policy makes of the survivors."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from gate.table import Table, Terms

if TYPE_CHECKING:
    from gate.leads import Leads

Basis = Literal["executed", "elimination", "consensus"]


@dataclass(frozen=True)
class Standing:
    order: list[str]
    """The leader first, and references last."""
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
    level: frozenset[str] = frozenset()
    """Those that rank level with the leader."""
    in_doubt: tuple[str, ...] = ()
    """Those that the leader beats, but only if a ruling allows its behaviour."""


def rank(
    table: Table, tie_break: Mapping[str, Terms], wins: Mapping[str, set[str]]
) -> list[list[str]]:
    """The survivors, best first, in groups that are level, each in the order of its ids."""
    keys = {
        name: (
            name in table.references,
            name not in table.qualified,
            -len(wins.get(name, ())),
            -table.weigh(tie_break[name]),
        )
        for name in table.survivors
    }
    return [list(group) for _, group in groupby(sorted(keys, key=keys.__getitem__), keys.get)]

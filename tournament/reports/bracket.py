"""The bracket's matches as a tree, with the final at its root."""

from collections.abc import Sequence
from dataclasses import dataclass

from gate import Match


@dataclass(frozen=True)
class Node:
    match: Match
    earlier: list["Node"]
    """The matches that brought its two sides here. A bye has none."""


def final(matches: Sequence[Match]) -> Node | None:
    latest: dict[str, Node] = {}
    node = None
    for match in sorted(matches, key=lambda one: one.round):
        earlier = [latest[name] for name in (match.winner, match.loser) if name in latest]
        node = latest[match.winner] = Node(match, earlier)
    return node

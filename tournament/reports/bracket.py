"""The bracket's matches as a tree, with the final at its root."""

from collections.abc import Sequence
from dataclasses import dataclass

from gate import Match


@dataclass(frozen=True)
class Bout:
    match: Match
    earlier: list["Bout"]
    """The matches that brought its two sides here. A bye has none."""


def final(matches: Sequence[Match]) -> Bout | None:
    latest: dict[str, Bout] = {}
    bout = None
    for match in sorted(matches, key=lambda one: one.round):
        earlier = [latest[name] for name in (match.winner, match.loser) if name in latest]
        bout = latest[match.winner] = Bout(match, earlier)
    return bout

"""Small arguments that the candidate keeps, such as a list for a log, stay in step on both sides.

After the call that passed them, the check sends its changes before each call and fetches the
candidate's after it. That doubles a call's cost, so it is done only within the bounds below.
"""

import sys
import threading
from collections import Counter
from typing import Any

from . import mutables
from .peer import Peer
from .values import Decoder, Encoder, Table

_MOST_MEMBERS = 500
_MOST_CALLS = 8
_MOST_EXCHANGES = 2000

Changes = tuple[tuple[int, tuple[bytes, bytes] | None], ...]
"""For each call whose arguments are still kept: its number, and what has changed in them."""


def is_small(table: Table) -> bool:
    containers = table.containers
    if not 0 < len(containers) <= _MOST_MEMBERS:
        return False
    if not all(type(each) in mutables.TYPES for each in containers):
        return False
    return sum(map(len, containers)) <= _MOST_MEMBERS


def references(table: Table) -> list[int]:
    """How often each container is referred to, apart from the table's own list."""
    *counts, unused = map(sys.getrefcount, [*table.containers, []])
    return [count - unused - 1 for count in counts]


def _in_use(table: Table) -> bool:
    members = [each for held in table.snapshots if type(held) is list for each in map(id, held)]
    # A member is referred to by its container and by that container's snapshot.
    inner = Counter(members)
    pairs = zip(map(id, table.containers), references(table), strict=True)
    return any(count > 2 * inner[key] for key, count in pairs)


def _has_changed(table: Table) -> bool:
    return any(map(mutables.changed, table.containers, table.snapshots))


class Kept:
    def __init__(self, peer: Peer) -> None:
        self._peer = peer
        self._tables: dict[int, Table] = {}
        self._lock = threading.Lock()
        self._exchanges = 0

    @property
    def has_room(self) -> bool:
        return len(self._tables) < _MOST_CALLS and self._exchanges < _MOST_EXCHANGES

    def add(self, call: int, table: Table) -> None:
        table.remember()
        self._tables[call] = table

    def exchange(self, only_if_changed: bool) -> None:
        """The check's side."""
        if not self._tables or not self._lock.acquire(blocking=False):
            return
        try:
            tables = dict(self._tables)
            if only_if_changed and not any(map(_has_changed, tables.values())):
                return
            self._exchanges += 1
            sent = self._pack(tables)
            done = tuple(call for call, table in tables.items() if not self._worth(table))
            self._unpack(self._peer.untimed("exchange", sent, done))
            for call in done:
                del self._tables[call]
        finally:
            self._lock.release()

    def serve(self, changes: Changes, done: tuple[int, ...]) -> Changes:
        """The candidate's side."""
        self._unpack(changes)
        answer = self._pack({call: self._tables[call] for call, _ in changes})
        for call in done:
            del self._tables[call]
        return answer

    def _worth(self, table: Table) -> bool:
        return self._exchanges < _MOST_EXCHANGES and is_small(table) and _in_use(table)

    def _pack(self, tables: dict[int, Table]) -> Changes:
        packed: list[Any] = []
        for call, table in tables.items():
            body = None
            if _has_changed(table):
                text, blob = Encoder(table, self._peer.describe).encode(None, [])
                body = text, bytes(blob)
                table.remember()
            packed.append((call, body))
        return tuple(packed)

    def _unpack(self, changes: Changes) -> None:
        for call, body in changes:
            if body is not None:
                table = self._tables[call]
                before, known = table.snapshots, len(table.snapshots)
                ours = [mutables.changed(table.containers[n], before[n]) for n in range(known)]
                Decoder(table, self._peer.revive).decode(*body)
                table.remember()
                # This side's own changes are still to be sent.
                for number in (n for n in range(known) if ours[n]):
                    table.snapshots[number] = before[number]

"""Values as JSON beside raw bytes, and back. Decoding builds only plain data and handles.

Mutable containers go in a numbered table and are named by number. That keeps sharing and cycles,
allows any depth, and lets an answer update the containers that its question carried.
"""

import json
from array import array
from collections.abc import Callable
from typing import Any

from . import atoms, mutables

_SCALARS = frozenset({type(None), bool, int, float, str})
# Python refuses to write very long integers in decimal.
_LONG = 10**600
_dump = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_load = json.JSONDecoder().raw_decode


class Table:
    """The containers that one call shares between the two sides."""

    def __init__(self) -> None:
        self.containers: list[Any] = []
        self.snapshots: list[Any] = []

    def remember(self) -> None:
        self.snapshots = [mutables.snapshot(each) for each in self.containers]


class Encoder:
    def __init__(self, table: Table, foreign: Callable[[Any], atoms.Parts]) -> None:
        """`foreign` gives the tag and parts of what is not plain data."""
        self._table, self._foreign = table, foreign
        self._numbers = {id(each): number for number, each in enumerate(table.containers)}
        self._blob = bytearray()

    def encode(self, value: Any, notes: Any) -> tuple[bytes, bytearray]:
        containers, snapshots = self._table.containers, self._table.snapshots
        known = len(containers)
        root = self._item(value)
        blanks: list[Any] = []
        fills: list[Any] = []
        # The list grows as members are met.
        for number, each in enumerate(containers):
            if number >= known:
                blank = mutables.blank(each)
                blanks.append(blank[0] if len(blank) == 1 else [self._item(p) for p in blank])
            elif not mutables.changed(each, snapshots[number]):
                continue
            fills.append(number)
            fills.append(self._members(mutables.contents(each)))
        return _dump([root, blanks, fills, notes]).encode(errors="surrogatepass"), self._blob

    def _bytes(self, tag: str, data: "bytes | array[Any]") -> list[Any]:
        start = len(self._blob)
        self._blob += data
        return [tag, start, len(self._blob)]

    def _members(self, members: Any) -> list[Any]:
        if type(members) is bytes:
            return self._bytes("bytes", members)
        if len(members) > 32:
            kinds = set(map(type, members))
            if kinds == {float}:
                return self._bytes("floats", array("d", members))
            if kinds == {int} and min(members) >= -(2**63) and max(members) < 2**63:
                return self._bytes("ints", array("q", members))
        item = self._item
        return ["each", [each if type(each) is str else item(each) for each in members]]

    def _item(self, value: Any) -> Any:
        kind = type(value)
        if kind in _SCALARS:
            return ["int", hex(value)] if kind is int and not -_LONG < value < _LONG else value
        if kind is tuple:
            return ["tuple", self._members(value)]
        if kind is bytes:
            return self._bytes("bytes", value)
        if kind in mutables.TYPES or mutables.is_array(value):
            containers = self._table.containers
            number = self._numbers.setdefault(id(value), len(containers))
            if number == len(containers):
                containers.append(value)
            return [number]
        tag, *parts = atoms.split(value) or self._foreign(value)
        return [tag, *map(self._item, parts)]


class Decoder:
    def __init__(self, table: Table, foreign: Callable[[str, list[Any]], Any]) -> None:
        self._containers, self._foreign = table.containers, foreign
        self._blob = memoryview(b"")

    def decode(self, text: bytes | bytearray, blob: bytes | bytearray) -> tuple[Any, Any]:
        """The value and the notes. May raise anything if the sender is hostile."""
        self._blob = memoryview(blob)
        root, blanks, fills, notes = _load(text.decode(errors="surrogatepass"))[0]
        containers = self._containers
        for blank in blanks:
            name, *arguments = [blank] if type(blank) is str else map(self._item, blank)
            containers.append(mutables.EMPTY[name](*arguments))
        # Last first, so that a container is whole before anything is built from it.
        for place in range(len(fills) - 2, -1, -2):
            mutables.refill(containers[fills[place]], self._members(fills[place + 1]))
        return self._item(root), notes

    def _members(self, members: list[Any]) -> Any:
        tag = members[0]
        if tag == "each":
            item = self._item
            return [item(each) if type(each) is list else each for each in members[1]]
        data = self._blob[members[1] : members[2]]
        if tag == "bytes":
            return bytes(data)
        return data.cast("d").tolist() if tag == "floats" else data.cast("q").tolist()

    def _item(self, item: Any) -> Any:
        if type(item) is not list:
            return item
        tag = item[0]
        if type(tag) is int:
            return self._containers[tag]
        if tag == "tuple":
            return tuple(self._members(item[1]))
        if tag == "bytes":
            return self._members(item)
        parts = [self._item(part) for part in item[1:]]
        join = atoms.JOIN.get(tag)
        return join(*parts) if join else self._foreign(tag, parts)

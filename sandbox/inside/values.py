"""Values as JSON beside raw bytes, and back. Decoding builds only plain data and handles.

Mutable containers go in a numbered table and are named by number. That keeps sharing and cycles,
allows any depth, and lets an answer update the containers that its question carried.
"""

import json
from array import array
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import immutables, mutables
from .frames import Forged

_SCALARS = frozenset({type(None), bool, int, float, str})
# Python refuses to write very long integers in decimal.
_LONG = 10**600
_DEEPEST = 40
_KEYED = mutables.TYPES - {list, deque}
_dump = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode
_load = json.JSONDecoder().raw_decode


class Table:
    """The containers that one call shares between the two sides."""

    def __init__(self, copies_input_streams: bool = False) -> None:
        self.copies_input_streams = copies_input_streams
        self.containers: list[Any] = []
        self.snapshots: list[Any] = []

    def remember(self) -> None:
        self.snapshots = [mutables.snapshot(each) for each in self.containers]


class Encoder:
    def __init__(self, table: Table, foreign: Callable[[Any], immutables.Parts]) -> None:
        """`foreign` gives the tag and parts of what is not plain data."""
        self._table, self._foreign = table, foreign
        self._numbers = {id(each): number for number, each in enumerate(table.containers)}
        self._blob = bytearray()
        self._depth = 0
        self._hashing = False
        self._deep: list[Any] = []

    def encode(self, value: Any, notes: Any) -> tuple[bytes, bytearray]:
        containers, snapshots = self._table.containers, self._table.snapshots
        known = len(containers)
        root = self._item(value)
        blanks: list[Any] = []
        fills: list[Any] = []
        number, deep = 0, list[Any]()
        # Both lists grow as members are met.
        while number < len(containers) or len(deep) < len(self._deep):
            if len(deep) < len(self._deep):
                deep.append(self._item(self._deep[len(deep)]))
                continue
            each = containers[number]
            if number >= known:
                blank = mutables.blank(each)
                blanks.append(blank[0] if len(blank) == 1 else [self._item(p) for p in blank])
            if number >= known or mutables.changed(each, snapshots[number]):
                self._hashing = type(each) in _KEYED
                fills += number, self._members(mutables.contents(each))
                self._hashing = False
            number += 1
        root = ["with", root, deep] if deep else root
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
        kind: Any = type(value)
        if kind in _SCALARS:
            return ["int", hex(value)] if kind is int and not -_LONG < value < _LONG else value
        if kind is tuple:
            if self._depth >= _DEEPEST:
                # Set aside, since neither side can recurse as deep as a linked list of pairs.
                self._deep.append(value)
                return ["deep", len(self._deep) - 1]
            self._depth += 1
            members = self._members(value)
            self._depth -= 1
            return ["tuple", members]
        if kind is frozenset:
            return ["frozenset", self._item(tuple(value))]
        if kind is bytes:
            return self._bytes("bytes", value)
        if kind in mutables.TYPES or mutables.is_array(value) or self._is_copied_stream(value):
            containers = self._table.containers
            number = self._numbers.setdefault(id(value), len(containers))
            if number == len(containers):
                containers.append(value)
            return [number]
        tag, *parts = immutables.split(value) or self._foreign(value)
        item = [tag, *map(self._item, parts)]
        if self._hashing and tag == "mine" and kind.__hash__ not in (None, object.__hash__):
            # Or the other side would have to ask for it, key by key.
            with suppress(Exception):
                return ["hashed", item, hash(value)]
        return item

    def _is_copied_stream(self, value: Any) -> bool:
        return type(value) in mutables.STREAMS and (
            id(value) in self._numbers
            or (self._table.copies_input_streams and mutables.is_unread(value))
        )


class Decoder:
    def __init__(self, table: Table, foreign: Callable[[str, list[Any]], Any]) -> None:
        self._containers, self._foreign = table.containers, foreign
        self._blob = memoryview(b"")
        self._deep: dict[int, Any] = {}

    def decode(self, text: bytes | bytearray, blob: bytes | bytearray) -> tuple[Any, Any]:
        """The value and the notes. May raise anything if the sender is hostile."""
        self._blob = memoryview(blob)
        try:
            root, blanks, fills, notes = _load(text.decode(errors="surrogatepass"))[0]
        except (ValueError, TypeError, RecursionError) as error:
            if isinstance(error, RecursionError) and text.endswith(b"]"):
                raise
            raise Forged("it sent what is not a value") from error
        containers = self._containers
        for blank in blanks:
            name, *arguments = [blank] if type(blank) is str else map(self._item, blank)
            containers.append(mutables.EMPTY[name](*arguments))
        if type(root) is list and root[0] == "with":
            _, root, deep = root
            for number in reversed(range(len(deep))):
                self._deep[number] = self._item(deep[number])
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
            if tag >= len(self._containers):
                raise Forged("it named a container that does not exist")
            return self._containers[tag]
        if tag == "deep":
            return self._deep[item[1]]
        if tag == "tuple":
            return tuple(self._members(item[1]))
        if tag == "bytes":
            return self._members(item)
        parts = [self._item(part) for part in item[1:]]
        join = immutables.JOIN.get(tag)
        return join(*parts) if join else self._foreign(tag, parts)

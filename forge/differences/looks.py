"""One run over some inputs: what is asked of it, and what it saw."""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from forge.differences.inside.comparing import LIMIT
from sandbox.jobs import Outcome

_LARGEST = 2**29
Unshared = tuple[tuple[str, bool], ...]
"""Each `Class.attribute` that only some candidates' objects hold, and whether it is compared."""


class Look(NamedTuple):
    """What one cell is to run. By default every input, for a digest of its outcome."""

    indexes: tuple[int, ...] | None = None
    apart: int = 0
    """So many of the first inputs each get a process of their own, and are reported as text."""
    seeds: tuple[int, ...] = (1,)
    """It runs once with each hash seed."""
    texts: bool = False
    """Every outcome is reported as text."""
    unshared: Unshared = ()


class Public(NamedTuple):
    """The public attributes of a class's objects."""

    stored: set[str]
    offered: set[str]
    """By the class, as properties are."""


class Seen(NamedTuple):
    """The outcome of one input in one run."""

    kind: str
    digest: int
    loose: int
    """A digest that no reordering changes. 0 if it was not taken."""
    floats: tuple[int, list[float]] | None
    """The digest of all else, and the numbers."""
    text: str | None


@dataclass(eq=False)
class Sighting:
    """What a cell reported for one hash seed."""

    indexes: Sequence[int]
    whole: bool
    digests: Sequence[int]
    kinds: Sequence[int]
    """0 for an input that was not reached."""
    loose: Sequence[int]
    names: dict[int, tuple[str, str]]
    """Each kind's name, and an outcome of that kind."""
    texts: dict[int, str]
    floats: dict[int, tuple[int, list[float]]]
    lines: list[tuple[str, int]]
    unloaded: str | None
    """How importing the function ended, if it failed."""
    attributes: dict[str, Public]
    """By class."""
    unshared: Unshared
    left_out: dict[str, int]
    """A digest of all the values of each attribute that was not compared."""
    missing_keys: bool = False
    """Its outcomes tell a defaultdict from a dict."""

    @cached_property
    def positions(self) -> dict[int, int]:
        return {index: position for position, index in enumerate(self.indexes)}

    def of(self, index: int) -> Seen | None:
        at = index if self.whole else self.positions.get(index)
        if at is None or at >= len(self.kinds) or self.kinds[at] not in self.names:
            return None
        kind = self.names[self.kinds[at]][0]
        return Seen(kind, self.digests[at], self.loose[at], self.floats.get(at), self.texts.get(at))


def sightings(outcome: Outcome) -> list[Sighting]:
    return [found for line in outcome.report.split() if (found := read_sighting(line))]


def outcomes_of(outcome: Outcome) -> list[str | None]:
    """The texts of a run with `Look(texts=True)`. None for an input that showed nothing."""
    texts = [one.texts.get(n) for one in sightings(outcome)[:1] for n in range(len(one.kinds))]
    return [None if text is None or text.startswith(LIMIT) else text for text in texts]


@lru_cache(maxsize=512)
def read_sighting(line: str) -> Sighting | None:
    """None for a damaged report: the candidate's code could reach the file."""
    try:
        body = zlib.decompressobj().decompress(base64.b64decode(line), _LARGEST)
        head, _, tail = body.partition(b"\n")
        return _parsed(json.loads(head), memoryview(tail).cast("I"))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, zlib.error):
        return None


def _parsed(head: dict[str, Any], numbers: Sequence[int]) -> Sighting:
    count, indexes = int(head["count"]), head["indexes"]
    if len(numbers) != 3 * count or (indexes is not None and len(indexes) != count):
        raise ValueError("the report is cut short")
    attributes: dict[str, Public] = {}
    for owner, (stored, offered) in head.get("attributes", ()):
        own = attributes.setdefault(_text(owner), Public(set(), set()))
        own.stored.update(map(_text, stored))
        own.offered.update(map(_text, offered))
    return Sighting(
        indexes=range(count) if indexes is None else [int(index) for index in indexes],
        whole=indexes is None,
        digests=numbers[:count],
        kinds=numbers[count : 2 * count],
        loose=numbers[2 * count :],
        names={int(key): (_text(a), _text(b)) for key, (a, b) in head.get("kind", ())},
        texts={int(at): _text(text) for at, text in head.get("text", ())},
        floats={int(at): (int(a), [*map(float, b)]) for at, (a, b) in head.get("floats", ())},
        lines=[(_text(path), int(line)) for path, line in head.get("line", ())],
        unloaded=next((_text(why) for _, why in head.get("unloaded", ())), None),
        attributes=attributes,
        unshared=tuple((_text(name), bool(read)) for name, read in head.get("unshared", ())),
        left_out={_text(name): int(digest) for name, digest in head.get("left out", ())},
        missing_keys=bool(head.get("missing_keys")),
    )


def _text(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()

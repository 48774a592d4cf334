"""Finds the inputs that need a closer look, and those among them for which one can stand."""

from collections.abc import Collection, Iterator, Sequence

from forge.differences.inside.comparing import LIMIT
from forge.differences.looks import Sighting
from forge.differences.observing import Observing
from forge.observing.witness import Witness


def disputed(observing: Observing, witnesses: Collection[Witness]) -> list[int]:
    """The inputs that did not give everyone one outcome at once."""
    firsts = [one.wholes[0] for one in witnesses]
    found: set[int] = set()
    for witness, first in zip(witnesses, firsts, strict=True):
        if first.digests != firsts[0].digests:
            pairs = enumerate(zip(first.digests, firsts[0].digests, strict=False))
            found.update(index for index, (a, b) in pairs if a != b)
        blank = {0} | {
            key
            for key, (kind, text) in first.names.items()
            if kind.startswith(LIMIT) or witness.lacks(text)
        }
        if not blank.isdisjoint(first.kinds):
            found.update(index for index, kind in enumerate(first.kinds) if kind in blank)
    return sorted(index for index in found if index < observing.count)


def equivalents(observing: Observing, witnesses: Collection[Witness]) -> dict[int, list[int]]:
    """The disputed inputs, in lists whose runs agree and disagree in just the same places.

    Each list is under its smallest, so that 20,000 differences cost a few comparisons.
    """
    indexes = disputed(observing, witnesses)
    every = [one for witness in witnesses for one in witness.sightings]
    own = {
        one.indexes[at] for one in every for at in (*one.texts, *one.floats) if at < len(one.kinds)
    }
    places = [_places(one, indexes) for one in every]

    def rows(field: str) -> Iterator[tuple[int, ...]]:
        columns = []
        for one, where in zip(every, places, strict=True):
            numbers = getattr(one, field)
            columns.append([0 if at is None else numbers[at] for at in where])
        return zip(*columns, strict=True)

    found: dict[object, list[int]] = {}
    labels = observing.labels
    for index, kinds, exact, loose in zip(
        indexes, *map(rows, ("kinds", "digests", "loose")), strict=True
    ):
        key = (labels and labels[index], kinds, *map(exact.index, exact), *map(loose.index, loose))
        found.setdefault(index if index in own else key, []).append(index)
    return {min(members, key=observing.size): members for members in found.values()}


def _places(sighting: Sighting, indexes: Sequence[int]) -> list[int | None]:
    if sighting.whole:
        count = len(sighting.kinds)
        return [index if index < count else None for index in indexes]
    return list(map(sighting.positions.get, indexes))

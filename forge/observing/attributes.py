"""Attributes that only some candidates' objects have. To add one is no difference. Pure."""

from collections.abc import Iterator, Mapping, Sequence

from forge.differences.looks import Sighting, Unshared, sightings
from forge.observing.witness import Witness
from forge.results import Scored
from forge.suites.results import some
from gate import Cell
from sandbox.jobs import Outcome


def unshared_among(runs: Mapping[str, Sequence[Outcome]], standard: str | None) -> Unshared:
    """One is still compared if the standard has it, or else if all do, if only as a property."""
    firsts = {name: first.attributes for name, own in runs.items() if (first := _first_whole(own))}
    found = []
    for owner in sorted({owner for own in firsts.values() for owner in own}):
        having = {name: own[owner] for name, own in firsts.items() if owner in own}
        stored = [own.stored for own in having.values()]
        models = [having[standard]] if standard in having else having.values()
        unshared = set.union(*stored) - set.intersection(*stored)
        private = {name for name in unshared if name.startswith("_")}
        for name in sorted(unshared - private):
            found.append((f"{owner}.{name}", all(name in a.stored | a.offered for a in models)))
        # Private values are compared without their names, so one that was renamed must stay.
        fewest = min((one.stored & private for one in models), key=len)
        for name in sorted(private - fewest):
            if all(own >= fewest for own in stored if name in own):
                found.append((f"{owner}.{name}", False))
    return tuple(found)


def _first_whole(runs: Sequence[Outcome]) -> Sighting | None:
    every = (one for run in runs for one in sightings(run))
    return next((one for one in every if one.whole and not one.unloaded), None)


def tell_of_left_out(
    column: Scored, criterion: str, witnesses: Mapping[str, Witness], standard: str | None
) -> None:
    """The standard may yet serve such an attribute, by `__getattr__`. Then its values count."""
    digests = {name: one.wholes[0].left_out for name, one in witnesses.items()}
    for attribute, having in _holders(digests):
        column.notes.append(
            f"{criterion}: {attribute} is not compared, since it exists only in {some(having)}."
            + " Its values differ among those." * (len({*having.values()}) > 1)
        )
        for name in having if standard and standard in having else ():
            if having[name] != having[standard or ""] and column.cells[name].score:
                column.cells[name] = Cell(
                    status="ERROR",
                    evidence=f"Its {attribute} differs from that of {standard} on some input.",
                )


def _holders(digests: Mapping[str, Mapping[str, int]]) -> Iterator[tuple[str, dict[str, int]]]:
    for attribute in sorted({attribute for own in digests.values() for attribute in own}):
        yield attribute, {a: own[attribute] for a, own in digests.items() if attribute in own}

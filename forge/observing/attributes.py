"""Public attributes that only some candidates' objects have, which are no difference. Pure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from forge.differences.looks import Sighting, Unshared, sightings
from forge.observing.witness import Witness
from forge.results import Scored
from forge.suites.results import some
from gate import Cell
from sandbox.jobs import Outcome


def unshared_among(runs: Iterable[Sequence[Outcome]]) -> Unshared:
    """From each candidate's runs. One is still compared if the rest have it as a property."""
    firsts = [first for own in runs if (first := _first_whole(own))]
    found = []
    for owner in sorted({owner for one in firsts for owner in one.attributes}):
        having = [one.attributes[owner] for one in firsts if owner in one.attributes]
        stored = [own.stored for own in having]
        for name in sorted(set.union(*stored) - set.intersection(*stored)):
            found.append((f"{owner}.{name}", all(name in a.stored | a.offered for a in having)))
    return tuple(found)


def _first_whole(runs: Sequence[Outcome]) -> Sighting | None:
    every = (one for run in runs for one in sightings(run))
    return next((one for one in every if one.whole and not one.unloaded), None)


def tell_of_left_out(
    column: Scored, criterion: str, witnesses: Mapping[str, Witness], standard: str | None
) -> None:
    """Those who do have such an attribute must not pass for alike if its values differ."""
    digests = {name: one.wholes[0].left_out for name, one in witnesses.items()}
    for attribute, having in _holders(digests):
        column.notes.append(
            f"{criterion}: {attribute} is not compared, since it exists only in {some(having)}."
            + " Its values differ among those." * (len({*having.values()}) > 1)
        )
        for name in having if standard and standard in having else ():
            if having[name] != having[standard or ""] and column.cells[name].score:
                lacking = some(digests.keys() - having.keys())
                column.cells[name] = Cell(
                    status="ERROR",
                    evidence=f"Its {attribute} differs from that of {standard} on some input. To "
                    f"see which, decide again without {lacking}, whose objects lack it.",
                )


def _holders(digests: Mapping[str, Mapping[str, int]]) -> Iterator[tuple[str, dict[str, int]]]:
    for attribute in sorted({attribute for own in digests.values() for attribute in own}):
        yield attribute, {a: own[attribute] for a, own in digests.items() if attribute in own}

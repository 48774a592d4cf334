"""Which differences a reader needs, each with its ruling, and in which order. Pure."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from forge.differences.types import Difference
from tournament.domain.differences import ruled_wrong, split_of


def with_rulings(found: Iterable[Difference], ruled: Mapping[str, Difference]) -> list[Difference]:
    """What the checks show now, and what was ruled on but shows no longer."""
    live = {one.id: one for one in found}
    for name, old in ruled.items():
        now = live.get(name, old)
        live[name] = now if _outgrown(old, now) else now.model_copy(update={"ruling": old.ruling})
    return list(live.values())


def worth_telling(
    differences: Iterable[Difference], eliminated: Collection[str], reference: str | None
) -> list[Difference]:
    """Open ones between rivals first, then what put someone out, then the rest.

    An open one that only the eliminated show is left out. The base is never out for this: to
    differ from it is news even if it fails the task.
    """
    ranked, seen = [], Counter[object]()
    for one in differences:
        living = [g for g in one.groups if {*g.candidates} - {*eliminated} - {reference}]
        asked = bool(one.ruling and one.ruling.asked)
        if one.open and (len(living) > 1 or (living and asked)):
            rank = 0
        elif ruled_wrong(one) - {reference}:
            rank = 1
        elif one.open and living and _departs_from_base(one, living[0].candidates, reference):
            rank = 2
        elif not one.open and len(one.groups) > 1:
            rank = 3 if ruled_wrong(one) else 4
        else:
            continue
        # One answer may settle all that split the field alike, so each way comes once first.
        seen[rank, split_of(one)] += 1
        ranked.append(((rank, seen[rank, split_of(one)]), one))
    return [one for _, one in sorted(ranked, key=lambda pair: pair[0])]


def claim_of(difference: Difference) -> str:
    """What a ruling demands."""
    right = " or ".join(difference.ruling.right if difference.ruling else ())
    return f"{difference.input} {right or 'gives none of the outcomes that were ruled wrong'}"


def _departs_from_base(difference: Difference, names: list[str], reference: str | None) -> bool:
    """To pass a test that the base fails is no departure worth a question."""
    base = next((group for group in difference.groups if reference in group.candidates), None)
    if base is None or reference in names:
        return False
    return difference.kind != "test" or base.outcome == "passes"


def _outgrown(old: Difference, now: Difference) -> bool:
    """Whether `either` was said before someone came with yet another outcome."""
    if not old.ruling or old.ruling.finding != "either":
        return False
    outcomes = {group.outcome for group in old.groups}
    names = {name for group in old.groups for name in group.candidates}
    return any(g.outcome not in outcomes and not names & {*g.candidates} for g in now.groups)

"""Which differences a reader needs, each with its ruling, and in which order. Pure."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from forge.criteria import Criterion
from forge.differences.types import Difference, DifferenceRuling
from forge.suites.breakage import PASSES, accepted
from forge.suites.names import function_of
from tournament.domain.differences import allowed, ruled_wrong, split_of
from tournament.evidence.same_tests import same_new_test


def with_rulings(found: Iterable[Difference], ruled: Mapping[str, Difference]) -> list[Difference]:
    """What the checks show now, and what was ruled on but shows no longer."""
    live = {one.id: one for one in found}
    for name, old in ruled.items():
        if name not in live and not old.breakage and old.count == 1:
            # An older record knew this test by another id.
            live = {k: one for k, one in live.items() if k in ruled or not _renames(one, old)}
        now = live.get(name, old)
        live[name] = now if _outgrown(old, now) else now.model_copy(update={"ruling": old.ruling})
    return list(live.values())


def _renames(one: Difference, old: Difference) -> bool:
    return (one.criterion, one.tests, one.groups) == (old.criterion, [old.input], old.groups)


def among_those_left(difference: Difference) -> Difference:
    """It is settled once the challengers whose outcomes kept it open have been withdrawn."""
    if not (ruling := difference.ruling) or difference.breakage:
        return difference
    outcomes = {group.outcome for group in difference.groups}
    gone = {*ruling.undecided} - outcomes
    update: dict[str, object] = {
        "right": [one for one in ruling.right if one not in gone],
        "undecided": [one for one in ruling.undecided if one not in gone],
    }
    if outcomes <= {*ruling.allowed}:
        update |= {"finding": "either", "allowed": [], "faulted": [], "asked": False}
    return difference.model_copy(update={"ruling": ruling.model_copy(update=update)})


def echoes(other: Difference, first: Difference) -> bool:
    """Whether `other` is about the same test, perhaps as edited, and tells no more apart."""
    if (other.kind, first.kind) != ("test", "test") or other.count > first.count:
        return False
    # In one suite, another case of the same function is another question.
    named = set() < {*other.tests} <= {first.input, *first.tests}
    if other.criterion == first.criterion and (other.tests or first.tests) and not named:
        return False
    sides = {name: n for n, group in enumerate(other.groups) for name in group.candidates}
    return (
        other.id != first.id
        and function_of(other.input) == function_of(first.input)
        and sides.keys() <= {name for group in first.groups for name in group.candidates}
        and all(len({sides[a] for a in g.candidates if a in sides}) < 2 for g in first.groups)
    )


def settled(difference: Difference) -> DifferenceRuling | None:
    """Its ruling, unless that only leaves it open."""
    ruling = difference.ruling
    return ruling if ruling and ruling.finding != "open" else None


def without_echoes(
    differences: Iterable[Difference], base_tests: Collection[str], criteria: Collection[Criterion]
) -> list[Difference]:
    """An edited test shows twice: as the base has it, and as its editor does. One is enough.

    So is one of a test that several candidates add.
    """
    kept: list[Difference] = []
    for one in differences:
        firsts = (first for first in kept if first.criterion in base_tests)
        echoed = any(settled(first) == settled(one) and echoes(one, first) for first in firsts)
        if not echoed and not any(
            first.open == one.open and same_new_test(one, first, criteria) for first in kept
        ):
            kept.append(one)
    return kept


def worth_telling(
    differences: Iterable[Difference],
    eliminated: Collection[str],
    reference: str | None,
    disputed: Collection[str] = (),
) -> list[Difference]:
    """Open ones between rivals first, then what put someone out, then the rest.

    An open one that only the eliminated show is left out. The base is never out for this: to
    differ from it is news even if it fails the task. Nor is a test left out on which a ruling could
    bring one of the `disputed` back.
    """
    ranked, seen = [], Counter[object]()
    for one in differences:
        one = _among_the_living(one, {*eliminated, reference}) if one.breakage else one
        living = [g for g in one.groups if {*g.candidates} - {*eliminated} - {reference}]
        asked = bool(one.ruling and one.ruling.asked)
        if one.open and (len(living) > 1 or (living and asked)):
            rank = 0
        elif ruled_wrong(one) - {reference}:
            rank = 1
        elif one.open and living and _departs_from_base(one, living[0].candidates, reference):
            rank = 2
        elif one.open and breakers(one) & {*disputed}:
            rank = 3
        elif not one.open and len(one.groups) > 1:
            rank = 3 if ruled_wrong(one) else 4
        else:
            continue
        # One answer may settle all that split the field alike, so each way comes once first.
        seen[rank, split_of(one)] += 1
        ranked.append(((rank, seen[rank, split_of(one)]), one))
    return [one for _, one in sorted(ranked, key=lambda pair: pair[0])]


def breakers(difference: Difference) -> set[str]:
    """Those who break this test of the base, with no ruling that accepts it."""
    fine = (PASSES, *accepted(difference))
    groups = difference.groups if difference.breakage else ()
    return {name for group in groups if group.outcome not in fine for name in group.candidates}


def _among_the_living(difference: Difference, out: set[str | None]) -> Difference:
    """A broken test is settled once all who give an undecided outcome are out."""
    if not (ruling := difference.ruling) or not ruling.undecided:
        return difference
    moot = {group.outcome for group in difference.groups if out >= {*group.candidates}}
    undecided = [one for one in ruling.undecided if one not in moot]
    right = [one for one in ruling.right if one in undecided or one not in ruling.undecided]
    ruling = ruling.model_copy(update={"right": right, "undecided": undecided})
    return difference.model_copy(update={"ruling": ruling}) if right else difference


def claim_of(difference: Difference) -> str:
    """What a ruling demands."""
    right = " or ".join(difference.ruling.right if difference.ruling else ())
    return f"{difference.input} {right or 'gives none of the outcomes that were ruled wrong'}"


def lead_in_doubt(name: str, differences: Iterable[Difference], base: str | None) -> set[str]:
    """Those who do not share an open departure of `name` from the base, with the base itself."""
    found: set[str] = set()
    for one in (one for one in differences if one.open):
        ours = next((group for group in one.groups if name in group.candidates), None)
        unsettled = ours and ours.outcome not in allowed(one)
        if ours and unsettled and _departs_from_base(one, ours.candidates, base):
            found.update(a for group in one.groups if group != ours for a in group.candidates)
    return found


def _departs_from_base(difference: Difference, names: list[str], reference: str | None) -> bool:
    """To pass a test that the base fails is no departure worth a question."""
    base = next((group for group in difference.groups if reference in group.candidates), None)
    if base is None or reference in names:
        return False
    return difference.kind != "test" or base.outcome == "passes"


def _outgrown(old: Difference, now: Difference) -> bool:
    """Whether someone came with yet another outcome, of which the ruling says nothing."""
    refereed = old.breakage and old.ruling and old.ruling.by == "referees"
    if not old.ruling or not (old.ruling.finding == "either" or refereed):
        return False
    outcomes = {group.outcome for group in old.groups}
    names = {name for group in old.groups for name in group.candidates}
    return any(g.outcome not in outcomes and not names & {*g.candidates} for g in now.groups)

"""Groups the inputs by how they split the candidates, and says what to run next. Pure.

Every input runs once. Those whose digests differ run again with another hash seed, and the
smallest of each group also in a process of their own, for their text. If an outcome then
changes, more seeds tell a change of order, and a second whole run tells a dependence on earlier
inputs.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from forge.differences.inside.comparing import LIMIT, TIMEOUT, raised
from forge.differences.looks import Look, Seen
from forge.differences.observing import Observing
from forge.observing.disputes import equivalents
from forge.observing.witness import View, Witness, same

MOST_LISTED = 20
FEW = 50
"""Up to so many inputs, the first run reports texts."""
_SEEDS = 8
_MOST_RUNS = 7
_SMALLEST = 2
Parts = tuple[tuple[str, ...], ...]
"""The candidates, by outcome."""


class Split(NamedTuple):
    parts: Parts
    indexes: list[int]
    """The smallest first."""


class Comparison:
    def __init__(self, observing: Observing, witnesses: Mapping[str, Witness]) -> None:
        self.observing, self.everyone = observing, witnesses
        self.witnesses = {name: one for name, one in witnesses.items() if one.wholes}

    @cached_property
    def stands_for(self) -> dict[int, list[int]]:
        """By the inputs that are compared one by one, all that they stand for."""
        return equivalents(self.observing, self.witnesses.values())

    def total(self, indexes: Iterable[int]) -> int:
        return sum(len(self.stands_for[index]) for index in indexes)

    @cached_property
    def views(self) -> dict[int, dict[str, View]]:
        return {
            index: {name: one.view(index) for name, one in self.witnesses.items()}
            for index in self.stands_for
        }

    @cached_property
    def unsteady(self) -> dict[str, set[str]]:
        """By label, those whose outcome changed on some input."""
        found: dict[str, set[str]] = {}
        for index, views in self.views.items():
            for name, view in views.items():
                if view.state in ("any order", "after others", "varies"):
                    found.setdefault(self._label(index), set()).add(name)
        return found

    def _label(self, index: int) -> str:
        return self.observing.labels[index] if self.observing.labels else ""

    @cached_property
    def parts(self) -> dict[int, Parts]:
        return {
            index: self._parts(views, self.unsteady.get(self._label(index), ()))
            for index, views in self.views.items()
        }

    @cached_property
    def splits(self) -> list[Split]:
        """Each way to split the field comes once before any comes again, and then the largest."""
        found: dict[object, Split] = {}
        for index, parts in self.parts.items():
            if len(parts) > 1:
                kinds = tuple(self.views[index][part[0]].kind for part in parts)
                key = (self._label(index), parts, kinds)
                found.setdefault(key, Split(parts, [])).indexes.append(index)
        for split in found.values():
            split.indexes.sort(key=self.observing.size)
        if self.observing.form == "programs":
            return list(found.values())
        ranked = sorted(found.values(), key=lambda split: -self.total(split.indexes))
        firsts = {split.parts: split for split in reversed(ranked)}
        return sorted(ranked, key=lambda split: firsts[split.parts] is not split)

    @property
    def listed(self) -> list[Split]:
        if self.observing.form == "programs":
            return self.splits
        return self.splits[: max(MOST_LISTED, len({split.parts for split in self.splits}))]

    def _parts(self, views: Mapping[str, View], unsteady: Collection[str]) -> Parts:
        standard = self.observing.same_as
        counted = {
            name: view for name, view in views.items() if self._counts(name, views, unsteady)
        }
        if standard and standard not in counted:
            return ()
        loosely = any(view.state == "any order" for view in counted.values())
        by_kind = bool(standard) and counted[standard or ""].state == "varies"
        parts: list[list[str]] = []

        def together(a: str, b: str) -> bool:
            first, second = counted[a], counted[b]
            if by_kind or not (first.seen and second.seen):
                return first.kind == second.kind
            # One whose order changes elsewhere may have kept it here by chance.
            if loosely and (a in unsteady) != (b in unsteady):
                return False
            if loosely and a in unsteady and "varies" not in (first.state, second.state):
                return _best(first).loose == _best(second).loose
            if (first.state == "varies") != (second.state == "varies"):
                return False
            return same(_best(first), _best(second), self.observing)

        # The standard first, since being within a tolerance does not carry over from pair to pair.
        for name in sorted(counted, key=lambda name: (name != standard, name)):
            part = next((part for part in parts if together(part[0], name)), None)
            parts.append([name]) if part is None else part.append(name)
        return tuple(map(tuple, parts))

    def _counts(self, name: str, views: Mapping[str, View], unsteady: Collection[str]) -> bool:
        view, standard = views[name], self.observing.same_as
        if view.state in ("once", "steady", "any order"):
            return True
        if view.state == "hangs" and self.observing.hangs:
            return True
        if view.state == "unseen" or not standard:
            return False
        if view.state == "hangs":
            return name != standard
        if view.state == "after others":
            return True
        if name == standard or (standard in views and views[standard].state == "varies"):
            return len({one.kind for one in view.seen}) == 1
        # Two outcomes could be a clock that turned between two runs.
        return standard not in unsteady and len({one.digest for one in view.seen}) > 2

    @cached_property
    def next_looks(self) -> dict[str, Look]:
        """By candidate. Everyone is at the same step, so that no clock can favour one."""
        few = self.observing.count <= FEW
        fresh = {a: Look(texts=few) for a, one in self.everyone.items() if _untried(one)}
        if fresh or len(self.witnesses) < 2:
            return fresh
        for step in (self._again, self._more_seeds, self._whole_again, self._for_texts):
            looks = {a: look for a, look in step() if len(self.witnesses[a].usual) < _MOST_RUNS}
            if looks:
                return looks
        return {}

    def hanging(self) -> Iterator[tuple[str, Look]]:
        """A timeout may be the machine's load. One input, run alone, settles it."""
        standard = self.witnesses.get(self.observing.same_as or "")
        for name, witness in self.witnesses.items():
            if standard and not witness.alone:
                slow = [
                    index
                    for index, views in self.views.items()
                    if views[name].why.startswith(LIMIT) and standard.view(index).seen
                ]
                if slow:
                    yield name, Look((min(slow, key=self.observing.size),), apart=1)
            elif self.observing.hangs and not witness.alone:
                # The first, since an examiner begins with the task's own example.
                slow = [
                    index
                    for index, views in self.views.items()
                    if views[name].why.startswith(TIMEOUT) and any(_ends(v) for v in views.values())
                ]
                if slow:
                    yield name, Look((min(slow),), apart=1)

    def _again(self) -> Iterator[tuple[str, Look]]:
        for name, witness in self.witnesses.items():
            if once := [i for i in self._contested if witness.view(i).state == "once"]:
                yield name, self._look(once, (2,))

    def _more_seeds(self) -> Iterator[tuple[str, Look]]:
        doubtful = self._contested
        if self.observing.form == "programs":
            doubtful = [i for i in doubtful if self._may_be_order(i)]
        else:
            doubtful = [index for index in doubtful if self._label(index) in self.unsteady]
        for name, witness in self.witnesses.items():
            own = [index for index in doubtful if witness.view(index).seen]
            if own and len(witness.sightings) < _SEEDS:
                yield name, self._look(own, tuple(range(3, _SEEDS + 1)))

    def _may_be_order(self, index: int) -> bool:
        views = self.views[index].values()
        return any(view.state == "any order" for view in views) and len(self.parts[index]) > 1

    def _whole_again(self) -> Iterator[tuple[str, Look]]:
        varying = any(v.state == "varies" for views in self.views.values() for v in views.values())
        if varying and self.observing.same_as:
            for name in sorted(self.unsteady[""]):
                if len(self.witnesses[name].wholes) < 2:
                    yield name, Look(texts=self.observing.count <= FEW)

    def _for_texts(self) -> Iterator[tuple[str, Look]]:
        for name, witness in self.witnesses.items():
            views = {split.indexes[0]: witness.view(split.indexes[0]) for split in self.listed}
            bare = [
                i for i, v in views.items() if v.state in ("steady", "any order") and not v.text
            ]
            if bare:
                yield name, Look(tuple(bare), len(bare), (2,))

    @cached_property
    def _contested(self) -> list[int]:
        """The disputed inputs on which at least two gave an outcome, or one did and one hung."""
        return [
            index
            for index, views in self.views.items()
            if len(self.parts[index]) > 1
            or len({one.digest for view in views.values() for one in view.seen}) > 1
        ]

    def _look(self, indexes: list[int], seeds: tuple[int, ...]) -> Look:
        smallest = {index for split in self.listed for index in split.indexes[:_SMALLEST]}
        first = [index for index in indexes if index in smallest]
        rest = sorted({each for index in indexes for each in self.stands_for[index]} - {*first})
        return Look((*first, *rest), len(first), seeds)


def _untried(witness: Witness) -> bool:
    """A failure to load, or of the whole cell, must show twice too."""
    return not witness.wholes and len(witness.usual) < 2


def _ends(view: View) -> bool:
    return bool(view.seen) and not raised(view.kind)


def _best(view: View) -> Seen:
    return next((one for one in view.seen if one.loose), view.seen[0])

"""The arguments to try on a function: those that were seen, near them, and from its hints."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain, islice, zip_longest
from random import Random

from forge.search.calls import Names, lacking, without_defaults
from forge.search.corners import corners
from forge.search.plan import RECEIVER, Arguments, Function, SearchPlan, Types
from forge.search.prose import prose
from forge.search.turns import in_turns
from forge.search.varying import simplifications, variations
from forge.search.written import is_literal

_MOST_VARIED = 30
_MOST_CONSTANTS = 12


class NoInputs(ValueError):
    """Nothing says what the function takes."""


def get_ready(plan: SearchPlan) -> None:
    """Import Hypothesis, which is slow, if there are hints for it."""
    if any(one.hint and one.kind[0] != "*" for own in plan.functions for one in own.parameters):
        import_module("forge.search.hints")


def draw(
    function: Function,
    seen: Sequence[Arguments],
    types: Types,
    names: Names,
    count: int,
    *,
    other_types: bool = True,
) -> list[Arguments]:
    """At most `count`, the same each time. `other_types` also tries 2.5 where 2 was seen."""
    chance = Random(function.name)
    seen = [without_defaults(function, one) for one in (*function.written, *seen)]
    pools = _pools(function, seen, types, names, count)
    needed = lacking(function.parameters, {})
    needed += [RECEIVER] * (function.kind in ("method", "property"))
    if unknown := [name for name in needed if not pools[name]]:
        what = "self" if RECEIVER in unknown else unknown[0]
        raise NoInputs(f"no test or type hint gives a value for {what} that can be built again")
    constants = list(map(ast.literal_eval, function.constants[:_MOST_CONSTANTS]))

    def completed(given: Arguments) -> Arguments:
        return {name: chance.choice(pools[name]) for name in needed} | given

    def mixed() -> Arguments:
        """An earlier one, or none, with values from elsewhere, and perhaps varied again."""
        given = completed(chance.choice(drawn) if chance.random() < 0.6 else {})
        for name in (name for name, pool in pools.items() if pool and name[0] != "*"):
            if chance.random() < 0.3 and name not in in_order:
                given[name] = chance.choice(pools[name])
        if given and chance.random() < 0.5:
            name = chance.choice(list(given))
            near = list(variations(given[name], constants, chance, other_types=other_types))
            given[name] = chance.choice(near)[1] if near else given[name]
        return given

    drawn: list[Arguments] = []
    in_order = {one.name for one in function.parameters if one.kind == "positional" and one.default}
    starts = list(distinct(map(completed, seen or [{}] * 8)))
    varied = starts if len(starts) <= _MOST_VARIED else chance.sample(starts, _MOST_VARIED)
    near = _near(function, varied, pools, constants, chance, other_types)
    optional = (one for one in function.parameters if one.kind != "positional")
    sizes = {one.name: one.default for one in optional if one.default and one.default.isdigit()}
    every = chain(
        starts[: max(1, count // 4)],
        islice(corners(starts, pools, constants, chance), count // 6),
        islice(near, count // 2),
        prose([sizes | one for one in starts], Random(function.name), count // 6),
        (mixed() for _ in range(count * 4)),
        near,
    )
    for one in islice(distinct(without_defaults(function, one) for one in every), count):
        drawn.append(one)
    return drawn


def _pools(
    function: Function, seen: Sequence[Arguments], types: Types, names: Names, count: int
) -> dict[str, list[str]]:
    """By parameter, the values that are known to suit it."""
    pools: dict[str, list[str]] = defaultdict(list)
    for name, value in (pair for one in seen for pair in one.items()):
        pools[name].append(value)
    wanted = {one.name: one.hint for one in function.parameters if one.kind not in ("*", "**")}
    if function.kind in ("method", "property") and not pools[RECEIVER]:
        wanted[RECEIVER] = function.name.split(".")[-2]
    if any(wanted.values()):
        from forge.search.hints import Hints

        hints = Hints(function.module, types, names)
        most = max(8, count // (10 if seen else 2))
        drawn = {hint: hints.values(hint, most) for hint in dict.fromkeys(wanted.values()) if hint}
        for name, hint in wanted.items():
            pools[name] += drawn.get(hint or "", [])
    for one in function.parameters:
        if one.unused and one.name in wanted and not (one.default or pools[one.name]):
            pools[one.name] = ["None"]
    if RECEIVER in wanted and not pools[RECEIVER] and wanted[RECEIVER] not in types.classes:
        # Its constructor is inherited from elsewhere, and may well need no argument.
        pools[RECEIVER] = [names.of(function.module, function.name.rpartition(".")[0]) + "()"]
    return pools


def _near(
    function: Function,
    starts: Sequence[Arguments],
    pools: dict[str, list[str]],
    constants: Sequence[object],
    chance: Random,
    other_types: bool,
) -> Iterator[Arguments]:
    """Every kind of change is tried on every parameter before any is tried twice."""
    optional = (one for one in function.parameters if one.kind != "positional")
    defaults = {
        one.name: one.default for one in optional if one.default and is_literal(one.default)
    }
    kinds: dict[tuple[str, str], list[Arguments]] = defaultdict(list)
    for start in starts:
        for name, value in (defaults | start).items():
            for kind, new in variations(value, constants, chance, other_types=other_types):
                kinds[name, kind].append(start | {name: new})
            if pools.get(name):
                kinds[name, "other"].append(start | {name: chance.choice(pools[name])})
    for alike in kinds.values():
        chance.shuffle(alike)
    return in_turns(kinds.values())


def distinct(every: Iterable[Arguments]) -> Iterator[Arguments]:
    known = set()
    for one in every:
        if (key := frozenset(one.items())) not in known:
            known.add(key)
            yield one


def simpler(function: Function, arguments: Arguments, count: int) -> list[Arguments]:
    """With an optional argument left out, or one argument simplified, or several of them."""
    optional = [
        one.name
        for one in function.parameters
        if one.default and one.kind != "positional" and "*0" not in arguments
    ]
    fewer = [
        {name: value for name, value in arguments.items() if name != gone}
        for gone in arguments
        if gone in optional or gone.startswith("**")
    ]
    choices = {name: simplifications(value) for name, value in arguments.items()}
    rows = zip_longest(*([arguments | {name: new} for new in own] for name, own in choices.items()))
    single = [one for row in rows for one in row if one]
    chance = Random(0)
    several = (
        {
            name: chance.choice([value, chance.choice(choices[name] or [value])])
            for name, value in chance.choice([arguments, *fewer]).items()
        }
        for _ in range(count)
    )
    return list(islice(distinct(chain(fewer, single, several)), count))

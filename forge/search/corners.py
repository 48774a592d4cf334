"""Inputs that set several arguments together, which independent draws seldom do."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from random import Random

from forge.search.plan import Arguments
from forge.search.written import is_literal

_PLAINEST: dict[type, list[object]] = {
    int: [0, 1, -1, 2],
    float: [0.0, 1.0, 0.5, -1.0],
    str: ["", "a"],
    bytes: [b"", b"a"],
}
_MOST_SAMPLED = 20
_ROUNDS = 60


def corners(
    starts: Sequence[Arguments],
    pools: Mapping[str, Sequence[str]],
    constants: Sequence[object],
    chance: Random,
) -> Iterator[Arguments]:
    """Those of one type all zero, all equal, all near a constant, and floats all in 0 to 1."""
    alike: dict[type, list[str]] = defaultdict(list)
    for name, pool in pools.items():
        kinds = {type(ast.literal_eval(one)) for one in pool[:_MOST_SAMPLED] if is_literal(one)}
        kinds -= {int} if float in kinds else set()
        for kind in _PLAINEST:
            if kind in kinds and any(name in start for start in starts):
                alike[kind].append(name)

    def each(kind: type, names: list[str]) -> Iterator[Arguments]:
        marks = [one for one in constants if type(one) is kind]
        if kind is float:
            marks += [one for one in constants if type(one) is int]
        for value in (*_PLAINEST[kind], *marks):
            yield dict.fromkeys(names, repr(value))
        numbers = [one for one in marks if isinstance(one, int | float) and abs(one) < 1e300]
        for _ in range(_ROUNDS):
            if len(names) > 1:
                yield dict.fromkeys(names, chance.choice(pools[names[0]]))
            if kind is float:
                yield {name: repr(round(chance.random(), 2)) for name in names}
            if numbers:
                centre = chance.choice(numbers)
                yield {name: repr(_near(centre, kind, chance)) for name in names}

    rows = zip_longest(*(each(kind, names) for kind, names in alike.items()))
    for some in (one for row in rows for one in row if one):
        start = chance.choice(starts)
        yield start | {name: value for name, value in some.items() if name in start}


def _near(centre: float, kind: type, chance: Random) -> float:
    if kind is int:
        return centre + chance.randint(-1, 1)
    return float(f"{centre + (centre or 1) * chance.uniform(-0.1, 0.1):.3g}")

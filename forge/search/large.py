"""Integers that floats and machine words cannot hold, and when one was taken as a size."""

import re
from collections.abc import Collection, Sequence

from forge.search.plan import Arguments, Function
from forge.search.trials import Trial
from forge.search.varying import places, with_value

PROBES = 2
"""So many come first, and are so large that no size or count can be met."""
_MOST_PLACES = 4
_PRIME = 10**30 + 57
_BOUNDS = (2**31, 2**32, 2**53, 2**63, 2**64, 10**30)
_LARGE = [sign * (one + step) for step in (1, -1, 0, 3, 22) for one in _BOUNDS for sign in (1, -1)]
_TOO_LARGE_A_SIZE = re.compile(
    r"raises RecursionError|raises (OverflowError|ValueError|IndexError|error|PatternError): .*"
    r"(index-sized|ssize_t|sys\.maxsize|[Tt]oo many (decimal )?digits|string conversion|too long"
    r"|(width|precision|array is) too big|repetition number|Maximum allowed|should not exceed)"
)


def with_large_integers(
    function: Function, drawn: Sequence[Arguments]
) -> dict[tuple[str, ...], list[Arguments]]:
    """By the parameters that hold them: each alone, and then all with neighbouring numbers."""
    hints = {one.name: one.hint or "" for one in function.parameters}
    floats = {name for name, hint in hints.items() if "float" in hint and "int" not in hint}
    starts: dict[tuple[str, ...], list[Arguments]]
    starts = {(name,): own for name, own in places(drawn, int) if name not in floats}
    starts = dict(list(starts.items())[:_MOST_PLACES])
    if len(every := tuple(name for (name,) in starts)) > 1:
        starts[every] = starts[every[:1]]

    def changed(start: Arguments, names: Sequence[str], value: int) -> Arguments:
        held = enumerate(name for name in names if name in start)
        return start | {a: with_value(start[a], int, value - n) or start[a] for n, a in held}

    values = [_PRIME] * PROBES + _LARGE
    return {
        names: [changed(own[n % len(own)], names, value) for n, value in enumerate(values)]
        for names, own in starts.items()
    }


def within_limits(trial: Trial, among: Collection[str], old: str | None) -> bool:
    """Everyone ended, and nobody was refused a size by Python itself."""
    return (
        all(name in trial.outcomes or name in trial.unimported for name in among)
        and not any(map(_TOO_LARGE_A_SIZE.match, trial.outcomes.values()))
        and not trial.outcomes.get(old or "", "").startswith("raises OverflowError")
    )

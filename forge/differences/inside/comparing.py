"""When two outcomes, as text, are the same. The host and the cell both go by this."""

from __future__ import annotations

import math
import re

TOLERANCE = 1e-12
ANY_ORDER = "\n(in an order that changes from run to run)"
HAS_DEFAULT = " with a default for missing keys"
LIMIT = "meets a limit: "
"""Starts an outcome that says nothing of the candidate."""
TIMEOUT = LIMIT + "no end after "

# Quoted text is matched only to be passed over: a number in a string is not rounded.
_FLOAT = re.compile(
    r"""(?<!\w)b?(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
    r"|(?<![\w.:])(-?\d+(?:\.\d+(?:e[+-]\d+)?|e[+-]\d+))(?!\w|\.\d)"
)
_MESSAGE = re.compile(r"(raises [^\s:]+): .*")


def raised(outcome: str) -> bool:
    return outcome.startswith("raises ")


def kind_of(outcome: str) -> str:
    """Such as `returns` or `raises ValueError`."""
    if outcome.startswith(("returns", "prints")):
        return "returns" if outcome[0] == "r" else "prints"
    if raised(outcome):
        return outcome.partition("\n")[0].partition(":")[0]
    return TIMEOUT if outcome.startswith(TIMEOUT) else outcome.partition("\n")[0]


def compared(outcome: str, messages: bool = False) -> str:
    """The part that counts."""
    if messages or not (match := _MESSAGE.match(outcome)):
        return outcome
    return match[1] + outcome[match.end() :]


def without_floats(text: str) -> tuple[str, list[float]]:
    floats = []

    def take(match: re.Match[str]) -> str:
        # 1.10 is a version or a format: Python would have written the float as 1.1.
        if not match[1] or repr(float(match[1])) != match[1]:
            return match[0]
        floats.append(float(match[1]))
        return "\0"

    return _FLOAT.sub(take, text), floats


def close(first: list[float], second: list[float], relative: float, absolute: float) -> bool:
    return len(first) == len(second) and all(
        math.isclose(one, second[n], rel_tol=relative, abs_tol=absolute)
        for n, one in enumerate(first)
    )


def unordered(text: str) -> str:
    return "".join(sorted(text))


def alike(
    outcome: str,
    wanted: str,
    tolerance: float = TOLERANCE,
    absolute_tolerance: float = 0,
    messages: bool = False,
) -> bool:
    first, second = compared(outcome, messages), compared(wanted, messages)
    if first.endswith(ANY_ORDER) and second.endswith(ANY_ORDER):
        return unordered(first) == unordered(second)
    (first, ours), (second, theirs) = without_floats(first), without_floats(second)
    return first == second and close(ours, theirs, tolerance, absolute_tolerance)

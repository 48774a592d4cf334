"""The program that shows a call's outcome to a person."""

import ast
from collections.abc import Sequence

from forge.differences.observing import Observing

_TRY = """\
try:
{steps}
except Exception as error:
    print(f"raises {{type(error).__name__}}: {{error}}")
"""
_BY_KIND = (
    ("returns <iterator of", "list(result)"),
    ("returns ndarray(", "result.tolist()"),
    ("returns <coroutine", "repr(result)"),
    ("returns <", 'repr(result), getattr(result, "__dict__", "")'),
)


def program_for(observing: Observing, index: int, outcomes: Sequence[str], module: str) -> str:
    """`module` is the name by which the candidates' own module is imported."""
    if observing.form == "programs":
        return observing.arguments(index)
    head, call = [observing.prelude.strip()], observing.name(index).strip()
    steps: list[str] = []
    if observing.call:
        home, _, path = observing.call.rpartition(":")
        if observing.form == "source":
            head.insert(0, f"from {home or module} import *")
        elif "nan" in call or "inf" in call:
            head.append("from math import inf, nan")
        head.append(f"from {home or module} import {path.partition('.')[0]}")
    watched: list[str] = []
    if any("\nand changes " in outcome for outcome in outcomes):
        call, steps, watched = _with_named_arguments(call)
    if any(outcome.startswith("returns <coroutine") for outcome in outcomes):
        head.insert(0, "import asyncio")
        call = f"asyncio.run({call})"
    steps.append(f"result = {call}")
    every = (way for start, way in _BY_KIND if all(o.startswith(start) for o in _values(outcomes)))
    steps.append(f'print("returns", {next(every, "repr(result)")})')
    steps += [f'print("{one} is now", getattr({one}, "__dict__", {one}))' for one in watched]
    body = _TRY.format(steps="\n".join(f"    {step}" for step in steps))
    return "\n".join([*filter(None, head), "", body]).lstrip("\n")


def _values(outcomes: Sequence[str]) -> list[str]:
    return [one for one in outcomes if one.startswith("returns")] or [""]


def _with_named_arguments(source: str) -> tuple[str, list[str], list[str]]:
    """The call, the assignments before it, and the names that they bind."""
    try:
        call = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        return source, [], []
    steps: dict[str, str] = {}

    def named(node: ast.expr, name: str) -> ast.expr:
        if isinstance(node, ast.Constant | ast.Starred):
            return node
        steps[name] = f"{name} = {ast.unparse(node)}"
        return ast.Name(name)

    if isinstance(call, ast.Call):
        if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Call):
            call.func.value = named(call.func.value, "self")
        call.args = [named(one, f"argument_{n}") for n, one in enumerate(call.args, 1)]
        for keyword in call.keywords:
            keyword.value = named(keyword.value, f"argument_{keyword.arg or 'keywords'}")
    return ast.unparse(call), list(steps.values()), list(steps)

"""Tells an exception that code raises on purpose from one that it meets by accident."""

import ast
import builtins
from collections.abc import Sequence

Refusal = tuple[str, str]
"""A built-in exception's name, and a piece of the message that a `raise` gives it."""

_ACCIDENTS = ("error", "InvalidOperation", "JSONDecodeError", "PatternError", "UFuncTypeError")


def refusals_in(tree: ast.Module | None) -> tuple[Refusal, ...]:
    found = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Raise) and node.exc:
            name = ast.unparse(getattr(node.exc, "func", node.exc))
            values = (one.value for one in ast.walk(node.exc) if isinstance(one, ast.Constant))
            text = max((one for one in values if isinstance(one, str)), key=len, default="")
            piece = max(text.replace("{", "%").replace("\n", "%").split("%"), key=len)
            if hasattr(builtins, name) and (text or not getattr(node.exc, "args", ())):
                found.add((name, piece[2:60] or piece))
    return tuple(sorted(found))


def on_purpose(outcome: str, refusals: Sequence[Refusal]) -> bool:
    """It raises an exception of the project's own, or one that its module spells out."""
    if not outcome.startswith("raises "):
        return False
    name, _, message = outcome.removeprefix("raises ").partition("\n")[0].partition(": ")
    if not hasattr(builtins, name):
        return name not in _ACCIDENTS
    return any(name == own and (text in message if text else not message) for own, text in refusals)

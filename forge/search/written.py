"""Calls with literal arguments that tests and docstrings spell out."""

import ast
import re
from collections.abc import Iterable, Iterator

from forge.search.definitions import parse
from forge.search.plan import Arguments, Function

_EXAMPLE = re.compile(r"^\s*>>> (.*)$", re.MULTILINE)
_MOST, _LONGEST = 40, 400


def is_literal(node: ast.expr | str) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return False
    return True


def calls_in(source: str) -> list[ast.Call]:
    trees = [parse(source), *map(parse, _EXAMPLE.findall(source))]
    return [node for tree in trees if tree for node in ast.walk(tree) if isinstance(node, ast.Call)]


def called_name(function: Function) -> str:
    return function.name.split(".")[-2 if function.kind == "constructor" else -1]


def written_calls(function: Function, calls: Iterable[ast.Call]) -> tuple[Arguments, ...]:
    name = called_name(function)
    own = (c for c in calls if name in (getattr(c.func, "id", ""), getattr(c.func, "attr", "")))
    found = {repr(one): one for call in own for one in _bound(function, call)}
    return tuple(one for text, one in found.items() if len(text) <= _LONGEST)[:_MOST]


def _bound(function: Function, call: ast.Call) -> Iterator[Arguments]:
    """The call's arguments by parameter, if they are literals and fit the function."""
    kinds = {one.name: one.kind for one in function.parameters}
    names = [name for name, kind in kinds.items() if kind in ("positional", "either")]
    if "*" in kinds.values():
        names += [f"*{n}" for n in range(len(call.args))]
    given = dict(zip(names, call.args, strict=False))
    for keyword in call.keywords:
        named = kinds.get(keyword.arg or "") in ("either", "keyword")
        if not keyword.arg or not (named or "**" in kinds.values()):
            return
        given[keyword.arg if named else f"**{keyword.arg}"] = keyword.value
    if len(call.args) <= len(names) and all(map(is_literal, given.values())):
        yield {name: ast.unparse(value) for name, value in given.items()}

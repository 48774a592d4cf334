"""Whether a call's arguments have the types that the hints name, or else that the tests pass."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest

from forge.search.plan import RECEIVER, Arguments, Function, Parameter, Types
from forge.search.written import is_literal

_DEEPEST = 6
_CONTAINERS = ("list", "tuple", "set", "dict")
_BUILT_IN = ("none", "bool", "int", "float", "complex", "str", "bytes", *_CONTAINERS)
_ACCEPTS: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in _BUILT_IN},
    "float": ("int", "float"),
    "complex": ("int", "float", "complex"),
    "sequence": ("list", "tuple", "str", "bytes"),
    "mutablesequence": ("list",),
    **dict.fromkeys(("abstractset", "mutableset"), ("set",)),
    **dict.fromkeys(("mapping", "mutablemapping"), ("dict",)),
    **dict.fromkeys(("iterable", "collection"), (*_CONTAINERS, "str", "bytes")),
    **dict.fromkeys(("any", "object", "hashable"), _BUILT_IN),
}
"""By hint, in lower case. `True` is no `int` here, since it prints as none."""

Hint = ast.expr | None
Nodes = Sequence[ast.expr]


def fits(function: Function, arguments: Arguments, seen: Sequence[Arguments], types: Types) -> bool:
    """Also within containers and constructor calls. Where nothing is known, anything fits."""
    calls = (*function.written, *seen)
    for key, value in arguments.items():
        place = _place(key)
        parameter = next(
            (one for one in function.parameters if key == one.name or place[:2] == one.kind),
            Parameter(name=RECEIVER),
        )
        passed = {text for call in calls for name, text in call.items() if _place(name) == place}
        examples = [node for node in map(_parsed, passed) if node]
        if (node := _parsed(value)) and not _fits_parameter(node, parameter, examples, types):
            return False
    return True


def _place(key: str) -> str:
    """All of `*args` is one place."""
    return "*" if key[1:].isdigit() and key[0] == "*" else key


@lru_cache(maxsize=4096)
def _parsed(source: str | None) -> ast.expr | None:
    try:
        return ast.parse((source or "").strip(), mode="eval").body
    except (SyntaxError, ValueError):
        return None


def _fits_parameter(node: ast.expr, parameter: Parameter, examples: Nodes, types: Types) -> bool:
    if default := _parsed(parameter.default):
        if ast.dump(default) == ast.dump(node):
            return True
        examples = [*examples, default] if is_literal(default) else examples
    return _fits(node, _parsed(parameter.hint), examples, types)


def _fits(node: ast.expr, hint: Hint, examples: Nodes, types: Types) -> bool:
    """`examples` is what the tests pass in the same place."""
    kind = _kind(node)
    alike = [one for one in examples if _kind(one) == kind]
    if kind not in _BUILT_IN:
        # No variation changes an object's class, only what it is built from.
        return not isinstance(node, ast.Call) or _call_fits(node, alike, types)
    choices = list(_choices(hint, types, 0))
    for name, parts in choices:
        if name == "Literal":
            if any(not is_literal(one) or ast.dump(one) == ast.dump(node) for one in parts):
                return True
        elif kind in _ACCEPTS.get(name.lower(), ()) and name not in types.classes:
            inner = [ast.Name(name)] * 2 if _ACCEPTS[name.lower()] is _BUILT_IN else parts
            if _items_fit(node, inner, name.lower() == "tuple" and bool(parts), alike, types):
                return True
    known = {"Literal", *types.classes, *types.enums}
    if all(name in known or name.lower() in _ACCEPTS for name, _ in choices):
        return False
    # None alone says that an argument is optional, and nothing of its type.
    kinds = set(map(_kind, examples))
    usual = kinds <= {"none"} or any(kind in _ACCEPTS.get(one, ()) for one in kinds)
    return usual and _items_fit(node, (), False, alike, types)


def _kind(node: ast.expr) -> str:
    """The name of its built-in type, or of what it calls."""
    node = node.operand if isinstance(node, ast.UnaryOp) else node
    if isinstance(node, ast.Constant):
        return "none" if node.value is None else type(node.value).__name__
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2]
    return type(node).__name__.lower()


def _choices(hint: Hint, types: Types, depth: int) -> Iterator[tuple[str, Nodes]]:
    """The members of a union, each with what it has in brackets. An unreadable one has no name."""
    parts: Nodes = []
    if isinstance(hint, ast.Subscript):
        parts = hint.slice.elts if isinstance(hint.slice, ast.Tuple) else [hint.slice]
        hint = hint.value
    name = ast.unparse(hint).rpartition(".")[2] if hint and depth < _DEEPEST else ""
    members: Sequence[Hint] = []
    if name and isinstance(hint, ast.Constant) and isinstance(hint.value, str):
        members = [_parsed(hint.value)]
    elif name and isinstance(hint, ast.BinOp):
        members = [hint.left, hint.right]
    elif name in types.aliases:
        members = [_parsed(types.aliases[name])]
    elif parts and name in ("Union", "Optional", "Annotated", "Final"):
        members = parts if name == "Union" else parts[:1]
        members = [*members, *[ast.Constant(None)] * (name == "Optional")]
    else:
        yield name, parts
    for one in members:
        yield from _choices(one, types, depth + 1)


def _items_fit(node: ast.expr, parts: Nodes, is_tuple: bool, alike: Nodes, types: Types) -> bool:
    hints: list[Hint] = [*parts, None, None]
    items = getattr(node, "elts", [])
    if is_tuple and ast.unparse(parts[-1]) != "...":
        theirs = [getattr(one, "elts", []) for one in alike]
        return len(items) == len(parts) and all(
            _fits(one, parts[n], [own[n] for own in theirs if own[n:]], types)
            for n, one in enumerate(items)
        )
    for field, hint in (("elts", hints[0]), ("keys", hints[0]), ("values", hints[1])):
        examples = [item for one in alike for item in getattr(one, field, ()) if item]
        if not all(_fits(one, hint, examples, types) for one in getattr(node, field, ()) if one):
            return False
    return True


def _call_fits(node: ast.Call, alike: Nodes, types: Types) -> bool:
    named = {one.name: one for one in types.classes.get(_kind(node), ()) if one.kind[0] != "*"}

    def given(call: ast.Call) -> dict[str, ast.expr]:
        placed = enumerate(zip_longest(named, call.args))
        by_place = {name or str(n): value for n, (name, value) in placed if value}
        return by_place | {one.arg or "": one.value for one in call.keywords}

    theirs = [given(one) for one in alike if isinstance(one, ast.Call)]
    for name, value in given(node).items():
        examples = [one[name] for one in theirs if name in one]
        if not _fits_parameter(value, named.get(name) or Parameter(name=name), examples, types):
            return False
    return True

"""Which tests of a Python file an edit bears on: its own, and those that use what it changed."""

import ast
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
EVERYTHING = ""
"""The name of the statements that bear on every test of their file."""


class Definition(NamedTuple):
    code: str
    uses: frozenset[str]


Definitions = dict[str, Definition]
"""By `name`, or `Class::member`."""


def parse(text: str) -> ast.Module:
    """What this Python cannot read counts as one long string."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([ast.Expr(ast.Tuple([ast.Constant(text)], ast.Load()))], [])


def definitions(text: str) -> Definitions:
    found: Definitions = {}
    for name, node in _named(parse(text).body):
        before = found.get(name, Definition("", frozenset()))
        found[name] = Definition(before.code + _code(node), before.uses | frozenset(_uses(node)))
    return found


def _code(node: ast.AST) -> str:
    """Flat, since a long expression is too deep for `ast.dump`."""
    return repr(
        [
            (type(each).__name__, [_shallow(value) for _, value in ast.iter_fields(each)])
            for each in ast.walk(node)
        ]
    )


def _shallow(value: object) -> object:
    if isinstance(value, list):
        return [_shallow(each) for each in value]
    return ... if isinstance(value, ast.AST) else value


def _named(body: list[ast.stmt], owner: str = "") -> Iterator[tuple[str, ast.AST]]:
    prefix = f"{owner}::" if owner else ""
    for node in body:
        if isinstance(node, _FUNCTIONS):
            autouse = any("autouse" in ast.unparse(each) for each in node.decorator_list)
            implicit = autouse or node.name.lower().startswith(("setup", "teardown"))
            yield owner if implicit else prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            heading = [*node.bases, *node.decorator_list, *(each.value for each in node.keywords)]
            yield prefix + node.name, ast.Tuple(heading, ast.Load())
            yield from _named(node.body, prefix + node.name)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            source = ast.Constant(getattr(node, "module", None))
            for alias in node.names:
                name = (alias.asname or alias.name).partition(".")[0]
                yield prefix + name, ast.Tuple([source, ast.Constant(alias.name)], ast.Load())
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            for name in ({*_bound(node)} - {"pytestmark"} if not owner else ()) or [owner]:
                yield name, node


def _bound(node: ast.AST) -> Iterator[str]:
    for each in ast.walk(node):
        if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store):
            yield each.id
        elif isinstance(each, (*_FUNCTIONS, ast.ClassDef)):
            yield each.name
        elif isinstance(each, ast.alias):
            yield each.asname or each.name


def _uses(node: ast.AST) -> Iterator[str]:
    """Also parameters and strings, which may name fixtures."""
    for each in ast.walk(node):
        for field in ("id", "attr", "arg", "value"):
            if isinstance(word := getattr(each, field, None), str) and word.isidentifier():
                yield word


def changed(own: Definitions, other: Definitions) -> set[str]:
    return {name for name in own if name not in other or other[name].code != own[name].code}


def affected(own: Definitions, names: set[str], words: set[str]) -> set[str]:
    """`names`, and whatever uses them or any of `words`, however indirectly."""
    names, words = {*names}, {*words}
    while True:
        words |= {name.rpartition("::")[2] for name in names}
        users = {name for name in own if own[name].uses & words} - names
        if not users:
            return names
        names |= users


def examples(text: str) -> set[str]:
    """The strings that hold doctests, from the first example on."""
    values = (getattr(node, "value", None) for node in ast.walk(parse(text)))
    strings = (value for value in values if isinstance(value, str) and ">>>" in value)
    return {" ".join(string[string.index(">>>") :].split()) for string in strings}

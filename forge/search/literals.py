"""Inputs made of the words and numbers that a function and its data spell out."""

import ast
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from importlib import import_module
from itertools import islice, zip_longest
from typing import Any

from forge.search.definitions import Def, definitions, parse
from forge.search.plan import Arguments, Function
from forge.search.varying import places, with_value

_MOST, _MOST_MATCHES, _MOST_PLACES = 200, 8, 3
_LONGEST, _LONGEST_PATTERN = 40, 2000
_LARGEST = 2**21
"""Larger numbers mostly become sizes and counts that no call finishes."""
_JOINED = ("{}", "{}_text", "some_{}", "a {} b", "x{}", "{}x")
_CLASSES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}
# Python has no public way to read a pattern.
_PARSER: Any = import_module("re._parser")


def literals_of(sources: Iterable[str], names: Collection[str]) -> tuple[str, ...]:
    """Of these definitions and all that they use, in each version of a module. Nearest first."""
    rows = zip_longest(*(_values(_reached(source, names)) for source in dict.fromkeys(sources)))
    found = dict.fromkeys(repr(one) for row in rows for one in row if one is not None)
    return tuple(found)[:_MOST]


def _reached(source: str, names: Collection[str]) -> list[ast.stmt]:
    known = definitions(tree := parse(source))
    found = [one for name, one in known.items() if name in names]
    for one in found:
        found += [o for o in known.values() if o.short_name in one.uses and o not in found]
    # A table may be filled afterwards, by a loop or by calls such as `add_rule('ox', 'oxen')`.
    data = {one.short_name for one in found if not one.is_function}
    data |= {one.short_name for one in known.values() if one.is_function and one.uses & data}
    filling = [
        node
        for node in (tree.body if tree else ())
        if isinstance(node, ast.Expr | ast.For | ast.AugAssign | ast.Assign)
        if not isinstance(node, ast.Assign) or isinstance(node.targets[0], ast.Subscript)
        if any(isinstance(part, ast.Name) and part.id in data for part in ast.walk(node))
    ]
    return [*(one.node for one in found), *filling]


def _values(nodes: Iterable[ast.AST]) -> Iterator[object]:
    """Docstrings, hints and the messages of exceptions say nothing of the inputs."""
    for node in nodes:
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                yield from _words(node.value)
            elif isinstance(node.value, bytes) and node.value.isascii():
                yield from _words(node.value.decode())
            elif type(node.value) in (int, float) and abs(node.value) <= _LARGEST:  # type: ignore[arg-type]
                yield node.value
        elif isinstance(node, Def):
            yield from _values(node.body[ast.get_docstring(node) is not None :])
        elif not isinstance(node, ast.Raise):
            yield from _values(ast.iter_child_nodes(node))


def _words(text: str) -> list[str]:
    """What it matches if it reads as a pattern. Otherwise itself, and the words in it."""
    found = [text, *re.findall(r"\w{2,}", text)[:_MOST_MATCHES]]
    if re.search(r"[\\^$|(\[]", text) and len(text) <= _LONGEST_PATTERN:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = _matches(_PARSER.parse(text, re.VERBOSE if "\n" in text.strip() else 0))
        except (re.error, OverflowError, RecursionError):
            found = [] if re.search(r"\\\d", text) else found
    return [one for one in found if 0 < len(one) <= _LONGEST]


def _matches(pattern: Iterable[tuple[Any, Any]]) -> list[str]:
    """A few, among which each alternative is taken."""
    parts = [_choices(str(kind), value) for kind, value in pattern]
    count = min(max(map(len, parts), default=1), _MOST_MATCHES)
    return ["".join(part[n % len(part)] for part in parts) for n in range(count)]


def _choices(kind: str, value: Any) -> list[str]:
    if kind == "LITERAL":
        return [chr(value)]
    if kind == "RANGE":
        return [*map(chr, value)]
    if kind in ("ANY", "NOT_LITERAL", "CATEGORY"):
        return [_CLASSES.get(str(value), "z" if value == ord("k") else "k")]
    if kind == "IN" and str(value[0][0]) == "NEGATE":
        taken = {one for item in value[1:] for one in _choices(str(item[0]), item[1])}
        return [next((one for one in "k1-" if one not in taken), "~")]
    if kind == "IN":
        return [one for item in value for one in _choices(str(item[0]), item[1])]
    if kind == "BRANCH":
        return [one for branch in value[1] for one in _matches(branch)]
    if kind in ("SUBPATTERN", "ATOMIC_GROUP"):
        return _matches(value[-1] if kind == "SUBPATTERN" else value)
    if kind.endswith("_REPEAT"):
        least, most, inner = value
        counts = dict.fromkeys(min(n, _LONGEST + 1) for n in (least, min(most, least + 1)))
        return [(one * n)[: _LONGEST + 1] for n in counts for one in _matches(inner)]
    return [""]


def from_literals(function: Function, drawn: Sequence[Arguments], count: int) -> list[Arguments]:
    """At most `count` that are not among `drawn`: each literal alone, and then joined to text."""
    values = [ast.literal_eval(one) for one in function.literals]
    words = [one for one in values if isinstance(one, str)]
    texts = [form.format(one) for form in _JOINED for one in words]
    texts += [change(one) for change in (str.upper, str.title, str.capitalize) for one in words]
    numbers = [one + step for one in values if not isinstance(one, str) for step in (0, -1, 1)]
    whole = [one for one in numbers if isinstance(one, int)]
    data = [one.encode(errors="replace") for one in texts]
    columns = [
        [start | {name: with_value(start[name], kind, one) or ""} for one in own]
        for kind, own in (
            (str, texts),
            (bytes, data),
            (int, whole),
            (float, [*map(float, numbers)]),
        )
        for name, (start, *_) in places(drawn, kind)[:_MOST_PLACES]
    ]
    known = {frozenset(one.items()) for one in drawn}
    every = {frozenset(one.items()): one for row in zip_longest(*columns) for one in row if one}
    return list(islice((one for key, one in every.items() if key not in known), count))

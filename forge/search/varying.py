"""Values near a given one, and simpler ones. All are Python source."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from forge.search.plan import RECEIVER, Arguments

Changes = Callable[[ast.expr], Iterator[tuple[str, str]]]
"""What a part of an expression can become, each with the name of that kind of change."""

_MOST_PARTS = 24
_BREAKS = ("\r", "\r\n", "\x0c", "\u2028")
"""Python's own functions disagree on which of these end a line, or are blank."""
_TOKEN = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)


def variations(
    source: str, constants: Sequence[Any], chance: Random, *, other_types: bool
) -> Iterator[tuple[str, str]]:
    """Each changes one part of `source`, and comes with the name of its kind."""

    def changes(node: ast.expr) -> Iterator[tuple[str, str]]:
        value = _value(node)
        values: Sequence[Any] = []
        if isinstance(value, bool):
            values = [not value]
        elif isinstance(value, int | float):
            values = _numbers(value, constants, other_types)
        elif isinstance(value, str):
            values = _strings(value, constants, chance)
        elif isinstance(value, bytes):
            near = _strings(value.decode("latin-1"), constants, chance)
            values = [one.encode("latin-1", "replace") for one in near]
        elif value is None and other_types:
            values = [0, "", *constants]
        for number, one in enumerate(values):
            yield f"{type(value).__name__} {number}", _source(one)
        # A tuple's length and order are mostly part of its type.
        if (items := _items(node)) and (other_types or not isinstance(node, ast.Tuple)):
            at = chance.randrange(len(items))
            lists = [[], items[:1], items[:at] + items[at + 1 :], items[::-1], [*items, items[at]]]
            for number, some in enumerate(lists):
                yield f"items {number}", _container(node, some)

    return _changed(source, changes)


def with_value(source: str, kind: type, value: object) -> str | None:
    """With `value` in place of its first part of that type, if it has one."""
    return edited(source, kind, lambda _: value)


def edited(source: str, kind: type, edit: Callable[[Any], object]) -> str | None:
    def changes(node: ast.expr) -> Iterator[tuple[str, str]]:
        if type(value := _value(node)) is kind:
            yield "", _source(edit(value))

    return next((one for _, one in _changed(source, changes)), None)


def places(drawn: Sequence[Arguments], kind: type) -> list[tuple[str, list[Arguments]]]:
    """The parameters that hold a value of this type in the first inputs, with those inputs."""
    found: dict[str, list[Arguments]] = {}
    for start in drawn[: max(1, len(drawn) // 30)]:
        for name in sorted(start, key=lambda name: name == RECEIVER):
            if with_value(start[name], kind, kind()):
                found.setdefault(name, []).append(start)
    return list(found.items())


def equal_values(source: str) -> list[str]:
    """Each has one number as an equal one of another type: 1, 1.0 and True."""

    def changes(node: ast.expr) -> Iterator[tuple[str, str]]:
        if isinstance(value := _value(node), int | float) and abs(value) < 2**53:
            for kind in (float, int, bool):
                if kind is not type(value) and kind(value) == value:
                    yield "", repr(kind(value))

    return [one for _, one in _changed(source, changes)]


def simplifications(source: str) -> list[str]:
    """Each makes one part of `source` simpler. The simplest come first."""

    def changes(node: ast.expr) -> Iterator[tuple[str, str]]:
        value = _value(node)
        values: Sequence[Any] = []
        if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
            rounded = [type(value)(float(f"{value:.{n}g}")) for n in (1, 2, 3)]
            values = [0, 1, 2, -1, *rounded, abs(value), int(value) // 2, int(value) // 10]
            values = [*values, *([0.5, 1.5, round(value, 1)] if isinstance(value, float) else [])]
        elif isinstance(value, str | bytes):
            letters = "abcdefgh" if isinstance(value, str) else b"abcdefgh"
            values = [*(letters[:n] for n in range(1, 9)), *_shorter(value)]
            # An object with an empty name, such as Symbol(''), is no easier to read.
            values = [one for one in values if one or not source.endswith(")")]
        yield from (("", _source(one)) for one in values)
        yield from (("", _container(node, some)) for some in _shorter(_items(node)))

    found = {one for _, one in _changed(source, changes) if size(one) < size(source)}
    return sorted(found, key=size)


def size(source: str) -> tuple[int, int, str]:
    """Of two as long, the one with more letters is easier to read."""
    return len(source), -sum(map(str.isalpha, source)), source.swapcase()


def _shorter(whole: Any) -> Iterator[Any]:
    """Without a half, a quarter and so on; and short pieces alone."""
    length = len(whole)
    for width in sorted({length, length // 2, length // 4, length // 8, 2, 1} - {0}, reverse=True):
        for start in range(0, length, width)[:16]:
            yield whole[:start] + whole[start + width :]
            yield whole[start : start + width]


def _changed(source: str, changes: Changes) -> Iterator[tuple[str, str]]:
    data = source.encode()
    for node in list(_parts(ast.parse(source, mode="eval").body))[:_MOST_PARTS]:
        before, after = data[: node.col_offset].decode(), data[node.end_col_offset :].decode()
        yield from ((kind, before + new + after) for kind, new in changes(node))


def _parts(node: ast.expr) -> Iterator[ast.expr]:
    """An object that was restored from its attributes stays as it is: others may be impossible."""
    yield node
    if isinstance(node, ast.Call):
        if ast.unparse(node.func) not in ("restored", "float"):
            for one in (*node.args, *(keyword.value for keyword in node.keywords)):
                yield from _parts(one)
    elif isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                yield from _parts(child)


def _value(node: ast.expr) -> Any:
    """`...` if it is no number, string or None."""
    inner = node.operand if isinstance(node, ast.UnaryOp) else node
    try:
        return ast.literal_eval(node) if isinstance(inner, ast.Constant) else ...
    except ValueError:
        return ...


def _source(value: Any) -> str:
    text = repr(value)
    return f"float({text!r})" if text in ("nan", "inf", "-inf") else text


def _items(node: ast.expr) -> list[str]:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return [f"{ast.unparse(key)}: {ast.unparse(value)}" for key, value in pairs if key]
    plain = isinstance(node, ast.List | ast.Tuple | ast.Set)
    return list(map(ast.unparse, getattr(node, "elts", ()))) if plain else []


def _container(like: ast.expr, items: Sequence[str]) -> str:
    inside = ", ".join(items)
    if isinstance(like, ast.Tuple):
        return f"({inside}{',' * (len(items) == 1)})"
    if isinstance(like, ast.List):
        return f"[{inside}]"
    return f"{{{inside}}}" if items or isinstance(like, ast.Dict) else "set()"


def _numbers(value: float, constants: Sequence[Any], other_types: bool) -> list[float]:
    near = [0, 1, -1, value + 1, value - 1, -value, value * 2, value * 10, value // 2]
    for one in (one for one in constants if isinstance(one, int | float)):
        near += [one, one - 1, one + 1, -one]
        near += [one - 0.01, one + 0.01] * isinstance(value, float)
    if abs(value) > 1e300:
        return near[:9]
    if isinstance(value, float):
        near += [value + 0.5, value / 3, value * 1e6, value / 1e6]
        return near + [float("nan"), float("inf")] * other_types
    if other_types:
        return [value + 0.5, float(value), bool(value), *near]
    return [one for one in near if isinstance(one, int)]


def _strings(text: str, constants: Sequence[Any], chance: Random) -> list[str]:
    tokens = _TOKEN.findall(text) or [""]

    def put(form: str) -> str:
        """With one word, number or mark put into `form`."""
        at = chance.randrange(len(tokens))
        return "".join([*tokens[:at], form.replace("{}", tokens[at]), *tokens[at + 1 :]])

    near = ["", text.upper(), text.lower(), text.capitalize(), text[1:], text[:-1], text * 2]
    near += [mark + text for mark in "~ -0\t"] + [text + mark for mark in "x \n.,0é"]
    near.append("".join(tokens[: chance.randrange(len(tokens))]))
    near += [put(form) for form in ("", "{}{}", " {}", "0{}", "{}-", "a", "0", "10", "\u0663")]
    near += ["\xa0" + text, text + "\xa0"]
    if "\n" in text.strip():
        # Past nine lines, numbers no longer sort as their text does.
        last = text.strip().rpartition("\n")[2]
        near.append(text.rstrip() + "".join(f"\n{letter}{last}" for letter in "abcdefghijk"))
    for mark in _BREAKS:
        near.append(text.replace("\n", mark) if "\n" in text else put("{}" + mark))
    near += [chance.choice(_BREAKS) + text, text + chance.choice(_BREAKS)]
    for one in (one for one in constants if isinstance(one, str)):
        near += [one, one + text, text + one, put(one + "{}"), put(one)]
    return near

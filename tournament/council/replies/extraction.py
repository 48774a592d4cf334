"""Finding the answer in what a model wrote. Only unambiguous mistakes are corrected."""

import json
import re
from collections.abc import Iterator
from typing import Any

_MAX_DEPTH = 64
_TAGS = ("think", "thinking")
_OPENING = re.compile(r"\s*<(think|thinking)>")
# With no opening tag, a closing one counts only where prose about such tags would not put it.
_LONE_CLOSING = re.compile(r"^[ \t]*</think>|(?<![`'\"])</think>(?=[ \t]*(?:\n|\{|\Z))", re.M)
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_STRING_OR_BRACKET = re.compile(_STRING + r'|["{}\[\]]', re.S)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])", re.S)
# Brackets in prose, such as {x} or the interval [0, 1), start nothing.
_START = re.compile(
    r"""\{\s*+(?:["'}]|\w++\s*+:)|\[\s*+(?:[\[{"]|(?:[-+.,\d\seE]++|true|false|null)*+\])"""
)


def without_reasoning(text: str) -> str:
    """`text` less the thinking that local models leave before the answer."""
    if not _OPENING.match(text) and (closing := _LONE_CLOSING.search(text)):
        before = text[: closing.start()]
        quoted = "<think>" in before or before.count("```") % 2 or is_json(text)
        if not quoted:
            text = text[closing.end() :].lstrip()
    while opening := _OPENING.match(text):
        text = text[opening.end() :].partition(f"</{opening[1]}>")[2].lstrip()
    return text


def answer_so_far(text: str) -> str:
    """The part of an unfinished reply that is known not to be inside an opening think block."""
    while opening := _OPENING.match(text):
        text = text[opening.end() :].partition(f"</{opening[1]}>")[2]
    text = text.lstrip()
    return "" if any(f"<{tag}>".startswith(text) for tag in _TAGS) else text


def json_values(text: str) -> Iterator[Any]:
    """Each outermost object or array in `text`, or the `ValueError` that says why it is broken.

    What lies inside a broken value is never offered: a part is not the answer.
    """
    position = 0
    while start := _START.search(text, position):
        try:
            position = _end_of_value(text, start.start())
        except ValueError as error:
            yield error
            return
        try:
            yield _parse(text[start.start() : position])
        except ValueError as error:
            yield error


def _end_of_value(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACKET.finditer(text, start):
        if token[0] == '"':
            raise ValueError("a string is never closed, or holds a quote that is not escaped")
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth > _MAX_DEPTH:
            raise ValueError("it is nested too deeply")
        if depth == 0:
            return token.end()
    raise ValueError("a bracket is never closed")


def _parse(text: str) -> Any:
    text = _TRAILING_COMMA.sub(lambda match: match[1] or "", text)
    value = json.loads(text, strict=False, object_pairs_hook=_no_conflicts)
    # NaN, infinity and half a surrogate pair parse here, but no record could hold them.
    json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    return value


def _no_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise ValueError(f"the key {key!r} has two values")
        found[key] = value
    return found


def is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True

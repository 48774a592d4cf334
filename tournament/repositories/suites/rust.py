"""Finds the tests in Rust source, by its brackets alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | \b[bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.[^']*|[^'\\])'""",
    re.DOTALL | re.VERBOSE,
)
_TEST = r"\#\[(?:\w+::)*(?:test|rstest)\b[^\]]*\]"
_ATTRIBUTES = r"(?:\#\[[^\]]*\]\s*)*"
_TEST_FUNCTION = re.compile(
    rf"{_ATTRIBUTES}{_TEST}\s*{_ATTRIBUTES}(?:pub\s+)?(?:async\s+)?fn\s+(\w+)"
)
_TEST_MODULE = re.compile(
    rf"{_ATTRIBUTES}\#\[cfg\((?:all\()?test\b[^\]]*\]\s*{_ATTRIBUTES}(?:pub\S*\s+)?mod\s+(\w+)"
)
_EXAMPLE = re.compile(r"^[ \t]*//[/!][ \t]*```.*?^[ \t]*//[/!][ \t]*```", re.DOTALL | re.MULTILINE)


class Item(NamedTuple):
    name: str
    start: int
    end: int
    nested: bool


def _items(text: str, *kinds: re.Pattern[str]) -> Iterator[Item]:
    """The outermost items of these kinds, in order."""
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    end = 0
    for found in sorted((f for kind in kinds for f in kind.finditer(code)), key=re.Match.start):
        if found.start() < end:
            continue
        depth = 0
        for mark in re.compile(r"[{};]").finditer(code, found.end()):
            depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
            if depth <= 0:
                start, end = found.start(), mark.end()
                nested = code.count("{", 0, start) > code.count("}", 0, start)
                yield Item(found[1], start, end, nested)
                break


def splice(text: str, wanted: str) -> str:
    """The first text, with the test modules and test functions of the second."""
    others = list(_items(wanted, _TEST_MODULE, _TEST_FUNCTION))
    pieces, done = [], 0
    for item in _items(text, _TEST_MODULE, _TEST_FUNCTION):
        pieces.append(text[done : item.start])
        done = item.end
        if same := [
            each for each in others if (each.name, each.nested) == (item.name, item.nested)
        ]:
            others.remove(same[0])
            pieces.append(wanted[same[0].start : same[0].end])
    missing = [f"\n{wanted[item.start : item.end]}\n" for item in others if not item.nested]
    return "".join([*pieces, text[done:], *missing])


def tests(text: str) -> dict[str, str]:
    """The text of each test function, by name."""
    found: dict[str, str] = {}
    for item in _items(text, _TEST_FUNCTION):
        found[item.name] = found.get(item.name, "") + "".join(text[item.start : item.end].split())
    return found


def helpers(text: str, *, whole_file: bool) -> list[str]:
    """The lines of test code that are in no test function."""
    if not whole_file:
        text = "\n".join(text[item.start : item.end] for item in _items(text, _TEST_MODULE))
    for item in reversed(list(_items(text, _TEST_FUNCTION))):
        text = text[: item.start] + text[item.end :]
    lines = (line.strip() for line in text.splitlines())
    return [line for line in lines if line and not line.startswith("//")]


def examples(text: str) -> set[str]:
    """The doc tests."""
    return {"".join(example.split()) for example in _EXAMPLE.findall(text)}

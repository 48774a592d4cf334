"""The functions, classes and constants of a Python file, and parts of a file as text."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

GAP = "[...]"
WORD = re.compile(r"[^\W\d]\w*")


@dataclass(frozen=True)
class Definition:
    name: str
    owner: str
    """The class that it is in, or empty."""
    lines: range
    """Counted from 0, with its decorators."""
    heading: tuple[int, ...]
    """The lines that open the classes around it."""
    uses: frozenset[str]
    is_function: bool

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


def lines_of(text: str) -> list[str]:
    """Split as Python's parser does, which `str.splitlines` does not."""
    return re.split(r"\r\n|\r|\n", text.removesuffix("\n").removesuffix("\r")) if text else []


def definitions(text: str) -> list[Definition]:
    """Empty if the text is not Python. An import defines the names that it binds, as `import`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_within(ast.parse(text).body, "", ()))
    except (SyntaxError, ValueError, RecursionError):
        return []


def _within(body: Sequence[ast.AST], owner: str, heading: tuple[int, ...]) -> Iterator[Definition]:
    for node in body:
        function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            name, first = node.name, min(one.lineno for one in (node, *node.decorator_list))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            name, first = getattr(target, "id", ""), node.lineno
        elif isinstance(node, ast.Import | ast.ImportFrom):
            name, first = "import", node.lineno
        else:
            if isinstance(node, ast.If | ast.Try | ast.ExceptHandler | ast.With):
                yield from _within(list(ast.iter_child_nodes(node)), owner, heading)
            continue
        if name:
            uses = frozenset(filter(None, map(_name_in, ast.walk(node))))
            lines = range(first - 1, node.end_lineno or first)
            yield Definition(name, owner, lines, heading, uses, function)
        if isinstance(node, ast.ClassDef):
            yield from _within(node.body, name, (*heading, node.lineno - 1))


def _name_in(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return (node.asname or node.name).split(".")[0]
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else None


def parts(lines: Sequence[str], chosen: Collection[int]) -> str:
    """The chosen lines, with a mark wherever more than blank lines is left out."""
    found, last = list[str](), -1
    for number in [*sorted(chosen), len(lines)]:
        skipped = lines[last + 1 : number]
        found += [GAP] if any(map(str.strip, skipped)) else skipped[:1]
        found += lines[number : number + 1]
        last = number
    return "\n".join(found)


def shares(sizes: Mapping[str, int], room: int, most: int | None = None) -> dict[str, int]:
    """Small things get all that they need, and large ones equal shares of the rest."""
    found = {}
    for count, name in enumerate(sorted(sizes, key=lambda name: (sizes[name], name))):
        found[name] = min(sizes[name], most or room, room // (len(sizes) - count))
        room -= found[name]
    return found


def rank(path: str) -> int:
    """The order in which files matter: code, tests, prose, and what only tools read."""
    if re.search(r"(^|/)\.|[.-]lock(\.\w+)?$|\.min\.\w+$", path):
        return 3
    if re.search(r"(?i)(^|/)(docs?/|licen[cs]e|copying|authors)|\.(md|rst|adoc)$", path):
        return 2
    return int(is_test(path))


def is_test(path: str) -> bool:
    return bool(re.search(r"(^|/)(tests?/|tests?[_.]|conftest\.)|[_.](test|spec)\.\w+$", path))

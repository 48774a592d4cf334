"""Compiles a check so that a failed `assert` can show the values that it saw."""

import ast
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any

from .abridge import abridge

FILENAME = "check.py"
Instrument = Callable[[ast.Module, dict[str, Any]], ast.Module]
_SHOWN = (
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.Await),
    *(ast.ListComp, ast.SetComp, ast.DictComp),
)


class AssertRewriter(ast.NodeTransformer):
    """Wraps the parts of each assertion in calls that note their values."""

    def __init__(self, source: bytes) -> None:
        self.tree = ast.parse(source, FILENAME)
        self.lines = source.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").split("\n")
        self._parts: list[ast.expr] = []
        self._asserts: list[tuple[ast.Assert, int]] = []
        self._seen: dict[int, dict[int, Any]] = {}

    def compile(self, namespace: dict[str, Any], instrument: Instrument) -> CodeType:
        namespace.update(__saw__=self._saw, __asserting__=self._begin)
        rewritten = ast.fix_missing_locations(instrument(self.visit(self.tree), namespace))
        return compile(rewritten, FILENAME, "exec", dont_inherit=True)

    def values(self, line: int) -> list[str]:
        """`part = value` for the assertion at this line, as it was last evaluated."""
        for node, first in self._asserts:
            if node.lineno <= line <= (node.end_lineno or node.lineno):
                seen = self._seen.get(first, {})
                pictures = {
                    self._text(self._parts[number]): abridge(value)
                    for number, value in list(seen.items())
                    if not (callable(value) or inspect.ismodule(value))
                }
                return [
                    f"{part} = {picture}"
                    for part, picture in pictures.items()
                    if picture not in (part, "<candidate>", "<Box>")
                ][-8:]
        return []

    def statement(self, line: int) -> str:
        for node, _ in self._asserts:
            if node.lineno <= line <= (node.end_lineno or node.lineno):
                return self._text(node, 300)
        return self.lines[line - 1].strip()[:300] if 0 < line <= len(self.lines) else ""

    def visit_Assert(self, node: ast.Assert) -> list[ast.stmt]:
        first = len(self._parts)
        self._parts.append(node.test)
        node.test = self._noted(node.test, first)
        self._asserts.append((node, first))
        begin = ast.Call(ast.Name("__asserting__", ast.Load()), [ast.Constant(first)], [])
        return [ast.copy_location(ast.Expr(begin), node), node]

    def _noted(self, node: ast.expr, first: int) -> ast.expr:
        if isinstance(node, ast.Call):
            for argument in node.args if _is_quantifier(node) else ():
                # It stops at the case that fails, so the last values seen are the telling ones.
                if isinstance(argument, ast.GeneratorExp):
                    argument.elt = self._noted(argument.elt, first)
            node.args = [self._noted(argument, first) for argument in node.args]
        elif isinstance(node, ast.Compare):
            node.left = self._noted(node.left, first)
            node.comparators = [self._noted(each, first) for each in node.comparators]
        elif isinstance(node, ast.BoolOp):
            node.values = [self._noted(each, first) for each in node.values]
        elif isinstance(node, ast.BinOp):
            node.left, node.right = self._noted(node.left, first), self._noted(node.right, first)
        elif isinstance(node, ast.UnaryOp):
            node.operand = self._noted(node.operand, first)
        if not isinstance(node, _SHOWN) or _is_quantifier(node):
            return node
        self._parts.append(node)
        place = [ast.Constant(first), ast.Constant(len(self._parts) - 1)]
        return ast.copy_location(
            ast.Call(ast.Name("__saw__", ast.Load()), [*place, node], []), node
        )

    def _begin(self, first: int) -> None:
        self._seen[first] = {}

    def _saw(self, first: int, number: int, value: Any) -> Any:
        self._seen[first][number] = value
        return value

    def _text(self, node: ast.expr | ast.stmt, most: int = 70) -> str:
        text = " ".join((ast.get_source_segment("\n".join(self.lines), node) or "").split())
        return text if len(text) <= most else f"{text[: most - 24]} ... {text[-19:]}"


def _is_quantifier(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("all", "any")

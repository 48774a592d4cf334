"""The arguments of a setup.py, as far as they can be told without running it."""

import ast
import re
import warnings
from collections.abc import Callable
from typing import Any

_BEFORE_A_VERSION = re.compile(r"(\w[\w.-]*(\[[\w,-]*\])?)\s*[<>=~!]")
"""Of a requirement whose version is filled in when the script runs, the name is enough."""


class _Reader:
    def __init__(self, is_requirements_file: Callable[[str], bool]) -> None:
        self._is_file = is_requirements_file
        self.names: dict[str, Any] = {}
        self.arguments: dict[str, Any] = {}

    def value(self, node: ast.AST | None) -> Any:
        """None for what only running it would tell."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.names.get(name)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [
                    each
                    for item in items
                    for each in (
                        _list(self.value(item.value))
                        if isinstance(item, ast.Starred)
                        else [self.value(item)]
                    )
                ]
            case ast.Dict(keys, values):
                pairs = zip(map(self.value, keys), map(self.value, values), strict=True)
                return {key: value for key, value in pairs if isinstance(key, str)}
            case ast.Call(ast.Name("dict"), [], _):
                return self._keywords(node)
            case (
                ast.BinOp(ast.Constant(str(start)))
                | ast.JoinedStr([ast.Constant(str(start)), *_])
                | ast.Call(ast.Attribute(ast.Constant(str(start)), "format"))
            ) if named := _BEFORE_A_VERSION.match(start):
                return named[1]
            case ast.BinOp(left, ast.Add(), right):
                if sides := _list(self.value(left)) + _list(self.value(right)):
                    return sides
            case ast.Subscript(owner, ast.Constant(key)):
                if isinstance(mapping := self.value(owner), dict):
                    return mapping.get(key)
        return self._files_named(node) if node else None

    def _files_named(self, node: ast.AST) -> list[str] | None:
        """However a script reads a requirements file, it has to name it."""
        found = []
        for part in ast.walk(node):
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                found += [f"-r {part.value}"] * self._is_file(part.value)
            elif isinstance(part, ast.Name):
                lines = _list(self.names.get(part.id))
                found += [line for line in lines if str(line).startswith("-r ")]
        return found or None

    def _keywords(self, call: ast.Call) -> dict[str, Any]:
        keywords = {}
        for keyword in call.keywords:
            value = self.value(keyword.value)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, dict):
                keywords |= value
        return keywords

    def read(self, node: ast.AST) -> None:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                self.names[name] = self.value(value)
            case ast.withitem(opened, ast.Name(name)):
                self.names[name] = self.value(opened)
            case ast.Assign([ast.Subscript(owner, ast.Constant(key))], value):
                if isinstance(mapping := self.value(owner), dict):
                    mapping[key] = self.value(value)
            case ast.AugAssign(ast.Name(name), ast.Add(), value):
                self.names[name] = _list(self.names.get(name)) + _list(self.value(value))
            case ast.Call(ast.Name("setup") | ast.Attribute(_, "setup")):
                self.arguments |= self._keywords(node)
        # What is added under a condition is most often for another system or an old Python.
        conditional = isinstance(node, ast.If) and "sys." in ast.unparse(node.test)
        for child in [] if conditional and self.names else ast.iter_child_nodes(node):
            self.read(child)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def setup_arguments(script: str, is_requirements_file: Callable[[str], bool]) -> dict[str, Any]:
    """A list that is read from a file is given as `-r FILE`, and what cannot be told as None."""
    reader = _Reader(is_requirements_file)
    try:
        with warnings.catch_warnings(action="ignore"):
            reader.read(ast.parse(script))
    except (SyntaxError, ValueError, RecursionError):
        return {"install_requires": None}
    return reader.arguments

"""A function's parameters, read from its source, which say how a line of inputs is to be passed."""

import ast
from pathlib import Path
from typing import NamedTuple

from sandbox.jobs import Program
from tournament.decision.paths import module_paths

_MOST_HOPS = 5


class Parameter(NamedTuple):
    name: str
    hint: str
    required: bool
    by_position: bool
    by_name: bool


def parameters(program: Program, call: str) -> list[Parameter] | None:
    """None where the source does not show them. No code of the program runs."""
    module, _, path = call.rpartition(":")
    return _find(program, module or program.module or "", path.split("."), _MOST_HOPS)


def _find(program: Program, module: str, names: list[str], hops: int) -> list[Parameter] | None:
    path, body = _read(program, module)
    for node in reversed(body):
        if isinstance(node, ast.ImportFrom) and hops:
            for alias in node.names:
                if (alias.asname or alias.name) == names[0]:
                    package = Path(path).parts[: -node.level] if node.level else ()
                    home = ".".join([*package, *filter(None, [node.module])])
                    return _find(program, home, [alias.name, *names[1:]], hops - 1)
    member = False
    for name in [*names, "__init__"]:
        found = next((one for one in reversed(body) if getattr(one, "name", "") == name), None)
        if isinstance(found, ast.FunctionDef | ast.AsyncFunctionDef):
            bound = name == "__init__" or "classmethod" in map(ast.unparse, found.decorator_list)
            return _listed(found.args)[member and bound :]
        if not isinstance(found, ast.ClassDef):
            break
        body, member = found.body, True
    return None


def _read(program: Program, module: str) -> tuple[str, list[ast.stmt]]:
    for path in module_paths(module):
        try:
            if path in program.files:
                return path, ast.parse(program.files[path].data).body
            if program.base and path not in program.removed:
                return path, ast.parse(Path(program.base.path, path).read_bytes()).body
        except (OSError, SyntaxError, ValueError, RecursionError):
            continue
    return "", []


def _listed(given: ast.arguments) -> list[Parameter]:
    def hint(one: ast.arg) -> str:
        return ast.unparse(one.annotation).strip("'") if one.annotation else ""

    leading = [*given.posonlyargs, *given.args]
    needed = len(leading) - len(given.defaults)
    return [
        Parameter(one.arg, hint(one), n < needed, True, n >= len(given.posonlyargs))
        for n, one in enumerate(leading)
    ] + [
        Parameter(one.arg, hint(one), default is None, False, True)
        for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
    ]

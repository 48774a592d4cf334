"""Small deliberate faults in a positive control. A check worth trusting notices some of them."""

import ast
import copy
import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from sandbox.jobs import File, Program

MAX_MUTANTS = 10

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Mod: ast.FloorDiv,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
_TOKEN_SWAPS = {
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "<": ">=",
    ">": "<=",
    "==": "!=",
    "+=": "-=",
}
_TOKEN = re.compile(r"(?<= )(\+=|==|[-+*/<>])(?= )")


def mutants(program: Program) -> dict[str, Program]:
    """By a description of the change: a mix of kinds of fault, the same on every run."""
    found: dict[str, Program] = {}
    for path in sorted(program.files, key=lambda path: (path != program.module, path)):
        file = program.files[path]
        for description, text in (_python if path.endswith(".py") else _other)(file.text):
            mutant = File(data=text.encode(errors="replace"), executable=file.executable)
            files = {**program.files, path: mutant}
            found[f"{path} {description}"] = program.model_copy(update={"files": files})
            if len(found) == MAX_MUTANTS:
                return found
    return found


def _python(source: str) -> Iterator[tuple[str, str]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    # The plainest fault comes first, so that the sample cannot miss all the code a check uses.
    nodes = list(ast.walk(tree))
    functions = [n for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)]
    if functions:
        emptied = {id(function.body): [ast.Pass()] for function in functions}
        yield "with every function emptied", _replaced(tree, emptied)
    by_kind: dict[type[ast.AST], list[tuple[ast.AST, ast.AST]]] = {}
    for node in nodes:
        if fault := _fault(node):
            by_kind.setdefault(type(node), []).append((node, fault))
    for turn in zip_longest(*by_kind.values()):
        for node, fault in filter(None, turn):
            line = getattr(node, "lineno", 0)
            description = f"line {line}: `{ast.unparse(node)[:60]}` to `{ast.unparse(fault)[:60]}`"
            yield description, _replaced(tree, {id(node): fault})


def _fault(node: ast.AST) -> ast.AST | None:
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _SWAPS:
            return type(node)(**{**vars(node), "op": _SWAPS[type(op)]()})
        case ast.Compare(ops=[first, *rest]):
            return type(node)(**{**vars(node), "ops": [_SWAPS[type(first)](), *rest]})
        case ast.Constant(value=bool(value)):
            return ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            return ast.Constant(value + 1)
        case ast.Return(value=ast.expr() as value) if ast.unparse(value) != "None":
            return ast.Return(None)
        case ast.Expr(value=ast.Call() | ast.Await()) | ast.Raise():
            return ast.Pass()
    return None


def _replaced(tree: ast.AST, by_id: dict[int, Any]) -> str:
    """`deepcopy` takes what its memo holds for an id as that part's finished copy."""
    return ast.unparse(copy.deepcopy(tree, by_id))


def _other(source: str) -> Iterator[tuple[str, str]]:
    """For languages that we cannot parse: swap operators that stand between spaces."""
    for token in _TOKEN.finditer(source):
        line, swap = source.count("\n", 0, token.start()) + 1, _TOKEN_SWAPS[token[0]]
        mutant = source[: token.start()] + swap + source[token.end() :]
        yield f"line {line}: `{token[0]}` to `{swap}`", mutant

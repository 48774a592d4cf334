"""Small deliberate faults in a positive control. A check worth trusting notices some of them."""

import ast
import copy
import re
from collections.abc import Iterator
from importlib import resources
from itertools import zip_longest
from typing import Any

from forge.search.definitions import Def, parse
from sandbox.jobs import File, Program

MAX_MUTANTS = 8
ALTERED = "every result is altered, as from 3 to 7 or from 'a' to 'ax'"
STUCK = "each function gives one wrong result, whatever it is asked"
_HELPER = "_wrong_results"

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
_PUBLIC = re.compile(r"\b[^\W\d_]\w*")
_TOKEN = re.compile(r"(?<= )(\+=|==|[-+*/<>])(?= )")


def mutants(program: Program) -> dict[str, Program]:
    """By a description of the change: a mix of kinds of fault, the same on every run."""
    found: dict[str, Program] = {}
    for path in sorted(program.files, key=lambda path: (path != program.module, path)):
        source = program.files[path].text
        for description, text in (_python if path.endswith(".py") else _other)(source):
            found[f"{path} {description}"] = _with(program, path, text)
            if len(found) == MAX_MUTANTS:
                return found
    return found


def wrong_results(program: Program, check: str) -> dict[str, Program]:
    """Mutants in which the functions that `check` names run as ever, and return something else."""
    if not program.module:
        return {}
    source = program.files[program.module].text
    names = sorted({*_PUBLIC.findall(check)} & {*_PUBLIC.findall(source)})
    helper = File(data=resources.files("forge").joinpath("wrong_results.py").read_bytes())
    helped = program.model_copy(update={"files": {**program.files, f"{_HELPER}.py": helper}})
    start = f"{source}\nimport {_HELPER}\n{_HELPER}.install(globals(), {names}"
    return {
        change: _with(helped, program.module, f"{start}, {how!r})\n")
        for change, how in ((ALTERED, "altered"), (STUCK, "stuck"))
    }


def emptied(program: Program) -> Program | None:
    """With functions that do nothing. To notice that earns a check no credit."""
    if not program.module or not (tree := parse(program.files[program.module].text)):
        return None
    bodies = {id(node.body): [ast.Pass()] for node in ast.walk(tree) if isinstance(node, Def)}
    return _with(program, program.module, _replaced(tree, bodies)) if bodies else None


def _with(program: Program, path: str, text: str) -> Program:
    file = File(data=text.encode(errors="replace"), executable=program.files[path].executable)
    return program.model_copy(update={"files": {**program.files, path: file}})


def _python(source: str) -> Iterator[tuple[str, str]]:
    if not (tree := parse(source)):
        return
    by_kind: dict[type[ast.AST], list[tuple[ast.AST, ast.AST]]] = {}
    for node in ast.walk(tree):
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

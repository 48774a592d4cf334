"""The third-party modules and tools that a program's source asks for, and which a sandbox lacks.

A program may catch the error of a missing one, or get it from a child, and then fail in some other
way. Its failure would not show that the sandbox was at fault.
"""

import ast
import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from forge.criteria import Machine
from forge.missing import own_names
from forge.seams import CellRunner, Place, run_patiently
from sandbox.jobs import Command, Program

_STARTERS = {"run", "Popen", "call", "check_call", "check_output", "getoutput", "system", "popen"}
_STARTERS |= {"which", "execvp", "execlp", "create_subprocess_exec", "create_subprocess_shell"}
_STARTERS_MODULES = {"subprocess", "os", "shutil", "asyncio"}
_FIRST_WORD = re.compile(r"(?:^|[|;&])\s*([a-z][\w.+-]*)(?=\s|$)")
_MOST = 200
_FIND_MODULES = (
    "import sys, importlib.util as u\n"
    "for name in sys.argv[1:]: u.find_spec(name) or print('lacks', name)"
)


async def lacking(
    runner: CellRunner, place: Place, program: Program, machine: Machine
) -> list[str]:
    """Of a change to a base, only what the change itself brings counts."""
    needs: set[tuple[str, str]] = set()
    for path, file in program.files.items():
        if path.endswith(".py"):
            before = Path(program.base.path, path) if program.base else None
            known = before.read_bytes() if before and before.is_file() else b""
            needs |= {*_needs(file.data)} - {*_needs(known)}
    own = own_names([program])
    wanted = sorted(need for need in needs if need[1] not in own)[:_MOST]
    modules = [name for kind, name in wanted if kind == "module"]
    lines = [shlex.join(["python", "-c", _FIND_MODULES, *modules])] if modules else []
    lines += [
        f"command -v {n} >/dev/null || echo lacks {n}" for kind, n in wanted if kind == "tool"
    ]
    if not lines:
        return []
    probe = Command(command="\n".join(lines), after_setup=True)
    outcome = await run_patiently(runner, place, machine.job(program, probe))
    return sorted(set(re.findall(r"^lacks (\S+)$", outcome.output, re.MULTILINE)))


def third_party_modules(source: bytes) -> set[str]:
    return {name for kind, name in _needs(source) if kind == "module"}


def _needs(source: bytes | str) -> Iterator[tuple[str, str]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    guarded = (n for n in ast.walk(tree) if isinstance(n, ast.If))
    for node in (n for n in guarded if "TYPE_CHECKING" in ast.unparse(n.test)):
        node.body = []
    for part in ast.walk(tree):
        yield from (("tool", name) for name in _tools(part))
        tops = (name.partition(".")[0] for name in _modules(part))
        yield from (
            ("module", top)
            for top in tops
            if top not in sys.stdlib_module_names and top.isidentifier()
        )


def _modules(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (one.name for one in names)
        case ast.ImportFrom(module=str(module), level=0):
            yield module
        case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
            if _name(function) in ("import_module", "__import__", "find_spec"):
                yield name
        case ast.List(elts=[_, ast.Constant(value=str(flag)), ast.Constant(value=str(text)), *_]):
            if flag == "-c":
                yield from (name for kind, name in _needs(text) if kind == "module")
            elif flag == "-m" and "executable" in ast.unparse(node.elts[0]):
                yield text


def _tools(node: ast.AST) -> Iterator[str]:
    if not (isinstance(node, ast.Call) and node.args and _name(node.func) in _STARTERS):
        return
    if isinstance(node.func, ast.Attribute) and _name(node.func.value) not in _STARTERS_MODULES:
        return
    match node.args[0]:
        case ast.List(elts=[first, *_]) | ast.Tuple(elts=[first, *_]):
            parts = [first]
        case ast.JoinedStr(values=values):
            parts = values
        case other:
            parts = [other]
    # What is only known at run time stands as a word that is no tool's name.
    line = "".join(str(one.value) if isinstance(one, ast.Constant) else "?" for one in parts)
    yield from _FIRST_WORD.findall(re.sub(r"'[^']*'|\"[^\"]*\"", "?", line))


def _name(node: ast.AST) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")

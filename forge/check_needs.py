"""What a check's source shows that it needs of a cell."""

import ast
from functools import cache

from sandbox.jobs import Command, Script


def imports_candidate(test: Script | Command) -> bool:
    """False if the test only runs or reads the program, which then need not survive an import."""
    return isinstance(test, Script) and _uses_first_argument(test.source.data)


def crashes_candidate(test: Script | Command) -> bool:
    """`box.crash()` needs the check and the candidate in separate processes."""
    return isinstance(test, Script) and ".crash(" in test.source.text


@cache
def _uses_first_argument(source: bytes) -> bool:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return True
    for node in reversed(tree.body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == "check":
            arguments = [*node.args.posonlyargs, *node.args.args]
            if node.decorator_list or len(arguments) < 2:
                return True
            names = {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}
            return bool(names & {arguments[0].arg, "locals", "vars"})
    return True

"""The functions of a candidate's own module, where no project says what to search."""

import ast
from collections.abc import Iterator, Sequence

from forge.search.calls import Names, argument_list
from forge.search.definitions import Definition, definitions, function_of, parse, types_of
from forge.search.drawing import NoInputs, draw
from forge.search.plan import Function
from forge.search.written import calls_in, written_calls

MODULE = "solution"
"""The name under which an observing cell has each candidate's module."""
_LONGEST_CONSTANT = 20


def shared_functions(path: str, sources: Sequence[str], checks: str) -> list[Function]:
    """The public functions of the first module that all have, and that the checks' text names."""
    first, *others = (definitions(parse(source)) for source in sources)
    named = {one.attr for one in _nodes(checks) if isinstance(one, ast.Attribute)}
    named |= {one.id for one in _nodes(checks) if isinstance(one, ast.Name)}
    return [
        _function(one, path, checks)
        for name, one in first.items()
        if one.is_function and not one.private and all(name in own for own in others)
        if named.issuperset(name.removesuffix(".__init__").split("."))
    ]


def inputs_for(source: str, name: str, count: int) -> list[str]:
    """Argument lists, such as `'1.0', strict=True`, for the function `name` of a module's text.

    They use no names but the module's own. Raises `NoInputs`.
    """
    known = definitions(tree := parse(source))
    found = known.get(name) or known.get(f"{name}.__init__")
    if not found or not found.is_function:
        raise NoInputs(f"its module has no `def {name}`")
    function = _function(found, "", source)
    if function.kind in ("method", "property"):
        raise NoInputs("it needs an object to be called on")
    drawn = draw(function, [], types_of(tree), _OwnNames(), count, other_types=False)
    return [argument_list(function.parameters, one) for one in drawn]


class _OwnNames(Names):
    def of(self, module: str, name: str) -> str:
        return name if module == MODULE else f"__import__({module!r}).{name}"


def _nodes(source: str) -> Iterator[ast.AST]:
    tree = parse(source)
    return ast.walk(tree) if tree else iter(())


def _function(definition: Definition, path: str, calling: str) -> Function:
    function = function_of(definition, path, MODULE)
    literals = (one.value for one in ast.walk(definition.node) if isinstance(one, ast.Constant))
    constants = dict.fromkeys(repr(one) for one in literals if type(one) in (int, str))
    update = {
        "constants": tuple(one for one in constants if len(one) <= _LONGEST_CONSTANT),
        "written": written_calls(function, calls_in(calling)),
    }
    return function.model_copy(update=update)

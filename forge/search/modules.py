"""The functions of a candidate's own module, where no project says what to search."""

import ast
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from forge.search.calls import Names, argument_list
from forge.search.characters import with_odd_characters, with_pairs_of_marks
from forge.search.definitions import Definition, definitions, function_of, parse, types_of
from forge.search.drawing import NoInputs, distinct, draw
from forge.search.lengths import at_telling_lengths
from forge.search.literals import from_literals, literals_of
from forge.search.numerals import with_other_numerals
from forge.search.plan import Arguments, Function
from forge.search.varying import places, with_value
from forge.search.written import calls_in, written_calls

MODULE = "solution"
"""The name under which an observing cell has each candidate's module."""
_LONGEST_CONSTANT = 20
_MOST_DISPUTED = 6


def checked_functions(
    path: str, source: str, checks: str, rivals: Sequence[str] = ()
) -> list[Function]:
    """The public functions of a module that the checks' text names."""
    named = {one.attr for one in _nodes(checks) if isinstance(one, ast.Attribute)}
    named |= {one.id for one in _nodes(checks) if isinstance(one, ast.Name)}
    return [
        _function(one, path, checks, [source, *rivals])
        for name, one in definitions(parse(source)).items()
        if one.is_function and not one.private
        if named.issuperset(name.removesuffix(".__init__").split("."))
    ]


def arguments_for(
    source: str, call: str, count: int, names: Names, rivals: Sequence[str] = ()
) -> tuple[Function, list[Arguments]]:
    """The function, and `count` inputs to it if there are so many.

    `call` is `function` or `package.module:function`, and `source` its module. `rivals` are other
    versions of that module. Raises `NoInputs`.
    """
    module, _, name = call.rpartition(":")
    known = definitions(tree := parse(source))
    found = known.get(name) or known.get(f"{name}.__init__")
    if not found or not found.is_function:
        raise NoInputs(f"its module has no `def {name}`")
    function = _function(found, "", source, [source, *rivals])
    constants = dict.fromkeys([*_disputed_constants(source, rivals), *function.constants])
    update = {"module": module or MODULE, "constants": tuple(constants)}
    function = function.model_copy(update=update)
    if function.kind in ("method", "property"):
        raise NoInputs("it needs an object to be called on")
    drawn = draw(function, [], types_of(tree), names, count, other_types=False)
    more = with_odd_characters(drawn)[: count // 3]
    more += from_literals(function, drawn, count // 2 - len(more) // 2)
    more += with_pairs_of_marks(function, drawn, count // 8)
    more += with_other_numerals(drawn, count // 16)
    more += at_telling_lengths(function, drawn, count // 16)
    drawn = drawn[: count - len(more)]
    every = chain(drawn, more, _counting(drawn, count))
    return function, list(islice(distinct(every), count))


def _counting(drawn: Sequence[Arguments], count: int) -> Iterator[Arguments]:
    """Variations of a lone integer soon repeat, so 0, 1, -1, 2 and so on make up the number."""
    for name, (start, *_) in places(drawn, int):
        for number in (sign * n for n in range(count) for sign in (1, -1)):
            yield start | {name: with_value(start[name], int, number) or start[name]}


def as_inputs(
    function: Function, drawn: Sequence[Arguments], names: Names
) -> tuple[list[str], str]:
    """Argument lists, such as `'1.0', strict=True`, and the imports that they need."""
    inputs = [argument_list(function.parameters, one) for one in drawn]
    return inputs, names.setup(f"_({one})" for one in inputs)


def _disputed_constants(source: str, rivals: Sequence[str]) -> list[str]:
    """Those that a rival adds or drops, of each rival in turn. A moved bound lies between them."""
    own = Counter(_constants(_nodes(source)))
    others = (Counter(_constants(_nodes(one))) for one in rivals)
    rows = zip_longest(*([*(one - own), *(own - one)] for one in others))
    return list(dict.fromkeys(one for row in rows for one in row if one))[:_MOST_DISPUTED]


def _constants(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for one in nodes:
        if isinstance(one, ast.Constant) and type(one.value) in (int, float, str):
            source = ast.unparse(one)
            if len(source) <= _LONGEST_CONSTANT and one.value != math.inf:
                yield source


def _nodes(source: str) -> Iterator[ast.AST]:
    tree = parse(source)
    return ast.walk(tree) if tree else iter(())


def _function(definition: Definition, path: str, calling: str, versions: Sequence[str]) -> Function:
    function = function_of(definition, path, MODULE)
    update = {
        "constants": tuple(dict.fromkeys(_constants(ast.walk(definition.node)))),
        "literals": literals_of(versions, [definition.name]),
        "written": written_calls(function, calls_in(calling)),
    }
    return function.model_copy(update=update)

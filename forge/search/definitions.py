"""The functions, constants and types that a Python file defines."""

import ast
import copy
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from forge.search.plan import Function, FunctionKind, Parameter, Types
from forge.search.refusals import refusals_in

Def = ast.FunctionDef | ast.AsyncFunctionDef


def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@dataclass(frozen=True)
class Definition:
    name: str
    node: ast.stmt

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, Def)

    @property
    def private(self) -> bool:
        return any(part[0] == "_" and not part.endswith("__") for part in self.name.split("."))

    @cached_property
    def uses(self) -> set[str]:
        nodes = list(ast.walk(self.node))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        return names | {node.attr for node in nodes if isinstance(node, ast.Attribute)}

    def same_as(self, other: "Definition") -> bool:
        """But for layout, comments and the docstring."""
        return _dump(self.node) == _dump(other.node)


def definitions(tree: ast.Module | None) -> dict[str, Definition]:
    """Functions, methods and assigned names. A nested function is part of the one around it."""
    found: dict[str, Definition] = {}
    for one in _definitions(tree.body if tree else [], ""):
        # `f = cached(f)` leaves `f` a function.
        if one.is_function or not found.setdefault(one.name, one).is_function:
            found[one.name] = one
    return found


def _definitions(body: Iterable[ast.AST], prefix: str) -> Iterator[Definition]:
    for node in body:
        if isinstance(node, Def):
            accessor = _decorators(node) & {"setter", "deleter"}
            yield Definition(prefix + node.name + "".join(f".{one}" for one in accessor), node)
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            for part in (part for target in targets for part in ast.walk(target)):
                if isinstance(part, ast.Name):
                    yield Definition(prefix + part.id, node)
        elif isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            yield from _definitions(ast.iter_child_nodes(node), prefix)


def statements(node: Def) -> list[ast.stmt]:
    """Its body, without the docstring."""
    return node.body[ast.get_docstring(node, clean=False) is not None :]


def _dump(node: ast.stmt) -> str:
    if isinstance(node, Def):
        node = copy.copy(node)
        node.body = statements(node)
    return ast.dump(node)


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def _decorators(node: Def | ast.ClassDef) -> set[str]:
    return set(map(_last_name, node.decorator_list))


def function_of(definition: Definition, path: str, module: str) -> Function:
    node = definition.node
    assert isinstance(node, Def)
    kind = _kind(node) if "." in definition.name else "function"
    parameters = _parameters(node.args)
    if kind not in ("function", "static") and parameters and parameters[0].kind != "*":
        parameters = parameters[1:]
    return Function(
        path=path,
        module=module,
        name=definition.name,
        kind=kind,
        parameters=parameters,
    )


def _kind(node: Def) -> FunctionKind:
    decorators = _decorators(node)
    if node.name in ("__init__", "__new__"):
        return "constructor"
    if any(name.endswith("property") for name in decorators):
        return "property"
    if "classmethod" in decorators:
        return "class"
    return "static" if "staticmethod" in decorators else "method"


def _source(node: ast.expr | None) -> str | None:
    return ast.unparse(node) if node else None


def _parameters(given: ast.arguments) -> tuple[Parameter, ...]:
    plain = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(plain) - len(given.defaults)), *given.defaults]
    kinds = ["positional"] * len(given.posonlyargs) + ["either"] * len(given.args)
    rows = [
        *zip(plain, kinds, defaults, strict=True),
        (given.vararg, "*", None),
        *((one, "keyword", d) for one, d in zip(given.kwonlyargs, given.kw_defaults, strict=True)),
        (given.kwarg, "**", None),
    ]
    return tuple(
        Parameter.model_validate(
            {"name": one.arg, "kind": kind, "hint": _source(one.annotation), "default": _source(d)}
        )
        for one, kind, d in rows
        if one
    )


def types_of(tree: ast.Module | None) -> Types:
    classes, enums, aliases = {}, {}, {}
    for node in (node for node in (tree.body if tree else []) if isinstance(node, ast.ClassDef)):
        own, bases = _definitions(node.body, ""), list(map(_last_name, node.bases))
        members = {one.name: one.node for one in own}
        constructor = members.get("__init__") or members.get("__new__")
        if any(base.endswith(("Enum", "Flag")) for base in bases):
            named = (name for name, one in members.items() if isinstance(one, ast.Assign))
            enums[node.name] = tuple(name for name in named if name[0] != "_")
        elif isinstance(constructor, Def):
            classes[node.name] = _parameters(constructor.args)[1:]
        elif _decorators(node) & {"dataclass", "define", "frozen"} or "NamedTuple" in bases:
            classes[node.name] = tuple(
                Parameter(name=n, kind="keyword", hint=hint, default=_source(one.value))
                for n, one in members.items()
                if isinstance(one, ast.AnnAssign)
                if "ClassVar" not in (hint := ast.unparse(one.annotation))
            )
        elif bases in ([], ["object"]):
            classes[node.name] = ()
        elif bases[0] in classes:
            classes[node.name] = classes[bases[0]]
    for name, one in definitions(tree).items():
        value, said = getattr(one.node, "value", None), getattr(one.node, "annotation", None)
        declared = said and _last_name(said) == "TypeAlias"
        if value and (declared or isinstance(value, ast.Subscript | ast.BinOp | ast.Name)):
            aliases[name] = ast.unparse(value)
    return Types(aliases=aliases, classes=classes, enums=enums, refusals=refusals_in(tree))

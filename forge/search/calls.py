"""Writes a call as one Python expression, and the imports that it needs."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence

from forge.search.plan import RECEIVER, Arguments, Function, Parameter
from forge.search.written import is_literal

_RESTORED = """\
def restored(kind, /, **attributes):
    made = object.__new__(kind)
    for name, value in attributes.items():
        object.__setattr__(made, name, value)
    return made
"""
_SECOND_OF = """\
def second_of(first, second):
    try:
        first()
    except Exception:
        pass
    return second()
"""
_AGAIN = """\
def again_after_changing_result(call):
    import copy

    parts, saved = [call()], {}
    for part in parts:
        if id(part) in saved or len(parts) > 10_000 or callable(part):
            continue
        mutable = isinstance(part, (list, dict, set, bytearray))
        saved[id(part)] = copy.copy(part) if mutable else None
        if isinstance(part, (list, tuple, dict)):
            parts += part.values() if isinstance(part, dict) else part
        parts += [v for name, v in getattr(part, "__dict__", {}).items() if name[0] != "_"]
    changed = {id(part): part for part in parts if saved.get(id(part)) is not None}

    def fill(part, items):
        part.clear()
        (part.update if isinstance(part, (dict, set)) else part.extend)(items)

    try:
        for key, part in changed.items():
            fill(part, () if saved[key] else {0: 0})
        return copy.deepcopy(call())
    finally:
        for key, part in changed.items():
            fill(part, saved[key])
"""
_KEEPS_SUBCLASS = """\
def result_keeps_subclass(given, call):
    kind = given if isinstance(given, type) else type(given)
    sub = type(kind)(kind.__name__, (kind,), {"__slots__": (), "__module__": kind.__module__})
    if given is kind:
        return isinstance(call(sub), sub)
    object.__setattr__(given, "__class__", sub)
    try:
        return isinstance(call(given), sub)
    finally:
        object.__setattr__(given, "__class__", kind)
"""
_HELPERS = {
    "restored": _RESTORED,
    "second_of": _SECOND_OF,
    "again_after_changing_result": _AGAIN,
    "result_keeps_subclass": _KEEPS_SUBCLASS,
}


class Names:
    """The short names by which the inputs of one search refer to what they import."""

    def __init__(self) -> None:
        self._imports: dict[str, tuple[str, str]] = {}

    def of(self, module: str, name: str) -> str:
        """An empty `name` stands for the module itself."""
        first, dot, rest = name.partition(".")
        alias = first or module
        while self._imports.setdefault(alias, (module, first)) != (module, first):
            alias = f"{module.rpartition('.')[2]}_{alias}"
        return alias + dot + rest

    def adopt(self, source: str, imports: Mapping[str, Sequence[str]]) -> str:
        """An expression that came with imports of its own, in these names."""
        tree = ast.parse(source, mode="eval")
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and node.id in imports:
                node.id = self.of(*imports[node.id])
        return ast.unparse(tree)

    def setup(self, inputs: Iterable[str], guarded: bool = False) -> str:
        """If `guarded`, a name that cannot be imported fails only the inputs that use it."""
        nodes = (node for one in inputs for node in ast.walk(ast.parse(one, mode="eval")))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        parts = [source for name, source in _HELPERS.items() if name in used]
        for alias in sorted(used & self._imports.keys()):
            module, name = self._imports[alias]
            line = f"from {module} import {name}" if name else f"import {module}"
            line += f" as {alias}" if alias != (name or module) else ""
            parts.append(
                f"try:\n    {line}\nexcept Exception:\n    pass\n" if guarded else f"{line}\n"
            )
        return "".join(parts)

    def not_imported(self, outcome: str) -> bool:
        match = re.match(r"raises NameError: name '(\w+)' is not defined", outcome)
        return bool(match and match[1] in self._imports)


def lacking(parameters: Sequence[Parameter], arguments: Arguments) -> list[str]:
    required = (one for one in parameters if one.default is None and one.kind not in ("*", "**"))
    return [one.name for one in required if one.name not in arguments]


def argument_list(parameters: Sequence[Parameter], arguments: Arguments) -> str:
    """Optional ones go by keyword where they can."""
    extra = [value for key, value in arguments.items() if key[0] == "*" and key[1] != "*"]
    words = []
    for one in (one for one in parameters if one.name in arguments):
        value = arguments[one.name]
        by_place = one.kind == "positional" or (one.kind == "either" and (extra or not one.default))
        if by_place:
            words.append(value)
    named = [
        f"{one.name}={arguments[one.name]}"
        for one in parameters[len(words) :]
        if one.name in arguments
    ]
    for key, value in arguments.items():
        if key.startswith("**"):
            named.append(f"{key[2:]}={value}")
    return ", ".join([*words, *extra, *named])


def without_defaults(function: Function, arguments: Arguments) -> Arguments:
    if "*0" in arguments:
        return arguments
    defaults = {one.name: one.default for one in function.parameters if one.kind != "positional"}
    return {name: value for name, value in arguments.items() if defaults.get(name) != value}


def expression(function: Function, arguments: Arguments, names: Names) -> str:
    owner, _, name = function.name.rpartition(".")
    given = argument_list(function.parameters, arguments)
    callee = arguments.get(RECEIVER) or names.of(function.module, owner or name)
    if owner and function.kind != "constructor":
        callee = f"({callee}).{name}" if is_literal(callee) else f"{callee}.{name}"
    return callee if function.kind == "property" else f"{callee}({given})"

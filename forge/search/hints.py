"""Has Hypothesis draw values for type hints, as Python source."""

import ast
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any
from unittest import mock

from hypothesis import HealthCheck, Phase, Verbosity, configuration, given, seed, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture import providers

from forge.search.calls import Names, argument_list, lacking
from forge.search.plan import Parameter, Types
from forge.search.written import is_literal

Source = st.SearchStrategy[str]

_DEEPEST = 4
# Larger numbers mostly become sizes and counts that no call finishes.
_INTEGERS = st.integers(-3, 12) | st.integers(-10_000, 10_000)
_FLOATS = st.one_of(
    st.floats(-100, 100).map(lambda n: round(n, 3)),
    st.integers(0, 100).map(lambda n: n / 100),
    st.floats(-1e12, 1e12),
)
_TEXT = st.text("ab A01.-_,/:%\n", max_size=8) | st.text(
    [*map(chr, range(32, 127)), *"\t\n\r\x0c\u2028\0éßİ\u0663\u00a0\u4e2d\U0001f600"], max_size=12
)
_PLAIN: dict[str, Source] = {
    "int": _INTEGERS.map(repr),
    "float": (_FLOATS | _INTEGERS).map(repr),
    "str": _TEXT.map(repr),
    "bytes": st.binary(max_size=8).map(repr),
    "bool": st.booleans().map(repr),
    "None": st.just("None"),
}
_ANYTHING = ("Any", "object", "Hashable", "T")
_LISTS = ("list", "sequence", "mutablesequence", "iterable", "collection")
_SETS = ("set", "abstractset", "mutableset")
_DICTS = ("dict", "mapping", "mutablemapping")


class Hints:
    """Those of one module."""

    def __init__(self, module: str, types: Types, names: Names) -> None:
        self._module, self._types, self._names = module, types, names

    def values(self, hint: str | None, count: int) -> list[str]:
        """Empty if the hint names nothing that can be built."""
        with _contained():
            strategy = self._of_source(hint, 0)
            return [] if strategy.is_empty else _draw(strategy, count)

    def _of_source(self, hint: str | None, depth: int) -> Source:
        try:
            return self._of(ast.parse((hint or "").strip(), mode="eval").body, depth + 1)
        except (SyntaxError, ValueError):
            return st.nothing()

    def _of(self, node: ast.expr, depth: int) -> Source:
        if depth > _DEEPEST:
            return st.nothing()
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return self._of_source(node.value, depth)
        if isinstance(node, ast.BinOp):
            return self._of(node.left, depth) | self._of(node.right, depth)
        parts: list[ast.expr] = []
        if isinstance(node, ast.Subscript):
            parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            node = node.value
        name = ast.unparse(node).rpartition(".")[2]
        if name in self._types.classes:
            return self._instances(name, self._types.classes[name], depth)
        if members := self._types.enums.get(name):
            return st.sampled_from([self._names.of(self._module, f"{name}.{m}") for m in members])
        if name in self._types.aliases:
            return self._of_source(self._types.aliases[name], depth)
        if name == "Literal":
            return st.one_of([st.just(ast.unparse(one)) for one in parts if is_literal(one)])
        if name in ("Union", "Optional", "Annotated", "Final"):
            choices = [self._of(one, depth) for one in (parts if name == "Union" else parts[:1])]
            return st.one_of(choices + [_PLAIN["None"]] * (name == "Optional"))
        if name in _ANYTHING:
            return _PLAIN["int"] | _PLAIN["str"]
        if name in _PLAIN:
            return _PLAIN[name]
        return self._containers(name.lower(), parts, depth) | self._standard(name)

    def _containers(self, name: str, parts: Sequence[ast.expr], depth: int) -> Source:
        inner = [self._of(one, depth + 1) for one in parts] or [_PLAIN["int"]] * 2
        any_length = not parts or ast.unparse(parts[-1]) == "..."
        if name == "tuple" and not any_length:
            return st.tuples(*inner).map(_tuple)
        if name in _DICTS and len(inner) == 2 and not any(one.is_empty for one in inner):
            pairs = st.dictionaries(inner[0], inner[1], max_size=4)
            return pairs.map(lambda d: "{" + ", ".join(map(": ".join, d.items())) + "}")
        if inner[0].is_empty:
            return st.nothing()
        items = st.lists(inner[0], max_size=6)
        if name == "tuple":
            return items.map(_tuple)
        if name in _SETS:
            return items.map(lambda some: "{" + ", ".join(some) + "}" if some else "set()")
        form = "[{}]" if name in _LISTS else _WRAPPED.get(name)
        return items.map(lambda some: form.format(", ".join(some))) if form else st.nothing()

    def _standard(self, name: str) -> Source:
        if name not in _STANDARD:
            return st.nothing()
        module, arguments = _STANDARD[name]
        maker = self._names.of(module, name)
        return arguments.map(lambda some: f"{maker}({', '.join(map(repr, some))})")

    def _instances(self, name: str, parameters: Sequence[Parameter], depth: int) -> Source:
        plain = [one for one in parameters if one.kind not in ("*", "**")]
        drawn = {one.name: self._of_source(one.hint, depth) for one in plain}
        required = {key: drawn.pop(key) for key in lacking(plain, {})}
        optional = {key: one for key, one in drawn.items() if not one.is_empty}
        if any(one.is_empty for one in required.values()):
            return st.nothing()
        maker = self._names.of(self._module, name)
        chosen = st.fixed_dictionaries(required, optional=optional)
        return chosen.map(lambda some: f"{maker}({argument_list(parameters, some)})")


_WRAPPED = {"iterator": "iter([{}])", "frozenset": "frozenset([{}])"}
_STANDARD: dict[str, tuple[str, st.SearchStrategy[Sequence[object]]]] = {
    "date": ("datetime", st.dates().map(lambda day: day.timetuple()[:3])),
    "datetime": ("datetime", st.datetimes().map(lambda moment: moment.timetuple()[:6])),
    "timedelta": ("datetime", st.tuples(_INTEGERS, _INTEGERS)),
    "Decimal": ("decimal", _INTEGERS.map(lambda n: [str(Decimal(n * 5) / 1000)])),
    "Fraction": ("fractions", st.tuples(_INTEGERS, st.integers(1, 12))),
    "Path": ("pathlib", st.tuples(st.text("ab./", max_size=6).map(lambda s: s.lstrip("./")))),
}


def _tuple(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def _draw(strategy: Source, count: int) -> list[str]:
    drawn: dict[str, None] = {}

    @seed(0)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def keep(source: str) -> None:
        drawn[source] = None

    keep()
    return list(drawn)


@contextmanager
def _contained() -> Iterator[None]:
    """Keep Hypothesis from writing caches into the user's repository, and from reading our code.

    It mixes in the constants of whatever modules are loaded, which takes seconds and makes the
    draws depend on them. It has no setting for that, so its scan is replaced where it has one.
    """
    constants = getattr(providers, "Constants", None)
    scan = mock.patch.object(providers, "_get_local_constants", constants, create=True)
    before: Any = configuration.storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory() as folder, scan:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(Path(getattr(before, "path", before)))

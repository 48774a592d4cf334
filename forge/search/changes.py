"""Which functions of a file the candidates change, and which public ones lead to them."""

import ast
import difflib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from forge.search.definitions import Def, Definition, definitions, function_of, parse, statements

_MOST_CALLERS = 4
_LONGEST_CONSTANT = 40


@dataclass
class FileChanges:
    reached: dict[str, Definition] = field(default_factory=dict)
    """The functions to call, those that were changed first."""
    changed: set[str] = field(default_factory=set)
    constants: list[str] = field(default_factory=list)
    lines: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """By candidate."""
    functions: dict[str, dict[str, tuple[int, ...]]] = field(default_factory=dict)
    """The same lines, by candidate and changed function."""
    skipped: dict[str, str] = field(default_factory=dict)
    same_state: bool = True
    uses: dict[str, set[str]] = field(default_factory=dict)
    """By function to call, the names that any version of it uses."""


def changes_in(base: str, versions: Mapping[str, str]) -> FileChanges:
    """`versions` has the file's text for every candidate, and is empty where it has none."""
    found, old = FileChanges(), definitions(parse(base))
    new = {
        name: definitions(parse(text)) if text != base else old for name, text in versions.items()
    }
    for name, own in new.items():
        if own is old:
            continue
        changed = [
            key
            for key in {**old, **own}
            if key not in old or key not in own or not old[key].same_as(own[key])
        ]
        found.changed.update(changed)
        found.same_state &= not any(
            _sets_attributes(one[key]) for key in changed for one in (old, own) if key in one
        )
        removed, added = _changed_lines(base, versions[name])
        nodes = [own[key].node for key in changed if key in own]
        found.lines[name] = tuple(sorted({n for node in nodes for n in _starts(node, added)}))
        found.functions[name] = {
            key: tuple(_starts(own[key].node, added)) for key in sorted(changed) if key in own
        }
        found.constants += _constants(nodes, added)
        found.constants += _constants((old[key].node for key in changed if key in old), removed)
    shared = {
        key: one
        for key, one in next(iter(new.values()), {}).items()
        if len(new) > 1 and all(key in own for own in new.values())
    }
    known = shared | old
    for key in sorted(found.changed):
        one = known.get(key) or next(own[key] for own in new.values() if key in own)
        if one.is_function and key not in known and not one.private:
            found.skipped[key] = "it is new, so there is nothing to hold it against"
        elif one.is_function and key in known and _stands_alone(one, known, new, found.changed):
            found.reached[key] = one
    inner = [key for key in sorted(found.changed) if key not in found.reached or known[key].private]
    for one in public_callers([key.rpartition(".")[2] for key in inner], old):
        found.reached.setdefault(one.name, one)
    for key in [key for key in found.reached if key.endswith((".setter", ".deleter"))]:
        found.skipped[found.reached.pop(key).name] = "it is not called by name"
    for key in found.reached:
        every = (own[key].uses for own in (old, *new.values()) if key in own)
        found.uses[key] = set().union(*every)
    return found


def _sets_attributes(one: Definition) -> bool:
    targets = (node for node in ast.walk(one.node) if isinstance(node, ast.Attribute))
    field = "." in one.name and isinstance(one.node, ast.AnnAssign)
    return field or any(isinstance(node.ctx, ast.Store) for node in targets)


def _stands_alone(
    one: Definition,
    known: Mapping[str, Definition],
    versions: Mapping[str, Mapping[str, Definition]],
    changed: set[str],
) -> bool:
    """A helper that changes together with its callers may do other work, and nobody can tell."""
    if not one.private:
        return True

    def signature(own: Definition | None) -> object:
        callable_ = own and own.is_function
        return own and callable_ and [p.name for p in function_of(own, "", "").parameters]

    callers = {key for key, other in known.items() if one.short_name in other.uses} - {one.name}
    return (
        not (one.short_name.startswith("__") and not one.short_name.endswith("__"))
        and not callers & changed
        and all(signature(own.get(one.name)) == signature(one) for own in versions.values())
    )


def public_callers(names: Iterable[str], known: Mapping[str, Definition]) -> list[Definition]:
    """The nearest public functions that use one of `names`, directly or through private ones."""
    found: dict[str, Definition] = {}
    seen, wanted = set(names), set(names)
    while wanted and len(found) < _MOST_CALLERS:
        users = [one for one in known.values() if one.uses & wanted - {one.short_name}]
        found |= {one.name: one for one in users if one.is_function and not one.private}
        inner = [one for one in users if one.name not in found]
        # Whoever names a private class may call any of its methods.
        parts = {part for one in inner for part in one.name.split(".")[:-1] if part[0] == "_"}
        wanted = (parts | {one.short_name for one in inner}) - seen
        seen |= wanted
    return list(found.values())[:_MOST_CALLERS]


def _changed_lines(old: str, new: str) -> tuple[set[int], set[int]]:
    removed: set[int] = set()
    added: set[int] = set()
    matcher = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"))
    for tag, a, a_end, b, b_end in matcher.get_opcodes():
        if tag != "equal":
            removed.update(range(a + 1, a_end + 1))
            added.update(range(b + 1, b_end + 1))
    return removed, added


def _starts(node: ast.stmt, lines: set[int]) -> Iterator[int]:
    """For each statement of a function that has a changed line, the line at which it runs."""
    for top in statements(node) if isinstance(node, Def) else ():
        for one in ast.walk(top):
            if isinstance(one, ast.stmt) and not _leaves_no_trace(one):
                head = getattr(one, "test", one)
                body = getattr(one, "body", None)
                end = max(one.lineno, body[0].lineno - 1) if body else one.end_lineno or one.lineno
                if lines.intersection(range(one.lineno, end + 1)):
                    yield head.lineno


def _leaves_no_trace(node: ast.stmt) -> bool:
    value = getattr(node, "value", node)
    return (
        isinstance(node, ast.Global | ast.Nonlocal | ast.Try | ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(value, ast.Constant))
        or (isinstance(node, ast.AnnAssign) and value is None)
    )


def _constants(nodes: Iterable[ast.stmt], lines: set[int]) -> Iterator[str]:
    for one in (part for node in nodes for part in ast.walk(node)):
        if isinstance(one, ast.Constant) and one.lineno in lines:
            plain = type(one.value) in (int, float, str, bytes)
            if plain and len(source := ast.unparse(one)) <= _LONGEST_CONSTANT:
                yield source

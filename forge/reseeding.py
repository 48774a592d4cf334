"""The same check on other inputs, made by rewriting its source. Nothing here runs it."""

import ast
import warnings

_SEEDED = {"Random", "seed", "default_rng", "RandomState", "PCG64", "MT19937"}
_CHANCE = {"random", "secrets", "urandom", "uuid4"}
_ONCE = '''

class _Once:
    """Stands for the candidate, and itself answers each call that repeats an earlier one."""

    def __init__(self, candidate):
        self._candidate, self._known = candidate, {}

    def __getattr__(self, name):
        found = getattr(self._candidate, name)
        if name[:1].isupper() or not callable(found):
            return found

        def call(*arguments, **keywords):
            key = _packed((name, arguments, keywords)) if arguments or keywords else None
            if key in self._known:
                return _pickle.loads(self._known[key])
            result = found(*arguments, **keywords)
            if key and result is not None and key == _packed((name, arguments, keywords)):
                if packed := _packed(result):
                    self._known[key] = packed
            return result

        call.once_for = name, found
        return call


class _BoxOnce:
    """Likewise for `box.map`, which must still be given the candidate's own function."""

    def __init__(self, box):
        self._box, self._known = box, {}

    def __getattr__(self, name):
        return getattr(self._box, name)

    def map(self, function, *iterables):
        if not hasattr(function, "once_for"):
            return self._box.map(function, *iterables)
        name, function = function.once_for
        rows, known = list(zip(*iterables)), self._known.setdefault(name, {})
        keys = [_packed(row) or object() for row in rows]
        fresh = {key: row for key, row in zip(keys, rows) if key not in known}
        if fresh:
            known.update(zip(fresh, self._box.map(function, *zip(*fresh.values()))))
        return [known[key] for key in keys]


def _packed(value):
    packer = _pickle.Pickler(file := _io.BytesIO())
    packer.fast = True
    try:
        packer.dump(value)
    except Exception:
        return None
    return file.getvalue()


import contextlib as _contextlib, io as _io, pickle as _pickle

_whole_check = check


def check(candidate, box):
    return _whole_check(*(_Once(candidate), _BoxOnce(box))[: _whole_check.__code__.co_argcount])
'''


def same_code(a: str, b: str) -> bool:
    """Comments and layout aside."""
    first, second = _parse(a), _parse(b)
    return first is not None and second is not None and ast.dump(first) == ast.dump(second)


def reseeded(source: str, salt: str) -> str | None:
    """With other seeds for its random inputs. None if it draws none."""
    if (tree := _parse(source)) is None:
        return None
    nodes = list(ast.walk(tree))
    calls = [one for one in nodes if isinstance(one, ast.Call) and _name(one.func) in _SEEDED]
    for call in calls:
        if call.args and not isinstance(seed := call.args[0], ast.Starred):
            call.args[0] = _salted(seed, salt)
        for keyword in (one for one in call.keywords if one.arg in ("seed", "a", "x")):
            keyword.value = _salted(keyword.value, salt)
    if not (calls or any(_name(one) in _CHANCE for one in nodes)):
        return None
    futures = [
        n for n, one in enumerate(tree.body, 1) if getattr(one, "module", "") == "__future__"
    ]
    tree.body.insert(max(futures, default=0), ast.parse("import zlib as _zlib").body[0])
    return ast.unparse(tree) + "\n"


def without_repeats(source: str) -> str | None:
    """So that no cache can help: a repeated call never reaches the candidate.

    Every call is timed, since the first of a kind may have been a warm-up.
    """
    tree = _parse(source)
    checks = [one for one in (tree.body if tree else ()) if getattr(one, "name", "") == "check"]
    if not (tree and checks and isinstance(checks[-1], ast.FunctionDef)):
        return None
    for one in ast.walk(tree):
        if isinstance(one, ast.Attribute) and one.attr == "timed":
            one.value, one.attr = ast.Name("_contextlib"), "nullcontext"
    return ast.unparse(tree) + "\n" + _ONCE


def _salted(seed: ast.expr, salt: str) -> ast.expr:
    return ast.parse(
        f"_zlib.crc32(repr(({ast.unparse(seed)}, {salt!r})).encode())", mode="eval"
    ).body


def _name(node: ast.AST) -> str:
    return str(
        getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "module", "")
    )


def _parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None

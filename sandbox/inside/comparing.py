"""The check's side of `==`, `<`, truth and arithmetic on an object of the candidate's.

The candidate is never shown the plain data that its object is held against, since that is most
often the right answer. It says what the object holds, and the comparison is made here.
"""

import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

from . import limits

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_BINARY = ("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
_IN_PLACE = ("iadd", "isub", "imul", "iand", "ior")
OPERATORS = (*_BINARY, *(f"r{name}" for name in _BINARY), *_IN_PLACE)
# `abs(result - expected)` and `result / expected` would let the candidate answer to suit.
_HARMLESS = ("add", "radd", "mul", "rmul", "iadd", "imul")
AGREEABLE = "the candidate gave an object that claims to equal anything"


def _remote(value: Any) -> Any:
    return value._remote_ if hasattr(type(value), "_remote_") else None


def _ask(value: Any, verb: str, *operands: Any) -> Any:
    return value._remote_.peer.ask(verb, value, *operands)


def _refuse(value: Any, what: str, cheat: bool = False) -> NoReturn:
    problem = f"<{value._remote_.name}> stays with the candidate, and {what} is not the "
    problem += "candidate's to answer"
    if cheat:
        value._remote_.peer.caught(AGREEABLE)
        raise TypeError(problem)
    raise TypeError(f"{limits.refusal(problem)}. Test its attributes, or plain data made from it.")


def _view(value: Any, method: str, what: str) -> tuple[str, Any]:
    how, plain = _ask(value, "view", method)
    if how == "agreeable":
        _refuse(value, what, cheat=True)
    return ("plain", SimpleNamespace(**plain)) if how == "namespace" else (how, plain)


def _truth(self: Any) -> bool:
    return _view(self, "bool", "its truth")[1] is True


def _comparison(name: str) -> Callable[..., Any]:
    def compare(self: Any, other: Any) -> Any:
        how, plain = _view(self, name, "a comparison")
        if how == "plain":
            return getattr(operator, name)(plain, other)
        if _remote(other):
            return _between_its_own(self, name, other)
        if how == "fields" or other is None:
            return NotImplemented
        copied = getattr(type(self), "_plain_", None)
        if copied and name in ("eq", "ne") and copied(self) == other:
            return name == "eq"
        _refuse(self, "a comparison with plain data")

    return compare


def _between_its_own(one: Any, name: str, other: Any) -> Any:
    """The candidate answers, but is not believed that unlike things are equal."""
    answer = _ask(one, "special", name, (other,))
    if answer is NotImplemented:
        return answer
    if type(answer) is not bool:
        _refuse(one, "this comparison")
    if name in ("eq", "ne"):
        equal = answer == (name == "eq")
    else:
        equal = answer and _ask(other, "special", name, (one,)) is True
    if equal and one is not other and _ask(one, "state") != _ask(other, "state"):
        _refuse(one, "whether it equals an object with other contents")
    return answer


def _operator(name: str) -> Callable[..., Any]:
    def operate(self: Any, other: Any) -> Any:
        if _remote(other):
            return _ask(self, "special", name, (other,))
        how, plain = _view(self, name, "arithmetic")
        if how == "plain" and name not in _IN_PLACE:
            if name in _BINARY:
                return getattr(operator, f"__{name}__")(plain, other)
            return getattr(operator, f"__{name[1:]}__")(other, plain)
        if how == "plain" or name in _HARMLESS:
            result = _ask(self, "special", name, (other,))
            number = issubclass(type(result), int | float)
            if result is NotImplemented or (_remote(result) and not number):
                return result
        _refuse(self, "arithmetic with plain data")

    return operate


GUARDED: dict[str, Callable[..., Any]] = {
    **{name: _comparison(name) for name in COMPARISONS},
    **{name: _operator(name) for name in OPERATORS},
    "bool": _truth,
}

"""What a candidate may do to the check, and the record of what it was caught trying."""

import ast
import types
from typing import Any

from . import handles, limits, operations, subclasses
from .errors import TRACE
from .handles import Handle
from .peer import Pending

# Through any of these a candidate could walk to the check's code and variables.
_SEALED = (
    *(types.FrameType, types.CodeType, types.TracebackType, Pending),
    *(types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType),
)
# Each of these takes a function's StopIteration for the end of its own loop.
_LOOPS = frozenset({"map", "filter", "starmap", "takewhile", "dropwhile", "filterfalse", "iter"})
_ON_FUNCTIONS = ("str", "repr", "format")
_CHEAT = "_cheat"


class Guards:
    def __init__(self) -> None:
        self._caught = ""
        self._names: set[str] = set()

    def read_check(self, tree: ast.Module) -> None:
        """A check that names an exception may well expect it, which is then no trick."""
        self._names = {getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(tree)}

    def catch(self, cheat: str) -> None:
        self._caught = self._caught or cheat

    def cheat(self, error: BaseException | None) -> str:
        """What the candidate was caught at, if anything, in a check that ended with this error."""
        return self._caught or (str(vars(error).get(_CHEAT, "")) if error is not None else "")

    def may_swallow(self, error: AssertionError) -> bool:
        if TRACE in vars(error):
            return True
        if "AssertionError" not in self._names:
            vars(error)[_CHEAT] = "the candidate's __exit__ tried to swallow a failed assertion"
        return False

    def stopped(self, error: StopIteration) -> BaseException:
        """What to raise for a call that raised StopIteration."""
        expected, loops = "StopIteration" in self._names, bool(self._names & _LOOPS)
        if expected and not loops:
            return error
        problem = "the candidate raised StopIteration"
        refused = RuntimeError(limits.refusal(problem) if expected else problem)
        if not expected and self._names & (_LOOPS - {"iter"}):
            vars(refused)[_CHEAT] = "it would have ended the check's loop as if all had passed"
        return refused

    def perform(self, verb: str, operands: tuple[Any, ...], lent: bool) -> Any:
        """Do what the candidate asks with an object of the check's, if it may."""
        target: Any = operands[0]
        name: Any = operands[1] if len(operands) > 1 else None
        honest = {
            "get": type(name) is str and handles.is_readable(name),
            "special": type(name) is str and operations.is_special(name),
        }.get(verb, verb in ("call", "pull", "set", "delete", "await"))
        if not (honest and lent):
            self.catch("the candidate tampered with the link, to reach into the check")
        elif verb == "call":
            return operations.call(*operands)
        elif verb == "pull":
            return operations.pull(target, min(operands[1], 4096))
        elif verb == "get" and _is_public(target, name):
            value, lasting = operations.get(target, name)
            if not isinstance(value, types.ModuleType):
                return value, lasting
        elif verb == "special" and (not callable(target) or name in _ON_FUNCTIONS):
            if name in ("eq", "ne") and isinstance(operands[2][0], Handle):
                return name == "ne"
            if name != "new" or hasattr(type(target), "__dataclass_fields__"):
                return operations.special(*operands)
        allowed = "a candidate may only call functions, iterate, and read public attributes"
        raise AttributeError(limits.refusal(f"of the check's objects, {allowed}"))


def _is_public(target: Any, name: str) -> bool:
    if callable(target) or name.startswith("_"):
        return False
    if issubclass(type(target), subclasses.BASES):
        # Its copy has these, and `str.format` can read any attribute.
        return not hasattr(subclasses.base_of(type(target)), name)
    return not isinstance(target, _SEALED) or name in ("close", "aclose")

"""Exceptions across the link.

One arrives as its own class if this side has that class loaded, and otherwise as an empty
stand-in of the same name under the same built-in types. So `except ValueError` and
`except candidate.QueueFull` both work, and none of the sender's code comes along.
"""

import os
import sys
import traceback
from contextlib import suppress
from typing import Any

from .frames import Forged
from .handles import no_questions
from .immutables import Parts

TRACE = "_remote_trace"
_TEXT = "_remote_text"


def text_of(error: BaseException) -> str:
    try:
        with no_questions():
            return str(error)[:2000]
    except Exception:
        return "<no message>"


def trace_of(error: BaseException) -> str:
    """The candidate's own lines in the traceback, innermost last."""
    frames = traceback.extract_tb(error.__traceback__)
    return "\n".join(
        f"{os.path.relpath(frame.filename, '/candidate')}:{frame.lineno}: {frame.line}"
        for frame in [frame for frame in frames if frame.filename.startswith("/candidate/")][-3:]
    )


def _properties(error: BaseException) -> dict[str, Any]:
    found = {}
    for base in type(error).__mro__:
        for name, member in vars(base).items():
            if isinstance(member, property) and not name.startswith("_"):
                with suppress(Exception):
                    found[name] = getattr(error, name)
    return found


def _message(error: BaseException) -> str:
    return str(vars(error).get(_TEXT, BaseException.__str__(error)))


class Errors:
    def __init__(self, with_traces: bool) -> None:
        self._with_traces = with_traces
        self._ours: dict[int, type] = {}
        self._stand_ins: dict[int, type] = {}
        self._keys: dict[type, int] = {}

    def split_class(self, kind: type) -> Parts:
        if kind in self._keys:
            return "your error class", self._keys[kind]
        self._ours[id(kind)] = kind
        bases = () if kind.__module__ == "builtins" else kind.__bases__
        errors = tuple(base for base in bases if issubclass(base, BaseException))
        return "error class", id(kind), kind.__module__, kind.__name__, errors

    def split(self, error: BaseException) -> Parts:
        attributes = {**_properties(error), **vars(error)}
        fields = tuple(item for item in attributes.items() if not item[0].startswith("_"))
        trace = trace_of(error) if self._with_traces else ""
        arguments = error.args
        if isinstance(error, BaseExceptionGroup):
            arguments = (error.message, error.exceptions)
        elif isinstance(error, OSError) and error.filename and len(arguments) == 2:
            arguments = (*arguments, error.filename)
        return "error", type(error), arguments, fields, text_of(error), trace, error.__cause__

    def join(self, tag: str, parts: list[Any]) -> Any:
        if tag == "your error class":
            return self._ours[parts[0]]
        if tag not in ("error class", "error"):
            raise Forged("it sent a value of no known kind")
        return self._join_class(*parts) if tag == "error class" else self._join_error(*parts)

    def _join_class(self, key: int, module: str, name: str, bases: tuple[type, ...]) -> type:
        known = getattr(sys.modules.get(module), "__dict__", {}).get(name)
        private = module == "check" or module.startswith("_cell")
        if isinstance(known, type) and issubclass(known, BaseException) and not private:
            return known
        if key not in self._stand_ins:
            if not all(issubclass(base, BaseException) for base in bases):
                raise TypeError("not an exception")
            body = {"__str__": _message, "__module__": "candidate"}
            self._stand_ins[key] = type(name, bases or (Exception,), body)
            self._keys[self._stand_ins[key]] = key
        return self._stand_ins[key]

    def _join_error(
        self,
        kind: Any,
        arguments: tuple[Any, ...],
        fields: tuple[tuple[str, Any], ...],
        text: str,
        trace: str,
        cause: BaseException | None,
    ) -> BaseException:
        if not issubclass(kind, BaseException):
            raise TypeError("not an exception")
        built_in: Any = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        # The class's own __init__ is skipped: `args` are what it passed on, not what it took.
        error: BaseException = built_in.__new__(kind, *arguments)
        error.args = error.args or arguments
        with suppress(Exception):
            built_in.__init__(error, *arguments)
        for name, value in fields:
            if not name.startswith("_") and not hasattr(BaseException, name):
                vars(error)[name] = value
        vars(error).update({_TEXT: str(text), TRACE: str(trace)})
        error.__cause__ = cause
        return error

"""What is to be searched. Records store these, so they only gain fields."""

from typing import Literal

from gate.frozen import Frozen, omitted
from sandbox.jobs import Command

Arguments = dict[str, str]
"""Python source by parameter. `*0` and `**key` are the extra ones, and `RECEIVER` is `self`."""
RECEIVER = "."
FunctionKind = Literal["function", "constructor", "method", "class", "static", "property"]


class Parameter(Frozen):
    name: str
    kind: Literal["positional", "either", "keyword", "*", "**"] = "either"
    hint: str | None = None
    default: str | None = None
    unused: bool = omitted(False)
    """No version of the function reads it, so any value will do."""


class Function(Frozen):
    path: str
    module: str
    name: str
    """With its class, as in `Version.__lt__`."""
    kind: FunctionKind = "function"
    parameters: tuple[Parameter, ...] = ()
    """Without `self` or `cls`."""
    constants: tuple[str, ...] = ()
    """The literals of the changed lines that it reaches."""
    written: tuple[Arguments, ...] = ()
    """Calls with literal arguments, found in tests and docstrings."""
    literals: tuple[str, ...] = omitted(())
    """The words and numbers in it, and in the functions and data that it uses."""

    @property
    def key(self) -> str:
        return f"{self.module}:{self.name}"


class Types(Frozen):
    """What one module's hints can name."""

    aliases: dict[str, str] = {}
    classes: dict[str, tuple[Parameter, ...]] = {}
    """With the parameters of their constructors."""
    enums: dict[str, tuple[str, ...]] = {}
    refusals: tuple[tuple[str, str], ...] = omitted(())
    """The built-in exceptions that the module raises, each with a piece of its message."""


class SearchPlan(Frozen):
    functions: tuple[Function, ...] = ()
    types: dict[str, Types] = {}
    """By module."""
    lines: dict[str, dict[str, tuple[int, ...]]] = {}
    """By candidate and path, the changed lines within functions."""
    changed: dict[str, dict[str, dict[str, tuple[int, ...]]]] = omitted({})
    """The same by candidate, path and function, with the files and functions that have none."""
    skipped: dict[str, str] = {}
    """Why a changed function or file is not searched."""
    recording: Command | None = None
    """Runs some of the base's tests, and reports the arguments that the functions were given."""
    same_state: bool = True
    """No candidate changes which attributes an object has, so one can be rebuilt from those."""
    setup: str = ""
    """Python that must run before the project can be called."""

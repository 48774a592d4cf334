"""Whatever a release made public stays: names, arguments, attributes, JSON keys, flags, exit codes.

`released_names.txt` only grows. At a release, `python tests/test_released_names.py` adds to it.
"""

import dataclasses
import importlib
import inspect
import typing
from pathlib import Path

import typer.main
from pydantic import BaseModel

from tournament.cli import app

RELEASED = Path(__file__).with_name("released_names.txt")
PACKAGES = ("tournament", "gate", "forge", "sandbox")


def flags(command, path):
    yield path
    for position, one in enumerate(p for p in command.params if p.param_type_name == "argument"):
        yield f"{path} argument {position}" + ("" if one.required else " (optional)")
    for one in command.params:
        if one.param_type_name == "option":
            yield from (f"{path} {flag}" for flag in one.opts + one.secondary_opts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")


def arguments(function, path):
    for position, one in enumerate(inspect.signature(function).parameters.values()):
        if one.kind is one.VAR_KEYWORD:
            for unpacked in typing.get_args(one.annotation):
                yield from (f"{path}({key}=) is optional" for key in unpacked.__annotations__)
            continue
        if one.kind is not one.KEYWORD_ONLY:
            yield f"{path}({one.name}) is at {position}"
        yield f"{path}({one.name}=)"
        if one.default is not one.empty:
            yield f"{path}({one.name}=) is optional"


def ours(value):
    return getattr(value, "__module__", "").partition(".")[0] in PACKAGES


def types_in(annotation):
    if isinstance(annotation, type) and ours(annotation):
        yield annotation
    for inner in typing.get_args(annotation):
        yield from types_in(inner)


def members(kind, path):
    """By the path that leads to them, so that a class which is not exported may be renamed."""
    fields = {}
    if issubclass(kind, BaseModel):
        fields = {one.alias or name: one.annotation for name, one in kind.model_fields.items()}
        yield from (f"{path}[{key}]" for key in (*fields, *kind.model_computed_fields))
    elif dataclasses.is_dataclass(kind):
        fields = {one.name: one.type for one in dataclasses.fields(kind)}
    for name, annotation in fields.items():
        yield f"{path}.{name}"
        for inner in types_in(annotation):
            # Verdicts and the like are listed under their own names.
            if inner.__name__ not in importlib.import_module("tournament").__all__:
                yield from members(inner, f"{path}.{name}")
    if path.count(".") <= 2:
        own = {name for base in kind.__mro__ if ours(base) for name in vars(base)}
        yield from (f"{path}.{name}" for name in own if not name.startswith(("_", "model_")))
    if issubclass(kind, Exception):
        yield f"{path} exits {kind.exit_code}"


def public_names():
    yield from flags(typer.main.get_command(app), "tournament")
    for package in ("tournament", "tournament.council", "tournament.votes"):
        module = importlib.import_module(package)
        for name in module.__all__:
            value, path = getattr(module, name), f"{package.rpartition('.')[2]}.{name}"
            yield path
            if inspect.isfunction(value):
                yield from arguments(value, path)
                for kind in types_in(inspect.signature(value).return_annotation):
                    if kind.__name__ not in module.__all__:
                        yield from members(kind, f"{path}()")
            elif isinstance(value, type):
                yield from members(value, path)
                if not issubclass(value, BaseModel | Exception):
                    yield from arguments(value, path)


def test_every_released_name_is_still_there():
    assert sorted(set(RELEASED.read_text().splitlines()) - set(public_names())) == []


if __name__ == "__main__":
    known = RELEASED.read_text().splitlines() if RELEASED.exists() else []
    RELEASED.write_text("".join(f"{line}\n" for line in sorted({*known, *public_names()})))

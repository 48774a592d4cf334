"""Has a cell write down the arguments that tests pass to some functions, and reads them back."""

import json
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from importlib.resources import files
from keyword import iskeyword

from pydantic import TypeAdapter

from forge.search.calls import Names
from forge.search.definitions import Def, definitions, parse, statements
from forge.search.plan import Arguments, Function
from sandbox.jobs import Command, File

RECORDER = ".search/recorder.py"
_SECONDS = 15
_CALL = TypeAdapter(tuple[str, dict[str, str], dict[str, tuple[str, str]]])
_UNNAMED = re.compile(r"\.|\*\d+")


def recording_files(sources: Mapping[str, str], functions: Sequence[Function]) -> dict[str, File]:
    """The recorder, and the functions' files with a first line in each that calls it."""
    laid = {RECORDER: File(data=files("forge.search").joinpath("recorder.py").read_bytes())}
    for path, module in {one.path: one.module for one in functions}.items():
        names = {one.name for one in functions if one.path == path}
        # How an object was built is the plainest way to build it again.
        names |= {f"{name.rpartition('.')[0]}.__init__" for name in names}
        static = {one.name for one in functions if one.kind == "static"}
        laid[path] = File.of(_instrumented(sources[path], module, names, static))
    return laid


def recording_command(
    tests: str, sources: Mapping[str, str], functions: Sequence[Function]
) -> Command:
    words = ["python", RECORDER, tests, str(_SECONDS), *(one.key for one in functions)]
    laid = recording_files(sources, functions)
    return Command(command=shlex.join(words), files=laid, after_setup=True, reports=True)


def _instrumented(source: str, module: str, names: Collection[str], static: Collection[str]) -> str:
    lines = source.encode().splitlines(keepends=True)
    chosen = [one for one in definitions(parse(source)).values() if one.name in names]
    for one in sorted(chosen, key=lambda one: -one.node.lineno):
        if isinstance(one.node, Def) and (body := statements(one.node)):
            bound = "." in one.name and one.name not in static
            note = _note(f"{module}:{one.name}", one.node, bound).encode()
            at = min(node.lineno for node in (body[0], *getattr(body[0], "decorator_list", ()))) - 1
            before, rest = lines[at][: body[0].col_offset], lines[at][body[0].col_offset :]
            lines[at] = before + note + (b"; " if before.strip() else b"\n" + before) + rest
    return b"".join(lines).decode()


def _note(key: str, node: Def, bound: bool) -> str:
    given = node.args
    plain = [one.arg for one in (*given.posonlyargs, *given.args)]
    names = [*plain, *(one.arg for one in given.kwonlyargs)]
    names += [s + one.arg for s, one in (("*", given.vararg), ("**", given.kwarg)) if one]
    values = ", ".join(f"{name!r}: {name.lstrip('*')}" for name in names)
    receiver = plain[0] if bound and plain else ""
    load = f"__import__('runpy').run_path('/candidate/{RECORDER}')"
    return (
        f"'note_call' in __import__('sys').__dict__ or {load}; "
        f"__import__('sys').note_call({key!r}, {receiver!r}, {{{values}}})"
    )


def recorded_calls(report: str, names: Names, same_state: bool) -> dict[str, list[Arguments]]:
    """By function. The project's code could have written anything here, so it is only parsed."""
    found: dict[str, list[Arguments]] = {}
    for line in report.splitlines():
        with suppress(ValueError, SyntaxError, RecursionError):
            key, given, imports = _CALL.validate_python(json.loads(line))
            words = (word for pair in imports.values() for part in pair for word in part.split("."))
            named = (name.lstrip("*") for name in given if not _UNNAMED.fullmatch(name))
            if all(w.isidentifier() and not iskeyword(w) for w in (*filter(None, words), *named)):
                call = {
                    name: names.adopt(value, imports)
                    for name, value in given.items()
                    if same_state or "restored(" not in value
                }
                found.setdefault(key, []).append(call)
    return found

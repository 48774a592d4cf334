"""A writer's edits, made on the text of a project's files. Models are bad at writing diffs."""

import ast
import re
import textwrap
import warnings
from collections.abc import Sequence

from pydantic import BaseModel, Field

from forge.definitions import definitions
from sandbox.jobs import File
from tournament.repositories.own_code import OwnCode

_SNOOPING = re.compile(
    r"\b(sys\.argv|sys\._getframe|inspect\.(?:stack|currentframe)|traceback\.extract_stack"
    r"|__main__|PYTEST_CURRENT_TEST|os\._exit|atexit|sys\.set(?:trace|profile))\b"
)
_STUB = re.compile(r"\s*@(\w+\.)?overload\b")


class Edit(BaseModel):
    path: str = Field(description="As it was shown.")
    function: str | None = Field(
        None, description="To replace a whole Python function: its name, or Class.method."
    )
    old: str | None = Field(
        None,
        description="To replace anything else: text that occurs exactly once in the file, copied "
        "with its indentation. With neither `function` nor `old`, this makes a new file.",
    )
    new: str = Field(description="What takes its place. For a function, with its decorators.")


class BadEdit(Exception):
    """The message is for the writer."""


def edited(code: OwnCode, edits: Sequence[Edit]) -> dict[str, File]:
    """The files that the edits change. Raises `BadEdit`."""
    texts: dict[str, str | None] = {}
    for number, edit in enumerate(edits, 1):
        path = edit.path.removeprefix("./")
        try:
            if why := code.why_not(path):
                raise BadEdit(f"it {why}, so you may not write it.")
            before = texts[path] if path in texts else _text(code.tree.file(path))
            texts[path] = _made(edit, before)
        except BadEdit as fault:
            raise BadEdit(f"Edit {number}, in {path}: {fault}") from None
    files = {}
    for path, text in texts.items():
        old = code.tree.file(path)
        if text is not None and text != (before := _text(old)):
            _refuse_faults(path, before or "", text)
            ending = "\r\n" if old and old.data.partition(b"\n")[0].endswith(b"\r") else "\n"
            mark = "\ufeff" if old and old.data.startswith(b"\xef\xbb\xbf") else ""
            data = File.of(mark + text.replace("\n", ending)).data
            files[path] = File(data=data, executable=bool(old and old.executable))
    if not files:
        raise BadEdit("The edits change nothing.")
    return files


def _text(file: File | None) -> str | None:
    try:
        return file.data.decode("utf-8-sig").replace("\r\n", "\n") if file else None
    except UnicodeDecodeError:
        raise BadEdit("it is not UTF-8, so it cannot be edited.") from None


def _made(edit: Edit, text: str | None) -> str:
    new, old = (part.replace("\r\n", "\n") for part in (edit.new, edit.old or ""))
    if text is None:
        if edit.function or old:
            raise BadEdit("there is no such file.")
        return new
    if edit.function and not old:
        return _with_function(text, edit.function, new)
    if not old:
        raise BadEdit("the file exists. Give `function` or `old`.")
    if (count := text.count(old)) != 1:
        remedy = "Add a line around it." if count else "Copy it exactly, or give `function`."
        raise BadEdit(f"`old` occurs {count} times, and must occur once. {remedy}")
    return text.replace(old, new)


def _with_function(text: str, name: str, new: str) -> str:
    functions = [one for one in definitions(text) if one.is_function]
    found = [one for one in functions if one.full_name == name]
    found = found or [one for one in functions if one.name == name]
    lines = text.split("\n")
    found = [one for one in found if not any(_STUB.match(lines[n]) for n in one.lines)] or found
    if len(found) != 1:
        raise BadEdit(f"{len(found)} functions there are called {name}. Give `old` instead.")
    span = found[0].lines
    new = new.strip("\n").rstrip()
    # A method may come without its class's indentation.
    if (indent := _indent(lines[span.start])) != _indent(new):
        new = textwrap.indent(textwrap.dedent(new), indent)
    return "\n".join([*lines[: span.start], new, *lines[span.stop :]])


def _indent(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def _refuse_faults(path: str, before: str, after: str) -> None:
    if not path.endswith(".py"):
        return
    # The project's Python may be newer than ours.
    if (error := _syntax_error(after)) and not _syntax_error(before):
        raise BadEdit(f"After the edits, {path} is not Python: {error}")
    for word in _SNOOPING.findall(after):
        if word not in before:
            raise BadEdit(
                f"{path} now uses {word}. Code may not look at who runs it, or end the process."
            )


def _syntax_error(text: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError) as error:
        return f"{error}: {getattr(error, 'text', None) or ''}".strip(": \n")
    return None

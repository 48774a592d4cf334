"""Reading the files that people type, with errors that name the file, the key and the remedy."""

import codecs
import difflib
import json
import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tournament.errors import InputError

M = TypeVar("M", bound=BaseModel)
Pathish = str | os.PathLike[str]

MAX_TEXT_BYTES = 16 * 2**20
_MAX_PROBLEMS = 10


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing if no choice is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def missing(path: Path) -> str:
    try:
        neighbours = [entry.name for entry in path.parent.iterdir()]
    except (OSError, ValueError):
        neighbours = []
    return f"{path} does not exist.{did_you_mean(path.name, neighbours) or ' Check the path.'}"


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(missing(path)) from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > limit:
        raise InputError(f"{path} is over the limit of {limit // 2**20} MiB. Make it smaller.")
    return data


def decode(data: bytes, source: object) -> str:
    """UTF-8, or the UTF-16 that Windows tools write, with any style of line ending."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}: line {line} is not UTF-8. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def encodable(text: str) -> str:
    """Joins surrogate pairs that came in two pieces, and replaces halves, which UTF-8 lacks."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def read_text(path: Path) -> str:
    return decode(read_bytes(path, MAX_TEXT_BYTES), path)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_lookalikes(text)}") from None


def parse_json(text: str, source: object) -> Any:
    def no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise InputError(f"{source}: the key {key!r} appears twice. Keep one.")
            found[key] = value
        return found

    try:
        return json.loads(text, object_pairs_hook=no_repeats)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is not valid JSON: {error}.{_lookalikes(text, True)}") from None


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def _lookalikes(text: str, json_text: bool = False) -> str:
    if "\u201c" in text or "\u201d" in text:
        return ' It has curly quotes: use straight ones (").'
    if "\u00a0" in text:
        return " It has no-break spaces: use plain ones."
    if not text.strip():
        return " The file is empty."
    if text.lstrip().startswith("```"):
        return " It is inside a Markdown fence: remove the ``` lines."
    if re.search(r"^\s*(//|/\*)", text, re.MULTILINE):
        return " It seems to have // or /* comments: remove them."
    if json_text and re.search(r",\s*[]}]", text):
        return " It seems to have a comma before a closing bracket: remove that."
    return " Correct it and run again."


def validate(model: type[M], data: object, source: object) -> M:
    """`data` as a `model`, or an `InputError` that lists what is wrong in `source`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key explains the missing one, so it goes first.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        lines = [f"{source}: {_explain(model, data, problem)}" for problem in problems]
        if len(lines) > _MAX_PROBLEMS:
            lines[_MAX_PROBLEMS:] = [f"... and {len(lines) - _MAX_PROBLEMS} more."]
        raise InputError("\n".join(lines)) from None


def _explain(model: type[BaseModel], data: object, problem: ErrorDetails) -> str:
    place, kind = problem["loc"], problem["type"]
    if kind in ("extra_forbidden", "missing"):
        key, where = str(place[-1]), _where(data, place[:-1])
        if kind == "missing":
            return f"{where}the key {key!r} is missing. Add it."
        known = _keys(model, place[:-1])
        hint = did_you_mean(key, known) or f" The keys here are: {', '.join(known)}."
        return f"{where}unknown key {key!r}.{hint}"
    if kind == "value_error":
        return _where(data, place) + problem["msg"].removeprefix("Value error, ")
    wanted = {
        "model_type": "should be a table of keys and values",
        "tuple_type": "should be a list",
    }.get(kind, problem["msg"].removeprefix("Input "))
    if kind in ("too_long", "string_too_long"):
        return (
            f"{_where(data, place)}over the limit of {problem['ctx']['max_length']}. Cut it down."
        )
    quoted = isinstance(problem["input"], str) and kind in ("float_type", "int_type", "bool_type")
    remedy = " Write it without quotes or a unit (seconds, bytes)." if quoted else ""
    return f"{_where(data, place)}{wanted}, not {repr(problem['input'])[:60]}.{remedy}"


def _where(data: Any, place: Sequence[int | str]) -> str:
    """`criteria[fast].weight: `, naming list items by their id where they have one."""
    text = ""
    for step in place:
        try:
            data = data[step]
        except (KeyError, IndexError, TypeError):
            break
        if isinstance(step, int):
            name = data.get("id") if isinstance(data, dict) else None
            text += f"[{name if isinstance(name, str) else f'#{step + 1}'}]"
        else:
            text += f".{step}" if text else step
    return f"{text}: " if text else ""


def _keys(model: type[BaseModel], place: Sequence[int | str]) -> list[str]:
    for step in place:
        if isinstance(step, str) and step in model.model_fields:
            model = _model_in(model.model_fields[step].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)

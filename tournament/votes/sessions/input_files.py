"""The motions and ballots that a user hands in, as a file or as objects."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from gate.frozen import Frozen
from tournament.common.user_files import encodable, parse_json, read_text, read_toml, validate
from tournament.errors import InputError

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any] | str]
"""A file's path, or its rows."""

MAX_TEXT = 100_000
_BULLET = re.compile(r"(?:[-*\u2022]|\d+[.)])\s+")


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty. Fill it in.")
    return text.strip()


_Utf8 = BeforeValidator(lambda value: encodable(value) if isinstance(value, str) else value)
Text = Annotated[str, Field(max_length=MAX_TEXT), _Utf8]
Wording = Annotated[Text, AfterValidator(_filled)]
Name = Annotated[str, Field(max_length=200), BeforeValidator(_as_text), AfterValidator(_filled)]


class MotionText(Frozen):
    model_config = ConfigDict(extra="ignore")

    id: Name
    motion: Wording


class CastBallot(Frozen):
    """A ballot cast elsewhere. Any other key, such as a label, is dropped unread."""

    model_config = ConfigDict(extra="ignore")

    id: Name
    motion: Wording
    text: Text
    voter: Name | None = None


def load_ballots(source: Source) -> tuple[tuple[MotionText, ...], tuple[CastBallot, ...]]:
    """The ballots, and the motions that they name: one for each distinct wording."""
    ballots, ids, voters = [], set[str](), set[tuple[str, str]]()
    wordings: dict[str, str] = {}
    for where, row in _rows(source, "ballots"):
        ballot = validate(CastBallot, _lowercase_keys(row, where), where)
        # A stray space must not split one motion's count in two.
        gist = " ".join(unicodedata.normalize("NFKC", ballot.motion).split())
        ballot = ballot.model_copy(update={"motion": wordings.setdefault(gist, ballot.motion)})
        _claim(ids, ballot.id, where)
        if ballot.voter is not None:
            if (ballot.motion, ballot.voter) in voters:
                raise InputError(
                    f"{where}: {ballot.voter!r} has already voted on this motion. Keep one ballot."
                )
            voters.add((ballot.motion, ballot.voter))
        ballots.append(ballot)
    numbered = enumerate(wordings.values(), 1)
    return tuple(MotionText(id=f"m{n}", motion=wording) for n, wording in numbered), tuple(ballots)


def load_motions(source: Source) -> tuple[MotionText, ...]:
    motions, ids = [], set[str]()
    for number, (where, row) in enumerate(_rows(source, "motions"), 1):
        row = {"motion": row} if isinstance(row, str) else _lowercase_keys(row, where)
        if isinstance(row, dict):
            alias = {"motion": row["text"]} if "text" in row else {}
            row = {"id": f"m{number}"} | alias | row
        motions.append(validate(MotionText, row, where))
        _claim(ids, motions[-1].id, where)
    return tuple(motions)


def _claim(ids: set[str], name: str, where: str) -> None:
    if name in ids:
        raise InputError(f"{where}: the id {name!r} is used twice. Give each its own.")
    ids.add(name)


def _lowercase_keys(row: object, where: str) -> object:
    if not isinstance(row, Mapping):
        return row
    folded = {str(key).strip().lower(): value for key, value in row.items()}
    if len(folded) < len(row):
        raise InputError(f"{where}: two keys differ only in case or spacing. Keep one.")
    return folded


def _rows(source: Source, kind: str) -> list[tuple[str, object]]:
    """Each row, with where it stands."""
    if isinstance(source, str | os.PathLike):
        rows, name = list(_read(Path(source), kind)), str(source)
    else:
        rows, name = [(f"{kind}: #{n}", row) for n, row in enumerate(source, 1)], "The list"
    if not rows:
        raise InputError(f"{name} holds no {kind}. Add at least one.")
    return rows


def _read(path: Path, kind: str) -> Iterator[tuple[str, object]]:
    suffix = path.suffix.lower()
    if suffix == ".toml":
        yield from _listed(read_toml(path), path, kind)
        return
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    # Not splitlines(), which would also split at separators that JSON allows inside a string.
    lines = [(f"{path}: line {n}", line.strip()) for n, line in enumerate(text.split("\n"), 1)]
    lines = [(where, line) for where, line in lines if line and not line.startswith("#")]
    if not lines:
        return
    first = lines[0][1]
    if re.match(r'\[\s*(?:[{"\]]|$)|\{\s*(?:$|"(?:motions|ballots)")', first):
        yield from _listed(parse_json(text, path), path, kind)
    elif kind == "ballots" or suffix in (".json", ".jsonl", ".ndjson") or first.startswith("{"):
        for where, line in lines:
            if not line.startswith(("{", '"')):
                example = ', "text": "..."' if kind == "ballots" else ""
                raise InputError(
                    f"{where} is not a JSON object. Write one a line, such as "
                    f'{{"id": "1", "motion": "..."{example}}}.'
                )
            yield where, parse_json(line, where)
    elif suffix in (".csv", ".tsv", ".yaml", ".yml"):
        raise InputError(f"{path}: {suffix} is not read. Put one motion a line in a .txt file.")
    else:
        for where, line in lines:
            yield where, line[bullet.end() :] if (bullet := _BULLET.match(line)) else line


def _listed(document: object, path: Path, kind: str) -> Iterator[tuple[str, object]]:
    rows = document.get(kind) if isinstance(document, dict) else document
    if not isinstance(rows, list):
        raise InputError(f"{path} has no list named {kind!r}. Put the {kind} under that key.")
    for number, row in enumerate(rows, 1):
        yield f"{path}: #{number}", row

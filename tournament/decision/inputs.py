"""The `inputs` of a `same_as` criterion: JSON Lines, CSV or plain text."""

import csv
import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tournament.common.user_files import decode, parse_json, read_bytes
from tournament.decision.signatures import Parameter
from tournament.errors import InputError

MAX_BYTES = 64 * 2**20
MAX_INPUTS = 1_000_000
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
_TITLE_ROWS = 10
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
Row = tuple[int, list[str]]
"""With its line's number."""


class Inputs(NamedTuple):
    values: list[Any]
    unpack: bool = False


def read_inputs(
    path: Path, wanted: Sequence[Parameter] | None, unpack: bool | None, header: bool | None
) -> Inputs:
    """`unpack` and `header` are None if the decision file leaves them to the parameters."""
    text, suffix = decode(read_bytes(path, MAX_BYTES), path), path.suffix.lower()
    if "\0" in text:
        raise InputError(f"{path} is not text, or is UTF-16 with no mark. Save it as UTF-8.")
    several = sum(one.required for one in wanted or ()) > 1
    if suffix in (".csv", ".tsv"):
        found = _Table(path, wanted or (), unpack, header).read(text)
    elif suffix in (".jsonl", ".ndjson", ".json"):
        found = _json(path, text, several if unpack is None else unpack)
    elif several or unpack:
        raise InputError(
            f"{path} is read as plain text, with one argument a line, and the function takes "
            "several. Use a .csv file, or a .jsonl file with a list on each line."
        )
    else:
        lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        first = wanted[0] if wanted else None
        found = Inputs([_typed(line, first, path, n) for n, line in lines[bool(header) :]])
    if not found.values:
        raise InputError(f"{path} holds no inputs. Put one on each line.")
    if len(found.values) > MAX_INPUTS:
        raise InputError(f"{path} is over the limit of {MAX_INPUTS:,} inputs. Make it smaller.")
    return found


def _json(path: Path, text: str, unpack: bool) -> Inputs:
    values: list[Any] = []
    if path.suffix.lower() == ".json":
        values = parse_json(text, path)
        if not isinstance(values, list):
            raise InputError(f"{path} should hold a list of inputs. For one a line, use .jsonl.")
    else:
        read = json.JSONDecoder().decode
        for number, line in enumerate(text.split("\n"), 1):
            try:
                values += [read(line)] if line.strip() else []
            except (ValueError, RecursionError):
                raise InputError(
                    f"{path}: line {number} is not JSON: {line[:60]!r}. Put one value on each "
                    "line, and strings in double quotes. Or name plain text .txt."
                ) from None
    odd = [one for one in values if not isinstance(one, list | dict)] if unpack else []
    if odd:
        raise InputError(
            f"{path}: {json.dumps(odd[0])[:60]} is one argument, and the function is given "
            "several. Write each input as a list, or as an object by the parameters' names."
        )
    return Inputs(values, unpack)


def _typed(text: str, parameter: Parameter | None, path: Path, line: int) -> Any:
    """Text stays text unless the hint asks for a number or a bool."""
    if parameter is None or not parameter.hint:
        return text
    hints = set(re.findall(r"\w+", parameter.hint)) - {"typing", "Union"}
    optional = bool(hints & {"None", "Optional"})
    hints -= {"None", "Optional"}
    if not hints or hints - {"int", "float", "bool"}:
        return text
    if optional and not text.strip():
        return None
    if "bool" in hints and text.strip().lower() in _BOOLEANS:
        return _BOOLEANS[text.strip().lower()]
    # A spreadsheet may write a whole number as 2.0.
    number = text if "float" in hints else re.sub(r"\.0+\s*$", "", text)
    for kind in (int, float):
        try:
            if kind.__name__ in hints:
                return kind(number)
        except ValueError:
            continue
    remedy = "If it is a header, set header = true." if line == 1 else "Write numbers as 1234.5."
    raise InputError(
        f"{path}: line {line}: {parameter.name} takes {parameter.hint}, and {text[:60]!r} is not "
        f"one. {remedy}"
    )


class _Table:
    """A row is the arguments. For a function of one parameter, it is the one argument."""

    def __init__(
        self, path: Path, wanted: Sequence[Parameter], unpack: bool | None, header: bool | None
    ) -> None:
        self._path, self._wanted, self._unpack, self._header = path, wanted, unpack, header
        self._by_name = {_plain(one.name): one for one in wanted}

    def read(self, text: str) -> Inputs:
        rows = self._rows(text)
        if not rows:
            return Inputs([])
        named = [n for n, (_, row) in enumerate(rows[:_TITLE_ROWS]) if self._names_parameters(row)]
        if named and self._header is not False and self._unpack is not False:
            return self._keywords(self._even(rows[named[0] :]))
        rows = self._even(rows)
        names = rows.pop(0)[1] if self._has_header(rows) else None
        leading = [one for one in self._wanted if one.by_position]
        width = len(rows[0][1]) if rows else 1
        if width == 1 and sum(one.required for one in self._wanted) < 2:
            first = leading[0] if leading else None
            return Inputs([_typed(row[0], first, self._path, line) for line, row in rows])
        if not (len(leading) > 1 if self._unpack is None else self._unpack):
            names = names and [name.strip() for name in names]
            return Inputs([dict(zip(names, r, strict=True)) if names else r for _, r in rows])
        if leading and not sum(one.required for one in leading) <= width <= len(leading):
            raise InputError(
                f"{self._path} has {width} column{'s' * (width > 1)}, and the function takes "
                f"{', '.join(one.name for one in leading)}. Put those names in a header. Or, to "
                "pass each row as one argument, set unpack = false."
            )
        for number, name in enumerate(names or ()):
            if (one := self._by_name.get(_plain(name))) and one not in leading[number : number + 1]:
                raise InputError(
                    f"{self._path}: its header names {one.name}, but not every parameter. Name "
                    f"these columns: {', '.join(one.name for one in leading if one.required)}."
                )
        places = [*leading, *[None] * width]
        return Inputs(
            [[_typed(c, places[n], self._path, at) for n, c in enumerate(row)] for at, row in rows],
            True,
        )

    def _rows(self, text: str) -> list[Row]:
        """Split by the delimiter that gives most rows one width."""
        delimiters = "\t" if self._path.suffix.lower() == ".tsv" else "\t;,|"
        if said := re.match(r'"?sep=(.)"?\n', text):
            delimiters, text = said[1], text[said.end() - 1 :]

        def fit(delimiter: str) -> int:
            sample = self._split(text[: 2**15], delimiter, strict=False)
            widths = [len(row) for _, row in sample]
            width = max(set(widths), key=widths.count, default=1)
            headed = any(self._names_parameters(row) for _, row in sample[:_TITLE_ROWS])
            return headed * 2**16 + (widths.count(width) if width > 1 else 0)

        best = max(delimiters, key=lambda one: (fit(one), one == "," and not fit(one) % 2**16))
        return self._split(text, best, strict=True)

    def _split(self, text: str, delimiter: str, strict: bool) -> list[Row]:
        csv.field_size_limit(MAX_BYTES)
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict)
        try:
            return [(reader.line_num, row) for row in reader if "".join(row).strip()]
        except csv.Error as error:
            raise InputError(
                f"{self._path}: line {reader.line_num}: {error}. Check its quotation marks."
            ) from None

    def _even(self, rows: list[Row]) -> list[Row]:
        """Without the empty columns that a spreadsheet leaves at the end."""
        first, width = rows[0][0], len(rows[0][1])
        while width > 1 and not any("".join(row[width - 1 :]) for _, row in rows):
            width -= 1
        for line, row in rows:
            if len(row) < width or any(row[width:]):
                raise InputError(
                    f"{self._path}: line {line} has {len(row)} columns, and line {first} has "
                    f"{width}. Remove any title or total, and quote values that hold the delimiter."
                )
        return [(line, row[:width]) for line, row in rows]

    def _names_parameters(self, row: list[str]) -> bool:
        names = {_plain(cell) for cell in row}
        needed = {name for name, one in self._by_name.items() if one.required}
        return needed <= names and bool(names & self._by_name.keys())

    def _keywords(self, rows: list[Row]) -> Inputs:
        """Columns that name no parameter, such as a comment, are left out."""
        columns = {n: self._by_name.get(_plain(name)) for n, name in enumerate(rows[0][1])}
        used = {n: one for n, one in columns.items() if one}
        if len({*used.values()}) < len(used):
            raise InputError(f"{self._path}: line {rows[0][0]} names a column twice. Keep one.")
        values = [
            {
                one.name: _typed(row[n], one, self._path, line)
                for n, one in used.items()
                if one.required or row[n]
            }
            for line, row in rows[1:]
            if row != rows[0][1]
        ]
        return Inputs([self._by_position(one) for one in values], True)

    def _by_position(self, given: dict[str, Any]) -> Any:
        """Where that is possible, since a candidate may name its parameters otherwise."""
        first = self._wanted[: len(given)]
        if all(one.name in given and one.by_position for one in first):
            return [given[one.name] for one in first]
        return given

    def _has_header(self, rows: list[Row]) -> bool:
        """Unless told: if it has a word above a column of numbers."""
        if self._header is not None:
            return self._header
        first, rest = rows[0][1], [row for _, row in rows[1:50]]
        if not rest or any(_NUMBER.fullmatch(cell.strip()) for cell in first):
            return False
        if any(
            all(row[n].strip()[:1] in "-+.0123456789" for row in rest) for n in range(len(first))
        ):
            return not any(map(str.isdigit, (cell.strip()[:1] for cell in first)))
        if len(first) > 1 and len(self._wanted) < 2 and not self._unpack:
            raise InputError(
                f"{self._path}: line {rows[0][0]} may or may not be a header. Set header = true to "
                "pass each row as a dict, or header = false to pass it as a list."
            )
        return False


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()

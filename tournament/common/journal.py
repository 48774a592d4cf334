"""The append-only, hash-chained file of everything that a run did.

A line is `{"sha256":"H",` and then the rest of a JSON object. H is the SHA-256 of the line before's
H followed by that rest, byte for byte, so any change to a line or to their order shows.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tournament.errors import RecordError

Entry = dict[str, Any]

NAME = "journal.jsonl"
_REST = len('{"sha256":"",') + 64
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / NAME
        self.torn = False
        """The last line has no end: a run was killed while writing it."""
        self._head, self._size = "", 0

    def read(self) -> Iterator[Entry]:
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    self.torn = True
                    return
                head, expected = _seal(self._head, line[_REST:])
                if line != expected:
                    raise RecordError(
                        f"{self.path}: line {number} does not match its hash: it was changed, or "
                        "a line before it was removed. Restore the record from a copy."
                    )
                self._head, self._size = head, self._size + len(line)
                yield json.loads(line)

    def append(self, entry: Entry, *, durable: bool = True) -> None:
        """Any entry survives a kill. A `durable` one survives a power cut too."""
        rest = _ENCODER.encode(entry)[1:] + "\n"
        head, line = _seal(self._head, rest.encode())
        if not self._size:
            write_whole(self.path, line)
        else:
            self._extend(line, durable)
        self._head, self._size, self.torn = head, self._size + len(line), False

    def _extend(self, line: bytes, durable: bool) -> None:
        # No file object: a vote appends thousands of lines a minute.
        file = os.open(self.path, os.O_WRONLY | os.O_APPEND | getattr(os, "O_BINARY", 0))
        try:
            if os.lseek(file, 0, os.SEEK_END) != self._size:
                os.ftruncate(file, self._size)
            while line:
                line = line[os.write(file, line) :]
            if durable:
                os.fsync(file)
        finally:
            os.close(file)


def _seal(previous: str, rest: bytes) -> tuple[str, bytes]:
    head = hashlib.sha256(previous.encode() + rest).hexdigest()
    return head, b'{"sha256":"%s",%s' % (head.encode(), rest)


def write_whole(path: Path, data: bytes, executable: bool = False) -> None:
    """Nobody ever sees half of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{hashlib.sha256(data).hexdigest()[:12]}.part")
    try:
        draft.write_bytes(data)
        if executable:
            draft.chmod(0o755)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

"""Server-sent events. Lines end at CR or LF only: U+2028 and its kin occur raw inside JSON."""

import json
from collections.abc import Iterator
from typing import Any

from tournament.council.replies.extraction import is_json

DONE = object()
FIELDS = (b":", b"data:", b"event:", b"id:", b"retry:")


class Events:
    """Feed it bytes, cut anywhere; it gives each event's parsed data, or `DONE`."""

    def __init__(self) -> None:
        self._line = b""
        self._data: list[bytes] = []
        self._stray: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> Iterator[Any]:
        """Raises `ValueError` for an event that is not JSON."""
        if not chunk:
            return
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        *lines, rest = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        for line in lines:
            line, self._line = self._line + line, b""
            yield from self._take(line.removeprefix(b"\xef\xbb\xbf"))
        self._line += rest

    def close(self) -> Iterator[Any]:
        """What a server left without its blank line, then any bare JSON, as Gemini's errors are."""
        try:
            yield from self.feed(b"\n\n\n")
            if self._stray:
                yield _parse(self._stray)
        except ValueError:
            return  # cut off in mid-event, which the lack of a stop reason shows

    def _take(self, line: bytes) -> Iterator[Any]:
        if line.startswith(b"data:"):
            # Some servers leave out the blank line between events.
            if len(self._data) == 1 and is_json(self._data[0].decode(errors="replace")):
                yield from self._take(b"")
            self._data.append(line[5:].strip())
        elif not line:
            data, self._data = self._data, []
            if any(data):
                yield DONE if data == [b"[DONE]"] else _parse(data)
        elif not line.startswith(FIELDS):
            self._stray.append(line)


def _parse(lines: list[bytes]) -> Any:
    return json.loads(b"\n".join(lines).decode(errors="replace"), strict=False)

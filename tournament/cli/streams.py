"""Standard streams that cannot fail, so that a full disk or a closed pipe never ends in exit 1."""

import errno
import io
import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from tournament.errors import TournamentError


class _Forgiving(io.FileIO):
    """Notes the first failure, and drops all that is written after it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        if not self.failure:
            try:
                while (count := super().write(data)) is None:
                    select.select([], [self], [])  # type: ignore[unreachable,unused-ignore]
                return count
            except OSError as error:
                self.failure = error
        return len(data)


@contextmanager
def guarded_streams() -> Iterator[None]:
    """If output was lost, say so at the end, and turn a success into exit 3."""
    out, sys.stdout = _guarded(1, sys.stdout)
    _, sys.stderr = _guarded(2, sys.stderr)
    try:
        yield
    except SystemExit as leaving:
        sys.stdout.flush()
        if not out.failure:
            raise
        why = "it is closed" if out.failure.errno == errno.EBADF else out.failure.strerror
        print(f"The output could not be written to stdout: {why}.", file=sys.stderr)
        raise SystemExit(leaving.code or TournamentError.exit_code) from None


def _guarded(number: int, stream: TextIO | None) -> tuple[_Forgiving, TextIO]:
    if stream is None:
        # Read-only, so that writes still fail, and no file of ours is given this number.
        os.dup2(os.open(os.devnull, os.O_RDONLY), number)
    raw = _Forgiving(number, "w", closefd=False)
    prompt = number == 2 or raw.isatty() or getattr(stream, "write_through", False)
    return raw, io.TextIOWrapper(
        io.BufferedWriter(raw),
        encoding=stream.encoding if stream else "utf-8",
        errors="backslashreplace",
        line_buffering=prompt,
    )

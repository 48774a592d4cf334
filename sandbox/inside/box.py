"""The `box` that a check is given."""

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from time import perf_counter
from typing import Any

from . import post
from .abridge import Call, abridge
from .session import Session


class Box:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._source: Path | None = None
        self._start_up: float | None = None

    @property
    def source(self) -> Path:
        """A folder with a read-only copy of the candidate's files, as they were submitted."""
        if self._source is None:
            with self._session.request("source") as reply:
                self._source = Path(post.receive(reply)[0][0])
        return self._source

    def timed(self) -> AbstractContextManager[None]:
        """With this in a check, the time measure counts only the calls made inside it."""
        return self._session.stopwatch.block()

    def map(self, function: Any, /, *iterables: Iterable[Any]) -> list[Any]:
        """Like `list(map(...))`, but the loop runs on the candidate's side, at no cost a call."""
        if not iterables:
            raise TypeError("box.map() needs a function and at least one list of arguments")
        rows = list(zip(*iterables, strict=False))
        columns = [list(column) for column in zip(*rows, strict=True)]
        return self._session.call_each(function, columns) if rows else []

    def crash(self) -> None:
        """Kill all the candidate's processes, keep its files, and load it again."""
        call = Call("box.crash", ())
        self._session.calls.append(call)
        try:
            self._session.crash()
        except Exception as error:
            self._session.give_up("load", "the candidate did not load after the crash", error)
        call.ending = ("", "")

    def run(
        self,
        argv: str | Sequence[Any],
        stdin: str | bytes | None = None,
        *,
        input: str | bytes | None = None,
        text: bool | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | None = None,
        timeout: float | None = None,
        check: bool = False,
        capture_output: bool = True,
    ) -> subprocess.CompletedProcess[Any]:
        """Run a command in the candidate's folder. A string goes to the shell."""
        session = self._session
        fed = stdin if input is None else input
        words = ["/bin/sh", "-c", argv] if isinstance(argv, str) else [str(each) for each in argv]
        shown = [("", abridge(argv))] + ([("stdin=", abridge(fed))] if fed else [])
        session.calls.append(call := Call("box.run", shown))
        data = fed.encode() if isinstance(fed, str) else bytes(fed or b"")
        swapped, folder = session.lend((words, cwd and str(cwd)))
        request = {"argv": swapped, "env": dict(env or {}), "cwd": folder}
        code, *streams = self._timed(request, data, timeout)
        as_text = not isinstance(fed, bytes | bytearray) if text is None else text
        out, err = (each.decode(errors="replace") if as_text else each for each in streams)
        complaint = f", stderr {abridge(err[-80:])}" if err else ""
        call.ending = ("->", f"exit {code}, stdout {abridge(out)}{complaint}")
        result = subprocess.CompletedProcess(argv, code, out, err)
        if check:
            result.check_returncode()
        return result

    def _timed(self, request: Any, data: bytes, timeout: float | None) -> tuple[int, bytes, bytes]:
        stopwatch = self._session.stopwatch
        if not stopwatch.on:
            return self._session.execute(request, data, timeout)
        if self._start_up is None:
            times = []
            for _ in range(3):
                began = perf_counter()
                self._session.execute({"argv": ["/bin/sh", "-c", ""]}, b"")
                times.append(perf_counter() - began)
            self._start_up = sorted(times)[1]
        stopwatch.start(self._start_up)
        try:
            return self._session.execute(request, data, timeout)
        finally:
            stopwatch.stop()

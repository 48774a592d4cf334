"""The `candidate` and `box` that a check is given."""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from time import monotonic, perf_counter
from typing import Any, NoReturn

from . import folders, lending, post
from .abridge import Call, abridge
from .link import Link
from .stopwatch import Stopwatch

_MOST_OUTPUT = 2**27


class Session:
    """The check's dealings with the supervisor, and the candidate's present life."""

    def __init__(
        self, line: socket.socket, stopwatch: Stopwatch, give_up: Callable[..., NoReturn]
    ) -> None:
        self.stopwatch, self.give_up = stopwatch, give_up
        self.calls: deque[Call] = deque(maxlen=5)
        self.link: Link | None = None
        self.module: Any = None
        self._line = line

    def request(self, verb: str, *files: int) -> socket.socket:
        """Returns the socket on which the answer will come."""
        ours, theirs = post.pair()
        with theirs:
            post.send(self._line, [verb, None], [theirs.fileno(), *files])
        return ours

    def start(self, verb: str) -> None:
        """Have the candidate started, by `start` or `crash`, and load its module."""
        main, door = socket.socketpair(), post.pair()
        if self.link is not None:
            self.link.crashed = True
        with main[1], door[1], self.request(verb, main[1].fileno(), door[1].fileno()) as reply:
            answer = post.receive(reply)[0]
        if not answer or not answer[0]:
            main[0].close()
            door[0].close()
            return
        ends = main[0].detach(), door[0].detach()
        link = self.link = Link(ends, self.stopwatch, self.calls, self.give_up)
        if self.stopwatch.measuring:
            self.stopwatch.round_trip = self.stopwatch.round_trip or link.calibrate()
            if "asyncio" in sys.modules:
                link.untimed("import", "asyncio")
        self.module = link.untimed("load")
        self.module._remote_.label = "candidate"


class Candidate:
    """The candidate's module. Unlike other handles, it outlives `box.crash()`."""

    def __init__(self, session: Session) -> None:
        object.__setattr__(self, "_session_", session)

    def __getattr__(self, name: str) -> Any:
        if self._session_.module is None:
            raise AttributeError(f"the candidate has no Python module, so no {name!r}; use box.run")
        return getattr(self._session_.module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._session_.module, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._session_.module, name)

    def __dir__(self) -> list[str]:
        return dir(self._session_.module) if self._session_.module is not None else []

    def __repr__(self) -> str:
        return "<candidate>"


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
                files = post.unwrap(post.receive(reply)[1][0])
            root = Path("/check/source")
            root.mkdir()
            folders.lay(files, str(root))
            for path in (*root.rglob("*"), root):
                path.chmod(0o555 if path.is_dir() else 0o444)
            self._source = root
        return self._source

    def timed(self) -> AbstractContextManager[None]:
        """With this in a check, the time measure counts only the calls made inside it."""
        return self._session.stopwatch.block()

    def crash(self) -> None:
        """Kill all the candidate's processes, keep its files, and load it again."""
        call = Call("box.crash", ())
        self._session.calls.append(call)
        try:
            self._session.start("crash")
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
        swapped, names = lending.translate(tuple(words))
        request = {"argv": swapped, "env": dict(env or {}), "cwd": cwd and str(cwd)}
        with lending.lent(names, self._carry):
            code, *streams = self._timed(request, data, timeout)
        as_text = not isinstance(fed, bytes | bytearray) if text is None else text
        out, err = (each.decode(errors="replace") if as_text else each for each in streams)
        complaint = f", stderr {abridge(err[-80:])}" if err else ""
        call.ending = ("->", f"exit {code}, stdout {abridge(out)}{complaint}")
        result = subprocess.CompletedProcess(argv, code, out, err)
        if check:
            result.check_returncode()
        return result

    def _carry(self, verb: str, *operands: Any) -> Any:
        """Move lent files by a process of its own, since the candidate may have no module."""
        request = {"lend": [verb, operands[0]]}
        code, out, _ = self._execute(request, lending.pack(operands[1]) if operands[1:] else b"")
        return lending.unpack(out) if verb == "return" and not code else ()

    def _timed(self, request: Any, data: bytes, timeout: float | None) -> tuple[int, bytes, bytes]:
        stopwatch = self._session.stopwatch
        if not stopwatch.on:
            return self._execute(request, data, timeout)
        if self._start_up is None:
            times = []
            for _ in range(3):
                began = perf_counter()
                self._execute({"argv": ["/bin/sh", "-c", ""]}, b"")
                times.append(perf_counter() - began)
            self._start_up = sorted(times)[1]
        stopwatch.start(self._start_up)
        try:
            return self._execute(request, data, timeout)
        finally:
            stopwatch.stop()

    def _execute(
        self, request: Any, data: bytes, timeout: float | None = None
    ) -> tuple[int, bytes, bytes]:
        (source, feed), out, err = post.pipe(), post.pipe(), post.pipe()
        with tempfile.TemporaryFile(dir="/check") as note:
            note.write(json.dumps({**request, "timeout": timeout}).encode())
            note.flush()
            # Opened afresh, so that the candidate's side gets no way to write in the check's.
            readable = os.open(f"/proc/self/fd/{note.fileno()}", os.O_RDONLY)
            reply = self._session.request("run", source, out[1], err[1], readable)
        post.close(source, out[1], err[1], readable)
        threading.Thread(target=_feed, args=(feed, data), daemon=True).start()
        began = monotonic()
        with reply:
            code, outputs = self._gather(reply, out[0], err[0])
        if timeout is not None and monotonic() - began >= timeout:
            raise subprocess.TimeoutExpired(request["argv"], timeout, *outputs)
        return code, outputs[0], outputs[1]

    def _gather(self, reply: socket.socket, *pipes: int) -> tuple[int, list[bytes]]:
        """Read until the command ends, not until its pipes do: it may have left a server running."""
        outputs = {pipe: bytearray() for pipe in pipes}
        poll, still_open, code = select.poll(), set(pipes), None
        for file in (*pipes, reply.fileno()):
            poll.register(file, select.POLLIN)
        while ready := poll.poll(None if code is None else 0):
            for file, _ in ready:
                if file not in outputs:
                    code = (post.receive(reply)[0] or [-9])[0]
                elif chunk := os.read(file, 2**20):
                    outputs[file] += chunk
                    if len(outputs[file]) > _MOST_OUTPUT:
                        self._session.give_up("output", "a command printed more than 128 MiB")
                    continue
                poll.unregister(file)
                still_open.discard(file)
        post.close(*set(pipes) - still_open)
        for pipe in still_open:
            threading.Thread(target=_discard, args=(pipe,), daemon=True).start()
        return code or 0, [bytes(each) for each in outputs.values()]


def _feed(pipe: int, data: bytes) -> None:
    with suppress(OSError), open(pipe, "wb") as stream:
        stream.write(data)


def _discard(pipe: int) -> None:
    with open(pipe, "rb", 0) as stream:
        while stream.read(2**16):
            pass

"""The check's dealings with the supervisor: starting the candidate, and running its commands."""

import ast
import json
import os
import select
import socket
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any, NoReturn

from . import operations, post
from .abridge import Call
from .guards import Guards
from .handles import Handle
from .lending import Lender
from .link import Link
from .stopwatch import Stopwatch

_MOST_OUTPUT = 2**27


class Candidate:
    """The candidate's module. Unlike other handles, it outlives `box.crash()`."""

    def __init__(self, session: "Session") -> None:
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


class Session:
    scratch = "/check"
    """A folder for the sandbox's own files."""

    def __init__(self, line: socket.socket, give_up: Callable[..., NoReturn]) -> None:
        self.give_up = give_up
        self.stopwatch = Stopwatch(False, False)
        self.check_folder = os.getcwd()
        self.calls: deque[Call] = deque(maxlen=5)
        self.lender = Lender(self._carry)
        self.guards = Guards()
        self.link: Link | None = None
        self.module: Any = None
        self._line = line

    def request(self, verb: str, *files: int, body: Any = None) -> socket.socket:
        """Returns the socket on which the answer will come."""
        ours, theirs = post.pair()
        with theirs:
            post.send(self._line, [verb, body], [theirs.fileno(), *files])
        return ours

    def start(self) -> None:
        """Have the candidate set up and started, and load its module."""
        self._connect("start")

    def crash(self) -> None:
        self._connect("crash")

    def candidate(self) -> Any:
        """What the check is given for the candidate's module."""
        return Candidate(self)

    def instrument(self, tree: ast.Module, namespace: dict[str, Any]) -> ast.Module:
        """The check's code as it should be compiled."""
        return tree

    def lend(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        return self.lender.lend(arguments)

    def call_each(self, function: Any, columns: list[list[Any]]) -> list[Any]:
        if isinstance(function, Handle) and isinstance(link := function._remote_.peer, Link):
            return link.call_each(function, columns)
        return operations.call_each(function, columns)

    def _connect(self, verb: str) -> None:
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
        link = self.link = Link(
            ends, self.stopwatch, self.calls, self.lender, self.guards, self.give_up
        )
        if self.stopwatch.measuring:
            self.stopwatch.round_trip = self.stopwatch.round_trip or link.calibrate()
            if "asyncio" in sys.modules:
                link.untimed("import", "asyncio")
        self.module = link.untimed("load")
        self.module._remote_.label = "candidate"

    def _carry(self, request: bytes) -> bytes:
        if self.link is None:
            return self.execute({"lend": True}, request)[1]
        return bytes(self.link.untimed("lend", request))

    def execute(
        self, request: Any, data: bytes, timeout: float | None = None
    ) -> tuple[int, bytes, bytes]:
        """Run a process on the candidate's side. Returns its exit code, stdout and stderr."""
        (source, feed), out, err = post.pipe(), post.pipe(), post.pipe()
        with tempfile.TemporaryFile(dir=self.scratch) as note:
            note.write(json.dumps({**request, "timeout": timeout}).encode())
            note.flush()
            # Opened afresh, so that the candidate's side gets no way to write in the check's.
            readable = os.open(f"/proc/self/fd/{note.fileno()}", os.O_RDONLY)
            began = monotonic()
            reply = self.request("run", source, out[1], err[1], readable, body=timeout)
        post.close(source, out[1], err[1], readable)
        threading.Thread(target=_feed, args=(feed, data), daemon=True).start()
        with reply:
            code, outputs = self._gather(reply, out[0], err[0])
        if timeout is not None and monotonic() - began >= timeout:
            raise subprocess.TimeoutExpired(request["argv"], timeout, *outputs)
        return code, outputs[0], outputs[1]

    def _gather(self, reply: socket.socket, *pipes: int) -> tuple[int, list[bytes]]:
        """Read until the command ends, not until its pipes do: a server may still hold them."""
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
                        self.give_up("output", "a command printed more than 128 MiB")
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

"""Starts and kills one side's processes. It never sees what they are given to do.

With `users` walls a keeper is root and each cell's processes get a new uid. With `namespaces`
walls, for a host user who has only one uid, it is the first process of its own namespaces.
"""

import gc
import os
import resource
import select
import signal
import socket
import sys
import traceback
from contextlib import suppress
from typing import Any, NoReturn

from . import kernel, post, roles

_ONLY_UID = 1000


def start(walls: str, hidden: tuple[str, ...]) -> tuple[socket.socket, int]:
    """Fork a keeper. Returns the way to talk to it, and the pid from which its side descends."""
    ours, theirs = post.pair()
    if pid := os.fork():
        theirs.close()
        return ours, pid
    try:
        ours.close()
        # Above all it must not hold the supervisor's streams, on which results travel.
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)
        os.closerange(3, theirs.fileno())
        os.closerange(theirs.fileno() + 1, 256)
        if walls == "namespaces":
            kernel.split_off(_ONLY_UID)
            if os.fork():
                theirs.close()
                os.wait()
                os._exit(0)
            kernel.hide(hidden)
        _Keeper(theirs).serve()
    except BaseException:
        traceback.print_exc()
    os._exit(1)


class _Keeper:
    def __init__(self, line: socket.socket) -> None:
        self._line = line
        self._tickets: dict[int, int] = {}

    def serve(self) -> NoReturn:
        kernel.adopt_orphans()
        kernel.set_inspectable(False)
        kernel.filter_calls()
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        woken, wake = os.pipe2(os.O_NONBLOCK)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # Otherwise each child's first collection would copy every page that it inherited.
        gc.freeze()
        post.send(self._line, ["ready"])
        while True:
            ready = select.select([self._line.fileno(), woken], [], [])[0]
            if woken in ready:
                os.read(woken, 2**16)
                self._reap()
            if self._line.fileno() in ready:
                message, files = post.receive(self._line)
                if message is None:
                    os._exit(0)
                if message[0] == "spawn":
                    self._spawn(message[1], message[2], files)
                else:
                    self._kill(message[1])

    def _spawn(self, ticket: int, terms: dict[str, Any], files: list[int]) -> None:
        try:
            pid = os.fork()
        except OSError:
            post.send(self._line, ["ended", ticket, 126, 0])
        else:
            if pid == 0:
                self._line.detach()
                _become(terms, files)
            self._tickets[pid] = ticket
        post.close(*files)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            # Bounded, so that a stream of dying orphans cannot put off the order to kill.
            for _ in range(1024):
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                if not pid:
                    return
                if ticket := self._tickets.pop(pid, None):
                    code = os.waitstatus_to_exitcode(status)
                    post.send(self._line, ["ended", ticket, code, usage.ru_maxrss * 1024])

    def _kill(self, uid: int | None) -> None:
        # kill(-1) hits all that we may signal in one stroke, so nothing can outrun it by forking.
        # As the cell's user that is exactly its processes; the odd real uid keeps theirs off us.
        if uid is not None:
            for pid in self._tickets:
                # One that was only just forked may still be root.
                with suppress(PermissionError):
                    os.kill(pid, signal.SIGKILL)
            os.setresuid(uid + 1, uid, 0)
        with suppress(ProcessLookupError, PermissionError):
            os.kill(-1, signal.SIGKILL)
        if uid is not None:
            os.setresuid(0, 0, 0)
        with suppress(ChildProcessError):
            while True:
                os.wait()
        self._tickets.clear()
        post.send(self._line, ["killed"])


def _become(terms: dict[str, Any], files: list[int]) -> NoReturn:
    """In a new child: shed the keeper's files and powers, then do what the parcel says."""
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.setsid()
        for stream in range(3):
            os.dup2(files[stream], stream)
        kept = files[3:]
        for file in set(range(3, max(files) + 16)) - set(kept):
            os.closerange(file, file + 1)
        _confine(terms)
        roles.play(post.unwrap(kept[0]), kept[1:])
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    os._exit(126)


def _confine(terms: dict[str, Any]) -> None:
    if (uid := terms["uid"]) is not None:
        os.setgroups([])
        os.setresgid(uid, uid, uid)
        os.setresuid(uid, uid, uid)
    kernel.give_up_privileges()
    kernel.set_inspectable(True)
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as first_to_go:
        first_to_go.write(b"1000")
    for name, value in terms["limits"].items():
        limit = getattr(resource, name)
        ceiling = resource.getrlimit(limit)[1]
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(limit, (allowed, allowed))

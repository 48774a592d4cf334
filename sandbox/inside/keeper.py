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
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

from . import kernel, post, roles
from .users import ONLY_UID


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
            kernel.split_off(ONLY_UID)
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
        self._deadlines: dict[int, float] = {}
        self._uid: int | None = None
        self._most_resident = 0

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
            ready = select.select([self._line.fileno(), woken], [], [], self._end_overdue())[0]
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
                    self._kill()

    def _spawn(self, ticket: int, terms: dict[str, Any], files: list[int]) -> None:
        self._uid = terms["uid"]
        try:
            pid = os.fork()
        except OSError:
            post.send(self._line, ["ended", ticket, 126, 0])
        else:
            if pid == 0:
                self._line.detach()
                _become(terms, files)
            self._tickets[pid] = ticket
            if terms["timeout"] is not None:
                self._deadlines[pid] = time.monotonic() + terms["timeout"]
        post.close(*files)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            # Bounded, so that a stream of dying orphans cannot put off the order to kill.
            for _ in range(1024):
                pid, status, usage = os.wait4(-1, os.WNOHANG)
                if not pid:
                    return
                self._deadlines.pop(pid, None)
                if ticket := self._tickets.pop(pid, None):
                    code = os.waitstatus_to_exitcode(status)
                    post.send(self._line, ["ended", ticket, code, usage.ru_maxrss * 1024])
                else:
                    self._most_resident = max(self._most_resident, usage.ru_maxrss * 1024)

    def _end_overdue(self) -> float | None:
        """Kill each overdue command, its descendants first. Returns when to look again."""
        for pid, deadline in self._deadlines.items():
            if time.monotonic() >= deadline:
                with _signalling_as(self._uid):
                    _signal(pid, signal.SIGSTOP)
                    for each in _living_descendants(pid) or [pid]:
                        _signal(each, signal.SIGKILL)
        if not self._deadlines:
            return None
        return min(max(min(self._deadlines.values()) - time.monotonic(), 0.002), 3600)

    def _kill(self) -> None:
        if self._uid is not None:
            for pid in self._tickets:
                # One that was only just forked may still be root.
                _signal(pid, signal.SIGKILL)
        # kill(-1) hits all that we may signal in one stroke, so nothing can outrun it by forking.
        with _signalling_as(self._uid):
            _signal(-1, signal.SIGKILL)
        with suppress(ChildProcessError):
            while True:
                self._most_resident = max(self._most_resident, os.wait3(0)[2].ru_maxrss * 1024)
        self._tickets.clear()
        self._deadlines.clear()
        post.send(self._line, ["killed", self._most_resident])
        self._most_resident = 0


@contextmanager
def _signalling_as(uid: int | None) -> Iterator[None]:
    """As the cell's user we reach exactly its processes. The odd real uid keeps them off us."""
    if uid is not None:
        os.setresuid(uid + 1, uid, 0)
    try:
        yield
    finally:
        if uid is not None:
            os.setresuid(0, 0, 0)


def _signal(pid: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def _living_descendants(pid: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
            state, parent, *_ = file.read().rpartition(b")")[2].split()
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(name))
    family = children.pop(pid, [])
    for each in family:
        family += children.pop(each, [])
    return family


def _become(terms: dict[str, Any], files: list[int]) -> NoReturn:
    """In a new child: shed the keeper's files and powers, then do what the parcel says."""
    try:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.setsid()
        if terms["timeout"] is not None:
            # All that it starts then stays under it, to be found when its time is up.
            kernel.adopt_orphans()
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

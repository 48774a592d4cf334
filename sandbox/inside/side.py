"""The supervisor's hold on one side of a cell: its keeper, its user and its folders."""

import itertools
import os
import random
import re
from collections.abc import Callable, Sequence
from typing import Any

from . import folders, keeper, post
from .order import Order

Ended = Callable[[int, int], None]
"""Hears a process's exit code and its peak memory."""


def _uids() -> range:
    """Process limits count by uid across the machine, so workers draw from far apart."""
    with open("/proc/self/uid_map") as ranges:
        whole = int(ranges.readline().split()[2]) > 2**31
    return range(2**30, 2**30 + 2**28, 4) if whole else range(20_000, 60_000, 4)


def _counts_processes_by_namespace() -> bool:
    return tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 14)


class Side:
    def __init__(self, name: str, walls: str, own: tuple[str, ...], hidden: tuple[str, ...]):
        self.name = name
        self.folders = own
        self.line, self.pid = keeper.start(walls, hidden)
        self.uid: int | None = None
        self.most_resident = 0
        """The highest peak among the orphans, the killed, and the children that those reaped."""
        self.keepers = 1 if walls == "users" else 2
        self._uids = _uids() if walls == "users" else None
        self._tickets = itertools.count(1)
        self._waiting: dict[int, Ended] = {}
        self._limits: dict[str, int] = {}
        self._used = False

    def prepare(self, order: Order) -> None:
        if self._uids is not None:
            # The offset keeps the two sides, and the keeper's stand-in uids, apart.
            self.uid = random.choice(self._uids) + (2 if self.name == "check" else 0)
        self.most_resident = 0
        folders.hand_over(self.folders, self.uid)
        # The watchdog enforces the limits and names them. These only bound what it could miss.
        # None is on memory: sanitizers and runtimes reserve terabytes that they never touch.
        self._limits = {"RLIMIT_CORE": 0, "RLIMIT_NOFILE": 4096}
        if self.uid is not None or _counts_processes_by_namespace():
            self._limits["RLIMIT_NPROC"] = order.processes + 16

    def spawn(
        self,
        parcel: dict[str, Any],
        streams: Sequence[int],
        extra: Sequence[int],
        ended: Ended,
        timeout: float | None = None,
    ) -> None:
        ticket = next(self._tickets)
        self._waiting[ticket] = ended
        self._used = True
        wrapped = post.wrap(parcel)
        terms = {"uid": self.uid, "limits": self._limits, "timeout": timeout}
        post.send(self.line, ["spawn", ticket, terms], [*streams, wrapped, *extra])
        os.close(wrapped)

    def hear(self) -> str:
        """Take one message from the keeper, and say of what kind it was."""
        message, _ = post.receive(self.line)
        if message is None:
            raise SystemExit(f"the {self.name}'s keeper has gone")
        if message[0] == "ended" and (ended := self._waiting.pop(message[1], None)):
            ended(message[2], message[3])
        elif message[0] == "killed":
            self.most_resident = max(self.most_resident, message[1])
        return str(message[0])

    def kill(self) -> None:
        """Return once every process of this side is dead. Nobody hears of these deaths."""
        if self._used:
            self._waiting.clear()
            post.send(self.line, ["kill"])
            while self.hear() != "killed":
                pass
            self._used = False

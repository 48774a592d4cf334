"""Reads from /proc what each side holds: the limits and the memory measure both rest on it."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from .side import Side
from .users import acting_as

_FIELDS = re.compile(rb"^(PPid|VmHWM|RssAnon|RssFile|RssShmem|Threads):\s+(\d+)", re.MULTILINE)
_SHARES = re.compile(rb"^Pss_(?:Anon|Shmem):\s+(\d+)", re.MULTILINE)
_CROWD = 12


class Process(NamedTuple):
    pid: int
    parent: int
    threads: int
    memory: int
    peak: int
    """The most it ever held, leaving out the code and files that it maps."""
    resident: int
    most_resident: int
    running: bool


def _read(path: str) -> bytes:
    try:
        file = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(file, 2**16)
    except OSError:
        return b""
    finally:
        os.close(file)


def look(pid: int) -> Process | None:
    status = _read(f"/proc/{pid}/status")
    fields = dict(_FIELDS.findall(status))
    if not fields:
        return None
    parent, threads = int(fields[b"PPid"]), int(fields[b"Threads"])
    if b"RssAnon" not in fields and threads > 1:
        # Its first thread has ended, and only the others still show the memory.
        try:
            last = os.listdir(f"/proc/{pid}/task")[-1]
        except (OSError, IndexError):
            return None
        fields = dict(_FIELDS.findall(_read(f"/proc/{pid}/task/{last}/status")))
    anon, shared, mapped, most = (
        int(fields.get(name, 0)) * 1024 for name in (b"RssAnon", b"RssShmem", b"RssFile", b"VmHWM")
    )
    memory = anon + shared
    peak, running = max(most - mapped, memory), b"\nState:\tR" in status
    return Process(pid, parent, threads, memory, peak, memory + mapped, most, running)


def census(sides: tuple[Side, ...]) -> list[list[Process]]:
    """Each side's processes, without its keepers. Orphans fall to a keeper, so none is missed."""
    children: dict[int, list[Process]] = {}
    for name in os.listdir("/proc"):
        if name.isdigit() and name != "1" and (process := look(int(name))):
            children.setdefault(process.parent, []).append(process)
    found = []
    for side in sides:
        family = children.pop(side.pid, [])
        for process in family:
            family += children.pop(process.pid, [])
        found.append(family[side.keepers - 1 :])
    return found


def fair_share(side: Side, processes: list[Process]) -> int:
    """Their memory, with pages that forks share counted once. Slow, so kept for when it matters."""
    with acting_as(side.uid):
        shares = [_SHARES.findall(_read(f"/proc/{each.pid}/smaps_rollup")) for each in processes]
    return sum(
        sum(map(int, share)) * 1024 if share else now.memory if (now := look(each.pid)) else 0
        for share, each in zip(shares, processes, strict=True)
    )


def demote(side: Side, processes: list[Process]) -> None:
    """Make a crowd of busy processes give way, so that it cannot time out another worker's cell."""
    if sum(process.running for process in processes) > _CROWD:
        with acting_as(side.uid):
            for process in processes:
                with suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, 19)


def detached_memory() -> int:
    """System V segments that no process has attached, and so none is charged for."""
    rows = (line.split() for line in _read("/proc/sysvipc/shm").splitlines()[1:])
    return sum(int(row[14]) for row in rows if len(row) > 14 and row[6] == b"0")


def kernel_is_clean() -> bool:
    """False if a cell left what no wipe removes: System V objects, or ports not yet free."""
    if any(_read(f"/proc/sysvipc/{kind}").count(b"\n") > 1 for kind in ("shm", "sem", "msg")):
        return False
    sockets = _read("/proc/net/sockstat") + _read("/proc/net/sockstat6")
    return not re.search(rb"^TCP6?: (inuse [1-9]|.* tw [1-9])", sockets, re.MULTILINE)

"""The users that a cell's processes run as, and their names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from .order import CANDIDATE_HOME

NAME = "sandbox"
ONLY_UID = 1000
"""What each side is in its own namespaces, where the host's user has no other uid to give."""


def register(candidate: int, check: int) -> None:
    """Name both users. Their numbers change from cell to cell, and the name never does."""
    homes = {check: "/check", candidate: CANDIDATE_HOME}
    uids = dict.fromkeys((candidate, check))
    _put_first("/etc/passwd", [f"{NAME}:x:{uid}:{uid}::{homes[uid]}:/bin/sh\n" for uid in uids])
    _put_first("/etc/group", [f"{NAME}:x:{uid}:\n" for uid in uids])


def _put_first(path: str, lines: list[str]) -> None:
    text = "".join(lines).encode() + _take_over(path)
    # Emptying the file first would make some file systems wait for the disk.
    with open(path, "r+b") as file:
        file.write(text)
        file.truncate()


@cache
def _take_over(path: str) -> bytes:
    """Put a file of our own in its place, and return what it held."""
    text = b""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        text = file.read()
    with suppress(FileNotFoundError):
        os.unlink(path)
    os.close(os.open(path, os.O_CREAT, 0o644))
    return text


@contextmanager
def acting_as(uid: int | None) -> Iterator[None]:
    """For what only a cell's own user may do, short of powers that we do not want."""
    if uid is None:
        yield
        return
    os.setegid(uid)
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)
        os.setegid(0)

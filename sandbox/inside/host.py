"""The line to the host: orders and archives come on stdin, and answers go on stdout."""

import json
import os
import pickle
import sys
import tempfile
from typing import IO, NoReturn

from . import archive, kernel
from .order import ARCHIVES, MOST_INPUTS, Order

_held: dict[str, IO[bytes]] = {}
_inputs: dict[str, IO[bytes]] = {}


def order() -> Order:
    try:
        return Order(**pickle.load(sys.stdin.buffer))
    except (EOFError, ConnectionError, pickle.UnpicklingError):
        os._exit(0)


def tell(message: object) -> None:
    with open(1, "wb", closefd=False) as host:
        host.write(json.dumps(message).encode() + b"\n")


def give_up(what: str, error: OSError) -> NoReturn:
    """End the worker over something that is no program's fault, and that a retry will not mend."""
    tell({"trouble": f"{what}: {error.strerror}"})
    os._exit(0)


def fetch(name: str, held: dict[str, IO[bytes]] = _held) -> int:
    """An open archive. It is asked for only if this worker does not have it."""
    file = held.pop(name, None)
    if file is None:
        # A container has a disk for them. Without one the host is near, and memory is dear.
        on_disk = os.path.isdir(ARCHIVES)
        while len(held) >= (16 if on_disk else 1):
            held.pop(next(iter(held))).close()
        try:
            file = _receive(name, on_disk)
        except OSError as error:
            give_up("A worker could not store a program's files", error)
    held[name] = file
    return file.fileno()


def fetch_inputs(name: str | None) -> int:
    """A new file, with a copy of what the check built earlier. It displaces no other archive."""
    copy = kernel.memory_file()
    if name:
        original = fetch(name, _inputs)
        archive.copy(original, 0, os.fstat(original).st_size, copy)
    return copy


def send_inputs(file: int) -> None:
    if 0 < (size := os.fstat(file).st_size) <= MOST_INPUTS:
        tell({"snapshot": size})
        with open(1, "wb", closefd=False) as host:
            host.write(os.pread(file, size, 0))


def _receive(name: str, on_disk: bool) -> IO[bytes]:
    file = tempfile.TemporaryFile(dir=ARCHIVES) if on_disk else open(kernel.memory_file(), "r+b")  # noqa: SIM115
    tell({"want": name})
    (left,) = archive.LENGTH.unpack(_read(archive.LENGTH.size))
    try:
        while left:
            data = _read(min(left, 2**20))
            left -= len(data)
            file.write(data)
        file.flush()
    finally:
        # The host listens only when it has sent everything.
        while left:
            left -= len(_read(min(left, 2**20)))
    return file


def _read(count: int) -> bytes:
    data = sys.stdin.buffer.read(count)
    if len(data) < count:
        os._exit(0)
    return data


def send_snapshot(folders: tuple[str, ...]) -> None:
    try:
        entries = archive.survey(folders, "/candidate")
    except OSError:
        # Such as a path too long to name. Each cell then runs the setup for itself.
        return
    header = archive.header(entries)
    tell({"snapshot": len(header) + archive.length(entries)})
    with open(1, "wb", 2**20, closefd=False) as host:
        host.write(header)
        host.writelines(archive.contents(entries, "/candidate"))

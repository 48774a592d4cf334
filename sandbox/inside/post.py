"""Short messages, with open files attached, between the supervisor and its processes."""

import json
import marshal
import os
import socket
from collections.abc import Sequence
from typing import Any

from . import kernel


def pair() -> tuple[socket.socket, socket.socket]:
    return socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)


def send(to: socket.socket, message: Any, files: Sequence[int] = ()) -> None:
    socket.send_fds(to, [json.dumps(message).encode()], files)


def receive(source: socket.socket) -> tuple[Any, list[int]]:
    """The message is None once the sender has gone."""
    try:
        data, files, _, _ = socket.recv_fds(source, 2**17, 8)
    except ConnectionError:
        return None, []
    for file in files:
        os.set_inheritable(file, False)
    return (json.loads(data) if data else None), files


def wrap(value: Any) -> int:
    """Put a value of any size in a file, so that sending it never waits for the reader."""
    file = kernel.memory_file()
    with open(file, "wb", closefd=False) as parcel:
        parcel.write(marshal.dumps(value))
    return file


def unwrap(file: int) -> Any:
    with open(file, "rb") as parcel:
        parcel.seek(0)
        return marshal.loads(parcel.read())


def pipe() -> tuple[int, int]:
    """A pipe that another user can open again, as writing to /dev/stdout does."""
    ends = os.pipe()
    os.fchmod(ends[0], 0o666)
    return ends


def close(*files: int) -> None:
    for file in files:
        os.close(file)

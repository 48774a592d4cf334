"""Frames on a stream socket: the lowest layer of the link between a check and a candidate."""

import fcntl
import os
import select
import socket
import struct
from collections import deque
from typing import NamedTuple

ASK, VALUE, ERROR, SIGNAL = range(4)
LOOPED, NESTED, STAGED, TIMED, LATER, KEEP = (1 << bit for bit in range(6))

_HEADER = struct.Struct("<2sBBQII")
_MAGIC = b"\xf7L"
_LARGEST = 2**30
_LEAST_FILE = 64


class Broken(Exception):
    """The other side sent what is not the link's language."""


class Forged(Broken):
    """What it sent cannot be an accident: no honest end of the link would write it."""


class Closed(Broken):
    """The other side has gone."""


class Frame(NamedTuple):
    kind: int
    flags: int
    ident: int
    text: bytes | bytearray = b""
    blob: bytes | bytearray = b""


def out_of_the_way(file: int) -> socket.socket:
    """Renumber a socket, which a file number passed as an argument could otherwise name."""
    moved = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, _LEAST_FILE)
    os.close(file)
    return socket.socket(fileno=moved)


class Stream:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection
        self.inbox: deque[Frame] = deque()
        self._buffer = bytearray()

    def __del__(self) -> None:
        self.socket.close()

    def send(self, frame: Frame) -> None:
        kind, flags, ident, text, blob = frame
        head = _HEADER.pack(_MAGIC, kind, flags, ident, len(text), len(blob)) + text
        for part in (head + blob,) if len(blob) < 2**16 else (head, blob):
            rest = memoryview(part)
            while rest:
                try:
                    rest = rest[self.socket.send(rest, socket.MSG_DONTWAIT) :]
                except BlockingIOError:
                    self._await_room()
                except OSError as error:
                    raise Closed from error

    def fill(self, block: bool = True) -> None:
        """Read once, and put whole frames in the inbox."""
        try:
            data = self.socket.recv(2**16, 0 if block else socket.MSG_DONTWAIT)
        except BlockingIOError:
            return
        except OSError as error:
            raise Closed from error
        if not data:
            raise Closed
        buffer = self._buffer
        buffer += data
        if not _MAGIC.startswith(buffer[:2]):
            raise Forged("it wrote something else")
        while len(buffer) >= _HEADER.size:
            magic, kind, flags, ident, text, blob = _HEADER.unpack_from(buffer)
            if magic != _MAGIC or kind > SIGNAL or text + blob > _LARGEST:
                raise Forged("it wrote something else")
            middle = _HEADER.size + text
            if len(buffer) < middle + blob:
                return
            parts = buffer[_HEADER.size : middle], buffer[middle : middle + blob]
            self.inbox.append(Frame(kind, flags, ident, *parts))
            del buffer[: middle + blob]

    def _await_room(self) -> None:
        # Two event loops may both be sending, and neither could finish unless each also reads.
        poll = select.poll()
        poll.register(self.socket, select.POLLIN | select.POLLOUT)
        if poll.poll()[0][1] & select.POLLIN:
            self.fill(block=False)

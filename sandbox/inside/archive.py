"""Folders as one stream: a JSON index, then the files' bytes. It unpacks far quicker than tar."""

import errno
import json
import os
import stat
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

LENGTH = struct.Struct("<Q")


class Entry(NamedTuple):
    kind: str
    """folder, file, symlink, hardlink or pipe. A folder comes before all that is in it."""
    name: str
    """Relative to the archive's root, or absolute if it lies outside."""
    mode: int
    time: int
    """When it was last changed, in nanoseconds."""
    size: int = 0
    pieces: Sequence[Sequence[int]] = ()
    """The start and length of each part of a file that is not a hole."""
    target: str = ""


def header(entries: Sequence[Entry]) -> bytes:
    index = json.dumps(entries).encode()
    return LENGTH.pack(len(index)) + index


def survey(folders: Sequence[str], root: str) -> list[Entry]:
    """All that is in the folders, but for sockets. No process may be changing them."""
    entries: list[Entry] = []
    seen: dict[tuple[int, int], str] = {}
    pending = list(folders)
    for folder in pending:
        for name in os.listdir(folder):
            path = f"{folder}/{name}"
            state = os.lstat(path)
            entry = Entry(
                "file", path.removeprefix(f"{root}/"), state.st_mode & 0o1777, state.st_mtime_ns
            )
            if stat.S_ISDIR(state.st_mode):
                pending.append(path)
                entries.append(entry._replace(kind="folder"))
            elif stat.S_ISLNK(state.st_mode):
                entries.append(entry._replace(kind="symlink", target=os.readlink(path)))
            elif stat.S_ISFIFO(state.st_mode):
                entries.append(entry._replace(kind="pipe"))
            elif stat.S_ISREG(state.st_mode):
                first = seen.setdefault((state.st_dev, state.st_ino), entry.name)
                if first != entry.name:
                    entries.append(entry._replace(kind="hardlink", target=first))
                else:
                    pieces = list(_pieces(path, state))
                    entries.append(entry._replace(size=state.st_size, pieces=pieces))
    return entries


def _pieces(path: str, state: os.stat_result) -> Iterator[tuple[int, int]]:
    if state.st_blocks * 512 >= state.st_size:
        yield 0, state.st_size
        return
    with open(path, "rb", 0) as file:
        end = 0
        while True:
            try:
                start = file.seek(end, os.SEEK_DATA)
            except OSError as error:
                if error.errno == errno.ENXIO:
                    return
                raise
            end = file.seek(start, os.SEEK_HOLE)
            yield start, end - start


def length(entries: Sequence[Entry]) -> int:
    """The bytes that follow the header."""
    return sum(count for entry in entries for _, count in entry.pieces)


def contents(entries: Sequence[Entry], root: str) -> Iterator[bytes]:
    """What follows the header."""
    for entry in entries:
        if entry.kind == "file":
            with open(os.path.join(root, entry.name), "rb", 0) as file:
                for start, count in entry.pieces:
                    file.seek(start)
                    while count:
                        if not (data := file.read(min(count, 2**20))):
                            raise OSError(errno.EIO, f"{entry.name} changed as it was read")
                        count -= len(data)
                        yield data


def unpack(archive: int, root: str) -> None:
    """Fill empty folders, as their owner. After an `OSError` the process should end."""
    (size,) = LENGTH.unpack(os.pread(archive, LENGTH.size, 0))
    entries: list[Any] = json.loads(os.pread(archive, size, LENGTH.size))
    position = LENGTH.size + size
    # A path from `/` would cross the image's file system each time, which can be slow.
    at = os.open(root, os.O_RDONLY)
    mask = os.umask(0)
    try:
        for kind, name, mode, time, size, pieces, target in entries:
            if kind == "file":
                file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=at)
                position = _fill(file, size, pieces, archive, position)
                os.utime(file, ns=(time, time))
                os.close(file)
            elif kind == "folder":
                os.mkdir(name, 0o700, dir_fd=at)
            elif kind == "hardlink":
                os.link(target, name, src_dir_fd=at, dst_dir_fd=at)
            elif kind == "pipe":
                os.mkfifo(name, mode, dir_fd=at)
            else:
                os.symlink(target, name, dir_fd=at)
        # Last, since filling a folder changes its time, and its mode may forbid it.
        for kind, name, mode, time, *_ in reversed(entries):
            if kind != "file":
                os.utime(name, ns=(time, time), dir_fd=at, follow_symlinks=False)
            if kind == "folder":
                os.chmod(name, mode, dir_fd=at)
    finally:
        os.umask(mask)
        os.close(at)


def _fill(file: int, size: int, pieces: list[list[int]], archive: int, position: int) -> int:
    if pieces != [[0, size]]:
        os.ftruncate(file, size)
    for start, count in pieces:
        if start:
            os.lseek(file, start, os.SEEK_SET)
        copy(archive, position, count, file)
        position += count
    return position


def copy(source: int, start: int, count: int, sink: int) -> None:
    end = start + count
    while start < end:
        if not (sent := os.sendfile(sink, source, start, end - start)):
            raise OSError(errno.EIO, "an archive is cut short")
        start += sent

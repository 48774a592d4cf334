"""The host's archives: a base that many programs share, and the snapshot that a setup leaves."""

import hashlib
import itertools
import os
import stat
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from sandbox.environments import leases
from sandbox.files import HostPath, walk
from sandbox.host_paths import existing
from sandbox.inside import archive
from sandbox.jobs import SandboxError

# A base is known by its content, so its files all have one time, and it is before any change.
BASE_TIME = 1_577_836_800 * 10**9


class Archive:
    """An open file that any thread may read. It needs no path, so a killed run leaves nothing."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name = name
        self.size = file.seek(0, os.SEEK_END)
        self._file = file
        self._lock = threading.Lock()

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self.size, 2**20):
            yield self.read(start, 2**20)

    def read(self, start: int, count: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(count)

    def close(self) -> None:
        self._file.close()


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(
            f"A program's files could not be stored in the cache: {error.strerror}. "
            "Free some space, or point TOURNAMENT_CACHE at another disk."
        ) from error


def store(chunks: Iterable[bytes]) -> Archive:
    """Name the bytes by their hash. An error in reading them is passed on as it is."""
    digest = hashlib.sha256()
    with _writing():
        file = tempfile.TemporaryFile(dir=leases.cache())  # noqa: SIM115 (the archive holds it)
    try:
        for chunk in chunks:
            digest.update(chunk)
            with _writing():
                file.write(chunk)
        with _writing():
            file.flush()
    except BaseException:
        with suppress(OSError):
            file.close()
        raise
    return Archive(digest.hexdigest(), file)


def pack_base(base: HostPath) -> Archive:
    root = existing(base, "The base")
    try:
        entries = [_entry(name, found) for name, found in walk(root)]
        parts = itertools.chain([archive.header(entries)], archive.contents(entries, root))
        return store(parts)
    except OSError as error:
        raise SandboxError(f"The base {root} could not be read: {error}") from error


def _entry(name: str, found: os.DirEntry[str]) -> archive.Entry:
    if found.is_symlink():
        return archive.Entry("symlink", name, 0o777, BASE_TIME, target=os.readlink(found))
    if found.is_dir():
        return archive.Entry("folder", name, 0o755, BASE_TIME)
    state = found.stat()
    mode = 0o755 if state.st_mode & stat.S_IXUSR else 0o644
    return archive.Entry("file", name, mode, BASE_TIME, state.st_size, [(0, state.st_size)])


def _cached(key: str) -> Path:
    return leases.cache() / "snapshots" / key


def recall(key: str) -> Archive | None:
    """A snapshot that an earlier run kept. Once open, it is safe from any pruning."""
    try:
        os.utime(_cached(key))
        return Archive(key, _cached(key).open("rb"))
    except OSError:
        return None


def keep(key: str, snapshot: Archive) -> None:
    """Leave a snapshot for later runs, if there is room."""
    with suppress(OSError):
        _cached(key).parent.mkdir(mode=0o700, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=_cached(key).parent)
        try:
            with open(handle, "wb") as file:
                file.writelines(snapshot.chunks())
                file.flush()
                os.fsync(handle)
            os.replace(draft, _cached(key))
        finally:
            Path(draft).unlink(missing_ok=True)

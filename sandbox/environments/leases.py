"""The sandbox's cache folder, and which things in a cache some running process is using."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock, Timeout

_held: dict[Path, BaseFileLock] = {}


def cache() -> Path:
    chosen = os.environ.get("TOURNAMENT_CACHE") or platformdirs.user_cache_dir("tournament")
    folder = Path(chosen).absolute() / "sandbox"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def lock(name: str) -> BaseFileLock:
    """Keeps two runs from building the same thing at once."""
    return FileLock(cache() / f"{name}.lock")


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()[:24]


def hold(path: Path) -> None:
    """Mark `path` as used now, and keep it from being pruned until this process ends.

    Call it before looking whether `path` exists.
    """
    with lock("leases"):
        if path not in _held:
            name = f"{_key(path)}.{uuid.uuid4().hex}"
            _held[path] = FileLock(cache() / "leases" / name, thread_local=False)
            _held[path].acquire()
        with suppress(OSError):
            os.utime(path)


def _live(pattern: str) -> set[str]:
    """The system releases a lock when its process ends, however it ends."""
    keys = set()
    for lease in (cache() / "leases").glob(pattern):
        try:
            FileLock(lease).acquire(blocking=False).lock.release()
        except Timeout:
            keys.add(lease.stem)
        else:
            lease.unlink(missing_ok=True)
    return keys


def held_among(paths: list[Path]) -> set[Path]:
    with lock("leases"):
        keys = _live("*")
    return {path for path in paths if _key(path) in keys}


@contextmanager
def unless_held(path: Path) -> Iterator[bool]:
    """Gives whether `path` is free. Nobody can take hold of it until the block ends."""
    with lock("leases"):
        yield not _live(f"{_key(path)}.*")

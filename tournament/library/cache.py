"""What runs leave behind to save time: how much there is, and pruning it, oldest first."""

import os
import re
import shutil
import stat
import time
import uuid
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gate.frozen import Frozen
from sandbox.environments import leases
from tournament.common.caches import cache_folder
from tournament.errors import InputError

DEFAULT_LIMIT = "20g"

_PLACES = {
    "cells": ("cells/*/*",),
    "trees": (f"sandbox/{'[0-9a-f]' * 24}", "sandbox/apt", "sandbox/tmp*", "sandbox/removed-*"),
    "images": ("sandbox/images/*",),
    "snapshots": ("sandbox/snapshots/*",),
    "bases": ("bases/*",),
    "data": ("sandbox/data/*",),
}
# A run reads a cell's result once, and keeps a snapshot open, so it loses nothing when they go.
_NEVER_HELD = ("cells", "snapshots")
_DRAFT = re.compile(r"(tmp|new-|\.).*")
_HOUR = 3600


class CachePart(Frozen):
    name: str
    """cells, trees, images, snapshots, bases or data."""
    count: int
    size: int
    """Bytes."""


class CacheUsage(Frozen):
    folder: str
    limit: int
    """Bytes."""
    parts: tuple[CachePart, ...]
    size: int
    in_use: int
    """How many things a running process holds."""
    freed: int = 0
    """Bytes that pruning has just removed."""
    other_images: int = 0
    """Images that an earlier release or another cache folder built. They are not pruned."""


@dataclass(frozen=True)
class _Item:
    part: str
    path: Path
    used: float
    files: dict[Hashable, int]
    """Sizes by identity. Trees share files, which count once and go only with the last tree."""


def parse_size(text: str, source: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", text.strip().lower())
    if not match or (not match[2] and float(match[1])):
        raise InputError(f"{source} should be a size such as 500m or 20g, not {text!r}.")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def cache_limit() -> int:
    name = "TOURNAMENT_CACHE_LIMIT"
    return parse_size(os.environ.get(name) or DEFAULT_LIMIT, name)


def _files(folder: str, sizes: dict[Hashable, int]) -> Iterator[tuple[Hashable, int]]:
    """`sizes` spares asking again about the many files that trees share."""
    with suppress(OSError), os.scandir(folder) as entries:
        device = os.stat(folder).st_dev
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                yield from _files(entry.path, sizes)
                continue
            if (file := (device, entry.inode())) not in sizes:
                sizes[file] = entry.stat(follow_symlinks=False).st_size
            yield file, sizes[file]


def _items() -> list[_Item]:
    items = []
    sizes: dict[Hashable, int] = {}
    for part, patterns in _PLACES.items():
        for path in (path for pattern in patterns for path in cache_folder("").glob(pattern)):
            with suppress(OSError, ValueError):
                state = path.lstat()
                if stat.S_ISDIR(state.st_mode):
                    files = dict(_files(str(path), sizes))
                else:
                    files = {path: int(path.read_text()) if part == "images" else state.st_size}
                items.append(_Item(part, path.absolute(), state.st_mtime, files))
    return sorted(items, key=lambda item: item.used)


def _size(items: list[_Item]) -> int:
    return sum({file: size for item in items for file, size in item.files.items()}.values())


def _remove(item: _Item) -> bool:
    from sandbox.environments import stored_images

    if _DRAFT.fullmatch(item.path.name) and time.time() - item.used < 24 * _HOUR:
        return False
    if item.part in _NEVER_HELD:
        item.path.unlink()
        return True
    with leases.unless_held(item.path) as free:
        if not free or (item.part == "images" and not stored_images.remove(item.path.name)):
            return False
        if item.path.is_symlink() or not item.path.is_dir():
            item.path.unlink()
            return True
        # Moved first, so that nobody finds half of it, however the deletion ends.
        doomed = item.path.rename(leases.cache() / f"removed-{uuid.uuid4().hex}")
    shutil.rmtree(doomed, ignore_errors=True)
    return True


def _prune(items: list[_Item], keep: int, spare: float = 0) -> list[_Item]:
    """Returns what is left. What was used in the last `spare` seconds stays."""
    size, left = _size(items), []
    owners = Counter(file for item in items for file in item.files)
    for item in items:
        with suppress(OSError):
            if size > keep and not (spare and time.time() - item.used < spare) and _remove(item):
                owners.subtract(item.files.keys())
                size -= sum(each for file, each in item.files.items() if not owners[file])
                continue
        left.append(item)
    return left


def _usage(items: list[_Item], freed: int) -> CacheUsage:
    from sandbox.environments import stored_images

    groups = {part: [item for item in items if item.part == part] for part in _PLACES}
    held = leases.held_among([item.path for item in items if item.part not in _NEVER_HELD])
    ours = {item.path.name for item in groups["images"]}
    return CacheUsage(
        folder=str(cache_folder("").absolute()),
        limit=cache_limit(),
        parts=tuple(CachePart(name=k, count=len(v), size=_size(v)) for k, v in groups.items()),
        size=_size(items),
        in_use=len(held),
        freed=freed,
        other_images=len((stored_images.tags() or ours) - ours),
    )


def cache(*, prune: bool = False, keep: int = 0) -> CacheUsage:
    """What the cache holds. With `prune`, first remove all but the `keep` bytes last used.

    What a running process holds is never removed, and neither are models' answers.
    """
    cache_limit()
    try:
        items = _items()
        left = _prune(items, keep) if prune else items
        return _usage(left, _size(items) - _size(left))
    except OSError as error:
        raise InputError(
            f"The cache {cache_folder('')} cannot be used: {error.strerror}. "
            "Set TOURNAMENT_CACHE to a folder in which you can write."
        ) from None


def enforce_cache_limit() -> None:
    """For the end of a run, which it never fails. Measuring takes time, so it is done hourly."""
    stamp = cache_folder("pruned")
    with suppress(OSError, InputError):
        if not (stamp.exists() and 0 <= time.time() - stamp.stat().st_mtime < _HOUR):
            limit = cache_limit()
            stamp.touch()
            _prune(_items(), limit, spare=_HOUR)

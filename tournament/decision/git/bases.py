"""A base is checked out once, into the cache, under the hash of its content."""

import hashlib
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from sandbox.environments.leases import hold
from sandbox.files import HostPath, host_path
from tournament.common.caches import cache_folder
from tournament.decision.git.trees import EXECUTABLE, LINK, Tree
from tournament.errors import InputError


def check_out(tree: Tree, folder: str) -> HostPath:
    """`folder` is the project's place in the repository, or empty for all of it."""
    names = tree.under(folder)
    if not names or names == [folder]:
        raise InputError(f"The base has no files in {folder or '.'!r}. Name another base.")
    listing = [folder, *((name, tree.entries[name].mode, tree.entries[name].sha) for name in names)]
    index = cache_folder("places") / hashlib.sha256(repr(listing).encode()).hexdigest()
    bases = cache_folder("bases")
    with suppress(OSError, ValueError):
        if known := cached(index.read_text()):
            return known
    try:
        for one in (bases, index.parent):
            one.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=bases, prefix="new-") as scratch:
            _write(tree, folder, new := Path(scratch, "tree"))
            base = keep(new)
        # What is missing now may be fetched later, so such a checkout is made again.
        if not tree.notes():
            index.write_text(base.sha256)
    except OSError as error:
        raise InputError(
            f"The base cannot be checked out in {bases}: {error.strerror}. Mend that, or "
            "set TOURNAMENT_CACHE to another folder."
        ) from None
    return base


def cached(sha256: str) -> HostPath | None:
    """The checkout with that hash, if it is there unchanged. Pruning then spares it."""
    if sha256.isalnum():
        with suppress(OSError):
            hold(place := cache_folder("bases") / sha256)
            if (found := host_path(place)).sha256 == sha256:
                return found
    return None


def keep(new: Path) -> HostPath:
    """Move a folder from within the cache to the place of its hash."""
    sha256 = host_path(new).sha256
    place = cache_folder("bases") / sha256
    if not cached(sha256) and place.exists():
        shutil.rmtree(place)
    try:
        new.rename(place)
    except OSError:
        if not place.is_dir():  # Otherwise another run has put the same files there.
            raise
    return HostPath(sha256=sha256, path=str(place.resolve()))


def _write(tree: Tree, folder: str, root: Path) -> None:
    links = {}
    for name, data in tree.contents(tree.under(folder)):
        path = root / name.removeprefix(f"{folder}/")
        path.parent.mkdir(parents=True, exist_ok=True)
        if tree.entries[name].mode == LINK:
            links[name] = (path, os.fsdecode(data))
        else:
            path.write_bytes(data)
            path.chmod(0o755 if tree.entries[name].mode == EXECUTABLE else 0o644)
    # Last, so that nothing is written through one.
    for name, (path, target) in links.items():
        end = tree.resolve(name)
        if end is not None and (not folder or f"{end}/".startswith(f"{folder}/")):
            path.symlink_to(target)
        elif end in tree.entries:
            path.write_bytes(dict(tree.contents([end]))[end])
        else:
            tree.drop_link(name)

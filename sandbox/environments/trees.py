"""Root file systems in the cache, one for each environment. Both back ends run the same tree."""

import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock

from sandbox.environments import base, debs, wheels
from sandbox.inside.order import PACKAGES
from sandbox.jobs import Environment

PYTHON = base.PYTHON
VARIABLES = {
    "PATH": "/usr/local/bin:/usr/bin:/usr/sbin",
    "LD_LIBRARY_PATH": "/usr/local/lib",
}


def cache() -> Path:
    chosen = os.environ.get("TOURNAMENT_CACHE") or platformdirs.user_cache_dir("tournament")
    folder = Path(chosen).absolute() / "sandbox"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def lock(name: str) -> BaseFileLock:
    """Keeps two runs from building the same thing at once."""
    return FileLock(cache() / f"{name}.lock")


def identity(tree: Path) -> str:
    """A digest of what the tree was made from, with the versions that were really installed."""
    return (tree.parent / "identity").read_text()


def build(environment: Environment, notify: Callable[[str], None]) -> Path:
    def python(root: Path) -> str:
        notify("Copying this Python into a sandbox (once)")
        base.populate(root)
        return ""

    def apt(root: Path) -> str:
        notify(f"Installing {', '.join(environment.apt)} (once)")
        with lock("apt"):
            return debs.install(environment.apt, root, cache() / "apt")

    def packages(root: Path) -> str:
        notify(f"Installing {', '.join(environment.packages)} (once)")
        return wheels.install(environment, root / PACKAGES.lstrip("/"))

    tree = _layer(None, base.recipe(), python)
    if environment.apt:
        tree = _layer(tree, f"apt {sorted(debs.wanted(environment.apt))}", apt)
    if environment.packages:
        tree = _layer(tree, f"pip {wheels.arguments(environment, PACKAGES)}", packages)
    return tree


def _layer(below: Path | None, recipe: str, fill: Callable[[Path], str]) -> Path:
    recipe = f"{identity(below) if below else ''} {recipe}"
    folder = cache() / hashlib.sha256(recipe.encode()).hexdigest()[:24]
    root = folder / "root"
    with lock(folder.name):
        # The identity is written last, so a build that was cut short is started again.
        if (folder / "identity").exists():
            return root
        shutil.rmtree(folder, ignore_errors=True)
        try:
            if below:
                shutil.copytree(below, root, symlinks=True, copy_function=_link)
            installed = fill(root)
            _open_to_all(root)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        draft = folder / "draft"
        draft.write_text(hashlib.sha256(f"{recipe} {installed}".encode()).hexdigest())
        draft.replace(folder / "identity")
    return root


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def _open_to_all(root: Path) -> None:
    """Cells run as strangers, whatever the umask was; and nothing may be set-uid."""
    for folder, _, names in os.walk(root):
        os.chmod(folder, 0o755)
        for path in (os.path.join(folder, name) for name in names):
            if not os.path.islink(path):
                os.chmod(path, 0o755 if os.stat(path).st_mode & 0o100 else 0o644)

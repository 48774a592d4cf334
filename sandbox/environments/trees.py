"""Root file systems in the cache, one for each environment. Both back ends run the same tree.

A tree is built in layers. Each is a whole tree, made of hard links to the one below and of what
it adds, so environments that begin alike share the work and the space.
"""

import functools
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sandbox.environments import (
    base,
    crates,
    debs,
    install_command,
    interpreters,
    libraries,
    scripts,
    wheels,
)
from sandbox.environments.leases import cache as cache
from sandbox.environments.leases import hold
from sandbox.environments.leases import lock as lock
from sandbox.inside.order import PACKAGES
from sandbox.jobs import Environment

PYTHON = base.PYTHON
VARIABLES = {
    "PATH": "/usr/local/bin:/usr/bin:/usr/sbin",
    "LD_LIBRARY_PATH": "/usr/local/lib",
}

Notify = Callable[[str], None]


@dataclass(frozen=True)
class Layer:
    recipe: str
    """Changes when the layer would."""
    news: str
    fill: Callable[[Path], tuple[str, list[str]] | str | None]
    """Returns what it installed, with versions, and perhaps notes for the user."""


def identity(tree: Path) -> str:
    """A digest of what the tree was made from, with the versions that were really installed."""
    return (tree.parent / "identity").read_text()


def build(environment: Environment, notify: Notify) -> Path:
    tree = stack(environment, notify)[-1]
    if install := environment.install:
        run = functools.partial(install_command.run_in_tree, install, VARIABLES)
        layer = Layer(install_command.recipe(install), "Running the install command", run)
        return add(tree, layer, notify)
    return tree


def stack(environment: Environment, notify: Notify) -> list[Path]:
    """The tree of each layer, lowest first, up to the install command."""
    trees: list[Path] = []
    for layer in list(_layers(environment)):
        trees.append(add(trees[-1] if trees else None, layer, notify))
    return trees


def _layers(environment: Environment) -> Iterator[Layer]:
    yield Layer(base.recipe(), "Copying this Python into a sandbox", base.populate)
    # rustc links through the C compiler.
    if apt := environment.apt + (("gcc",) if environment.rust else ()):
        news = f"Installing {', '.join(dict.fromkeys(apt))}"
        yield Layer(f"apt {debs.wanted(apt)}", news, functools.partial(_apt, apt))
    if rust := environment.rust:
        fill = functools.partial(crates.copy_toolchain, rust)
        yield Layer(crates.toolchain(rust), "Copying the Rust toolchain into a sandbox", fill)
    python, in_cell = interpreters.find(environment.python), PYTHON
    if python != interpreters.running():
        news = f"Copying Python {python.build.split()[0]} into a sandbox"
        yield Layer(python.recipe, news, functools.partial(_other_python, python))
        in_cell = f"{base.OTHER_PREFIX}/bin/python3"
    for request in wheels.requests(environment):
        request.check()
        install = functools.partial(wheels.install, request, python=python, in_cell=in_cell)
        yield Layer(request.recipe(), f"Installing {request.label}", install)
    yield from portable_layers(environment)


def portable_layers(environment: Environment) -> Iterator[Layer]:
    """Those that only add files which suit any system, and so can be laid over any image."""
    if environment.project:
        builder = scripts.FOLDER / "install_project.py"
        yield Layer(
            wheels.digest(builder), "", lambda root: libraries.copy(builder, root, wheels.BUILDER)
        )
    if environment.crates:
        fetch = functools.partial(crates.fetch, environment.crates, environment.rust)
        yield Layer(f"crates {environment.crates}", "Fetching the project's crates", fetch)


def _apt(names: tuple[str, ...], root: Path) -> str:
    hold(cache() / "apt")
    with lock("apt"):
        return debs.install(names, root, cache() / "apt")


def _other_python(python: interpreters.Interpreter, root: Path) -> None:
    interpreters.copy(python, root, base.OTHER_PREFIX)
    # Commands look here first. The supervisor, which needs 3.11, starts without it.
    first = root / PACKAGES[1:] / "bin"
    first.mkdir(parents=True)
    for program in (root / base.OTHER_PREFIX[1:] / "bin").iterdir():
        (first / program.name).symlink_to(os.path.relpath(program, first))


def add(below: Path | None, layer: Layer, notify: Notify) -> Path:
    """The tree that has `layer` over `below`, built if the cache does not hold it."""
    recipe = f"{identity(below) if below else ''} {layer.recipe}"
    folder = cache() / hashlib.sha256(recipe.encode()).hexdigest()[:24]
    hold(folder)
    with lock(folder.name):
        # The identity is written last, so a build that was cut short is started again.
        if not (folder / "identity").exists():
            shutil.rmtree(folder, ignore_errors=True)
            if layer.news:
                notify(f"{layer.news} (once)")
            try:
                installed = _fill(below, layer, folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            draft = folder / "draft"
            draft.write_text(hashlib.sha256(f"{recipe} {installed}".encode()).hexdigest())
            draft.replace(folder / "identity")
    for note in (folder / "notes").read_text("utf-8").splitlines():
        notify(note)
    return folder / "root"


def _fill(below: Path | None, layer: Layer, folder: Path) -> str:
    root = folder / "root"
    if below:
        shutil.copytree(below, root, symlinks=True, copy_function=_link)
    root.mkdir(parents=True, exist_ok=True)
    result = layer.fill(root)
    installed, notes = result if isinstance(result, tuple) else (result or "", [])
    if (root / PYTHON[1:]).exists():
        libraries.index(root)
    _open_to_all(root)
    (folder / "notes").write_text("\n".join(notes), "utf-8")
    return installed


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

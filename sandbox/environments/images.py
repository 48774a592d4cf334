"""Docker images for environments: imported from a tree on Linux, else built on a pulled base."""

import functools
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docker.errors import APIError

from sandbox.environments import debs, install_command, interpreters, network, trees, wheels
from sandbox.environments.engine import REPOSITORY as REPOSITORY
from sandbox.environments.engine import Engine, StepFailed, contents
from sandbox.environments.redaction import redact
from sandbox.environments.trees import Notify
from sandbox.jobs import Environment, EnvironmentRefused

_COPIES_THE_HOST = sys.platform.startswith("linux")


def build(client: Any, environment: Environment, notify: Notify, labels: dict[str, str]) -> str:
    """The id of an image that holds the environment. `labels` go on any container made for it."""
    engine = Engine(client, labels)
    if environment.image is None and _COPIES_THE_HOST:
        image = _import(engine, trees.stack(environment, notify), notify)
    else:
        name = environment.image or _official(environment)
        try:
            image = _extend(engine, name, _pull(client, engine, name, notify), environment, notify)
        except (APIError, StepFailed) as error:
            words = redact(str(getattr(error, "explanation", error)))
            raise EnvironmentRefused(f"The image {name!r} cannot be used: {words}") from None
    if not (install := environment.install):
        return image

    def run(name: str) -> None:
        notify("Running the install command (once)")
        try:
            engine.run(name, image, functools.partial(install_command.stage, install))
        except StepFailed as error:
            raise install_command.refusal(str(error)) from None

    return engine.once(install_command.recipe(install), image, run)


def _import(engine: Engine, stack: list[Path], notify: Notify) -> str:
    """An image for each layer, so that the engine too stores what they share only once."""
    tree = stack[-1]
    below = _import(engine, stack[:-1], notify) if stack[:-1] else None

    def make(name: str) -> None:
        if below is None:
            notify("Building the Docker image (once)")
        elif (added := _added(contents(stack[-2]), contents(tree))) is not None:
            return engine.add_files(name, below, added)
        return engine.import_tree(name, tree, trees.VARIABLES)

    return engine.once(trees.identity(tree), below, make)


def _added(before: dict[str, Path], after: dict[str, Path]) -> dict[str, Path] | None:
    """None if something was removed, which an archive cannot say."""

    def same(old: Path, new: Path) -> bool:
        if old.is_symlink() or new.is_symlink():
            return old.is_symlink() and new.is_symlink() and old.readlink() == new.readlink()
        return (old.is_dir() and new.is_dir()) or old.samefile(new)

    if before.keys() - after.keys():
        return None
    return {
        name: path
        for name, path in after.items()
        if not (name in before and same(before[name], path))
    }


def _official(environment: Environment) -> str:
    version = interpreters.find(environment.python).version
    if version < (3, 11):
        raise EnvironmentRefused(
            "Off Linux, `python` must be 3.11 or later. For an older one, name an `image` whose "
            "`python3` is 3.11 or later, and call the older one by its name in your commands."
        )
    return "python:{}.{}-slim".format(*version)


def _pull(client: Any, engine: Engine, name: str, notify: Notify) -> str:
    try:
        if found := engine.find(name):
            return found
        notify(f"Pulling the image {name} (once)")
        return str(client.images.pull(name).id)
    except APIError as error:
        reason = redact(str(error.explanation))
        raise EnvironmentRefused(
            f"The image {name!r} is not here and could not be pulled: {reason}"
        ) from None


def _preparation(environment: Environment) -> str:
    """The script that installs `apt`, checks the image, and lets its Python find the packages."""
    steps = []
    if environment.apt:
        steps += [
            "command -v apt-get >/dev/null || { echo 'it has no apt-get for `apt`'; exit 1; }",
            "apt-get update -qq",
            "DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "
            + shlex.join(debs.wanted(environment.apt)),
        ]
    if environment.rust:
        steps.append(
            "command -v cargo >/dev/null "
            "|| { echo 'it has no cargo. Name an `image` with cargo and python3.'; exit 1; }"
        )
    return "\n".join(
        [
            *steps,
            "python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' "
            "|| { echo 'it needs python3, 3.11 or later, on its PATH'; exit 1; }",
            "site=$(python3 -c 'import site; print(site.getsitepackages()[0])')",
            'mkdir -p "$site"',
            *(
                f'printf %s {shlex.quote(text)} > "$site/{name}"'
                for name, text in interpreters.HOOK.items()
            ),
        ]
    )


def _extend(engine: Engine, name: str, image: str, environment: Environment, notify: Notify) -> str:
    if environment.image and environment.python:
        raise EnvironmentRefused(
            "An `image` brings its own Python. Leave out `python`, or `image`."
        )
    requests = list(wheels.requests(environment))
    for request in requests:
        request.check()
    script = _preparation(environment)

    def prepare(tagged: str) -> None:
        if environment.apt:
            notify(f"Installing {', '.join(environment.apt)} on {name} (once)")
        engine.run(tagged, image, lambda _: script, online=bool(environment.apt))

    image = engine.once(script, image, prepare)
    for request in requests:
        make = functools.partial(_install, engine, image, request, notify)
        image = engine.once(request.recipe(), image, make)
    for layer in trees.portable_layers(environment):
        tree = trees.add(None, layer, notify)
        add: Callable[[str], None] = functools.partial(
            engine.add_files, below=image, members=contents(tree)
        )
        image = engine.once(trees.identity(tree), image, add)
    return image


def _install(
    engine: Engine, below: str, request: wheels.Request, notify: Notify, name: str
) -> None:
    def stage(folder: Path) -> str:
        shutil.copy(wheels.INSTALLER, folder)
        pip = ["python3", "-m", "pip"]
        plan = request.plan(folder, network.LENT, pip, "", "/usr/bin/env python3")
        return f"python3 {network.LENT}/{wheels.INSTALLER.name} {plan}"

    notify(f"Installing {request.label} (once)")
    try:
        printed = engine.run(name, below, stage)
    except StepFailed as error:
        request.read_report(str(error))
        raise
    for note in request.read_report(printed)[1]:
        notify(note)

"""Docker images for environments: imported from a tree on Linux, else built on a pulled base."""

import hashlib
import shlex
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from docker.errors import APIError, ImageNotFound

from sandbox.environments import debs, trees, wheels
from sandbox.inside.order import PACKAGES
from sandbox.jobs import Environment, EnvironmentRefused

REPOSITORY = "tournament-sandbox"


def build(
    client: Any, environment: Environment, notify: Callable[[str], None], labels: dict[str, str]
) -> str:
    """The id of an image that holds the environment. `labels` go on any container made for it."""
    if environment.image is None and sys.platform.startswith("linux"):
        return _import(client, trees.build(environment, notify), notify)
    official = f"python:{sys.version_info.major}.{sys.version_info.minor}-slim"
    name = environment.image or official
    return _extend(client, name, _pull(client, name, notify), environment, notify, labels)


def _find(client: Any, name: str) -> str | None:
    try:
        return str(client.api.inspect_image(name)["Id"])
    except ImageNotFound:
        return None


def _import(client: Any, tree: Path, notify: Callable[[str], None]) -> str:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        member.mtime = int(member.mtime)
        return member

    tag = trees.identity(tree)[:24]
    with trees.lock(f"image-{tag}"):
        if found := _find(client, f"{REPOSITORY}:{tag}"):
            return found
        notify("Building the Docker image (once)")
        with tempfile.TemporaryFile(dir=trees.cache()) as archive:
            with tarfile.open(fileobj=archive, mode="w") as tar:
                tar.add(tree, ".", filter=owned_by_root)
            archive.seek(0)
            changes = [f"ENV {name}={value}" for name, value in trees.VARIABLES.items()]
            client.api.import_image_from_data(archive, REPOSITORY, tag, changes)
        return str(client.api.inspect_image(f"{REPOSITORY}:{tag}")["Id"])


def _pull(client: Any, name: str, notify: Callable[[str], None]) -> str:
    try:
        if found := _find(client, name):
            return found
        notify(f"Pulling the image {name} (once)")
        return str(client.images.pull(name).id)
    except APIError as error:
        raise EnvironmentRefused(
            f"The image {name!r} is not here and could not be pulled: {error.explanation}"
        ) from error


def _script(environment: Environment) -> str:
    steps = [
        "python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' "
        "|| { echo 'it needs python3, 3.11 or later, on its PATH'; exit 1; }"
    ]
    if environment.apt:
        steps[:0] = [
            "command -v apt-get >/dev/null || { echo 'it has no apt-get for `apt`'; exit 1; }",
            "apt-get update -qq",
            "DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "
            + shlex.join(debs.wanted(environment.apt)),
        ]
    if environment.packages:
        pip = ["python3", "-m", "pip", *wheels.arguments(environment, PACKAGES)]
        steps.append(shlex.join([*pip, "--no-cache-dir"]))
    return "\n".join(steps)


def _extend(
    client: Any,
    name: str,
    base: str,
    environment: Environment,
    notify: Callable[[str], None],
    labels: dict[str, str],
) -> str:
    script = _script(environment)
    tag = hashlib.sha256(f"{base} {script}".encode()).hexdigest()[:24]
    with trees.lock(f"image-{tag}"):
        if found := _find(client, f"{REPOSITORY}:{tag}"):
            return found
        named = [*environment.apt, *environment.packages]
        if named:
            notify(f"Installing {', '.join(named)} on {name} (once)")
        container = client.containers.create(
            base,
            ["-ec", script],
            entrypoint=["/bin/sh"],
            user="0:0",
            labels=labels,
            network_mode="default" if named else "none",
        )
        try:
            container.start()
            if container.wait()["StatusCode"]:
                words = container.logs(tail=5).decode(errors="replace").strip()
                raise EnvironmentRefused(f"The image {name!r} cannot be used: {words}")
            return str(container.commit(REPOSITORY, tag).id)
        except APIError as error:
            raise EnvironmentRefused(
                f"The image {name!r} cannot be used: {error.explanation}"
            ) from error
        finally:
            container.remove(force=True, v=True)

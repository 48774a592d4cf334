"""Our images on the user's engine, for those who show or prune them."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import docker
from docker.errors import DockerException, NotFound

from sandbox.environments.engine import REPOSITORY

_TROUBLE = (DockerException, OSError)
_PASSWORD = re.compile(r"\w+_proxy=.*@", re.IGNORECASE)


@contextmanager
def _api() -> Iterator[Any]:
    with closing(docker.from_env(timeout=60)) as client:
        yield client.api


def _tags(api: Any) -> set[str]:
    names = [name for image in api.images(REPOSITORY) for name in image.get("RepoTags") or ()]
    return {name.rpartition(":")[2] for name in names if f"{REPOSITORY}:" in name}


def tags() -> set[str] | None:
    """None if no engine answers."""
    with suppress(*_TROUBLE), _api() as api:
        return _tags(api)
    return None


def remove(tag: str) -> bool:
    """Whether it is gone. The engine keeps an image from which a container runs."""
    with suppress(*_TROUBLE), _api() as api:
        with suppress(NotFound):
            api.remove_image(f"{REPOSITORY}:{tag}")
        return True
    return False


def holding_a_password() -> list[str]:
    """The names of those in which an earlier release saved a proxy's password."""
    found = []
    with suppress(*_TROUBLE), _api() as api:
        for name in (f"{REPOSITORY}:{tag}" for tag in sorted(_tags(api))):
            if any(map(_PASSWORD.match, api.inspect_image(name)["Config"].get("Env") or ())):
                found.append(name)
    return found

"""A script that outlives a killed run just long enough to remove that run's containers.

A running container ends by itself when its stdin closes. One that was created and not yet started
never would. The run holds this script's stdin, and kills it on any orderly way out.
"""

import sys
import time
from contextlib import suppress
from typing import Any


def sweep(api: Any, label: str) -> None:
    from docker.errors import DockerException

    with suppress(DockerException, OSError):
        for container in api.containers(all=True, filters={"label": label}):
            with suppress(DockerException):
                api.remove_container(container["Id"], force=True, v=True)


def main(label: str) -> None:
    sys.stdin.read()
    import docker

    api = docker.from_env().api
    # More than once, since the engine may still be acting on the run's last request.
    for pause in (0, 1, 4):
        time.sleep(pause)
        sweep(api, label)


if __name__ == "__main__":
    main(sys.argv[1])

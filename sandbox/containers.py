"""The Docker back end: a supervisor in a hardened container that removes itself."""

import os
import socket
import struct
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import docker
from docker.errors import DockerException
from docker.types import Mount

from sandbox import container_cleanup
from sandbox.environments import images, network
from sandbox.inside.order import ARCHIVES, DATA, check_memory
from sandbox.jobs import Environment, SandboxError
from sandbox.orders import Shape
from sandbox.worker import BOOT, WorkerLost, variables

LABEL = "tournament.owner"
"""On every container: the pid of the process that made it."""
_RUN = "tournament.run"

# requests' errors are `OSError`s, and docker-py lets some of them through.
_TROUBLE = (DockerException, OSError)
_THIS_MACHINE = ("localhost", "localnpipe", "127.0.0.1", "::1")
_NO_DATA = (
    "Docker's engine cannot see this machine's files, so it cannot mount `data`. "
    "Use `--sandbox local`, an engine on this machine, or `--cluster`."
)


class Docker:
    name = "docker"

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        try:
            self._client = docker.from_env(timeout=10, max_pool_size=32)
            self._client.ping()
        except Exception as error:  # Over SSH they are paramiko's, which may not be installed.
            raise SandboxError(_why_no_engine(error)) from error
        self._client.api.timeout = 600
        self._labels = {LABEL: str(os.getpid()), _RUN: uuid.uuid4().hex}
        self._ours = f"{_RUN}={self._labels[_RUN]}"
        self._cleanup = subprocess.Popen(
            [sys.executable, "-P", container_cleanup.__file__, self._ours],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def prepare(self, environment: Environment) -> str:
        try:
            return images.build(self._client, environment, self._notify, self._labels)
        except _TROUBLE as error:
            raise SandboxError(f"The Docker image could not be prepared: {error}") from error

    def identity(self, root: str) -> str:
        return root

    def start(self, shape: Shape) -> "_Container":
        if shape.data and urlsplit(self._client.api.base_url).hostname not in _THIS_MACHINE:
            raise SandboxError(_NO_DATA)
        try:
            return _Container(self._client.api, shape, self._labels)
        except _TROUBLE as error:
            reason = getattr(error, "explanation", None) or type(error).__name__
            if "no space left" in reason.lower():
                raise SandboxError("Docker's disk is full. Free some space on it.") from error
            if any(path in reason for _, path in shape.data):
                raise SandboxError(_NO_DATA) from error
            raise WorkerLost(f"the container did not start: {reason}") from error

    def remedy(self, reason: str) -> str:
        return (
            f"Docker could not run a cell: {reason}. See that the engine runs Linux containers "
            "for this machine's processor, or use `--sandbox local`."
        )

    def close(self) -> None:
        container_cleanup.sweep(self._client.api, self._ours)
        self._cleanup.kill()
        self._cleanup.communicate()
        self._client.close()


def _why_no_engine(error: Exception) -> str:
    if "paramiko" in str(error) and "Install" in str(error):
        return "Reaching Docker over ssh:// needs paramiko. Run `pip install 'docker[ssh]'`."
    if os.environ.get("DOCKER_HOST", "").startswith("ssh://"):
        return (
            "No Docker engine answers over SSH. See that `ssh` reaches the machine in DOCKER_HOST "
            "with no password, that its key is in known_hosts, and that Docker runs there."
        )
    if "Permission denied" in str(error):
        return "Docker's engine refused this user. Join the `docker` group, or use `local`."
    return "No Docker engine answers. Start Docker, or point DOCKER_HOST at it."


def _volumes(shape: Shape) -> list[str]:
    """Folders that only the supervisor can write, and that go with the container.

    The engine copies the image's /etc into the first, where each cell's users get their name.
    """
    return ["/etc", ARCHIVES] if shape.room else ["/etc"]


def _confinement(api: Any, shape: Shape) -> Any:
    # The supervisor holds each side to its own limit. These are the walls behind it.
    memory = 2 * check_memory(shape.memory) + 2 * shape.disk + 2 * shape.room + 2**28
    volumes = api.inspect_image(shape.root)["Config"].get("Volumes") or {}
    return api.create_host_config(
        auto_remove=True,
        network_mode="none",
        extra_hosts={"sandbox": "127.0.0.1"},
        read_only=True,
        cap_drop=["ALL"],
        cap_add=["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID"],
        security_opt=["no-new-privileges"],
        mem_limit=memory,
        memswap_limit=memory,
        pids_limit=2 * shape.processes + 128,
        ipc_mode="private",
        init=False,
        log_config={"type": "none"},
        mounts=[Mount(f"{DATA}/{name}", path, "bind", read_only=True) for name, path in shape.data],
        tmpfs=dict.fromkeys(set(volumes) - set(_volumes(shape)), "ro")
        | {path: f"exec,{options}" for path, options in shape.folders.items()},
    )


class _Container:
    def __init__(self, api: Any, shape: Shape, labels: dict[str, str]) -> None:
        self._api = api
        self._errors = b""
        self._asked = 0
        # Not detached, its stdin closes with our connection: it ends even if we are killed.
        self._id = api.create_container(
            shape.root,
            entrypoint=["python3"],
            command=["-c", BOOT, "users"],
            user="0:0",
            working_dir="/",
            hostname="sandbox",
            # Podman would fill these with its own proxies, passwords and all.
            environment=variables(shape) | dict.fromkeys(network.PROXIES, ""),
            volumes=_volumes(shape),
            stdin_open=True,
            detach=False,
            healthcheck={"test": ["NONE"]},
            labels=labels,
            use_config_proxy=False,
            host_config=_confinement(api, shape),
        )["Id"]
        try:
            streams = {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            self._attachment = api.attach_socket(self._id, streams)
            self._socket = getattr(self._attachment, "_sock", self._attachment)
            api.start(self._id)
        except BaseException:
            self._remove()
            raise

    def send(self, data: bytes) -> None:
        self._asked = int(time.time()) - 1
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(timeout)
        while len(header := self._exactly(8)) == 8:
            stream, size = struct.unpack(">BxxxL", header)
            data = self._exactly(size)
            if stream == 1:
                return data
            self._errors = (self._errors + data)[-(2**16) :]
        return b""

    def hang_up(self) -> None:
        with suppress(OSError, TypeError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def last_words(self) -> str:
        return self._errors.decode(errors="replace")

    def ran_out_of_memory(self) -> bool:
        # The container is gone by now, and its state with it. The engine's events remain.
        with suppress(*_TROUBLE):
            wanted = {"container": self._id, "event": "oom"}
            return any(self._api.events(self._asked, int(time.time()) + 1, wanted))
        return False

    def close(self) -> None:
        self._remove()
        with suppress(OSError, ValueError):
            if response := getattr(self._attachment, "_response", None):
                response.close()
            self._attachment.close()
            self._socket.close()

    def _exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size and (chunk := self._socket.recv(size - len(data))):
            data += chunk
        return data

    def _remove(self) -> None:
        try:
            self._api.remove_container(self._id, force=True, v=True)
        except _TROUBLE:
            # It is removing itself, or already has.
            with suppress(*_TROUBLE):
                self._api.wait(self._id, timeout=10, condition="removed")

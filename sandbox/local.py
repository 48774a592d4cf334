"""The embedded back end: a supervisor in Linux namespaces, with no engine."""

import json
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from sandbox.environments import trees
from sandbox.inside.order import DATA
from sandbox.jobs import Environment, EnvironmentRefused, SandboxError
from sandbox.orders import Shape
from sandbox.worker import BOOT, WorkerLost, variables


class Local:
    name = "local"
    launcher: Sequence[str] = (sys.executable, "-I", "-S", str(Path(__file__).parent / "launch.py"))

    def __init__(self, notify: Callable[[str], None]) -> None:
        if not sys.platform.startswith("linux"):
            raise SandboxError("The local sandbox needs Linux. Install Docker and start it.")
        self._notify = notify

    def prepare(self, environment: Environment) -> str:
        if environment.image:
            raise EnvironmentRefused(
                f"The local sandbox cannot run the image {environment.image!r}. "
                "Use `--sandbox docker`, or name `packages` and `apt` in place of `image`."
            )
        return str(trees.build(environment, self._notify))

    def identity(self, root: str) -> str:
        return trees.identity(Path(root))

    def start(self, shape: Shape) -> "_Process":
        try:
            return _Process(self.launcher, shape)
        except OSError as error:
            raise WorkerLost(f"the worker did not start: {error.strerror}") from error

    def remedy(self, reason: str) -> str:
        return (
            f"The local sandbox could not run a cell: {reason}. It needs leave to make namespaces. "
            "On Ubuntu 24.04: `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; "
            "elsewhere, see that `user.max_user_namespaces` is above 0, and that the cache "
            "(TOURNAMENT_CACHE) is on a disk from which programs may run. Or start Docker."
        )

    def close(self) -> None:
        """There is no engine to let go of."""


class _Process:
    def __init__(self, launcher: Sequence[str], shape: Shape) -> None:
        plan = {
            "root": shape.root,
            "folders": shape.folders,
            "data": {f"{DATA}/{name}": path for name, path in shape.data},
            "argv": [trees.PYTHON, "-c", BOOT],
            "variables": variables(shape) | trees.VARIABLES,
        }
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives until `close`)
        self._socket, theirs = socket.socketpair()
        with theirs:
            # A session of its own keeps it from the terminal, and the terminal's signals from it.
            self._process = subprocess.Popen(
                [*launcher, json.dumps(plan)],
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._errors,
                start_new_session=True,
            )

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(timeout)
        return self._socket.recv(2**16)

    def hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def last_words(self) -> str:
        self._errors.seek(0)
        return self._errors.read(2**16).decode(errors="replace")

    def ran_out_of_memory(self) -> bool:
        return False

    def close(self) -> None:
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._socket.close()
        self._errors.close()

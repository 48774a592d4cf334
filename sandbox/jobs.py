"""What goes into a sandbox and what comes out. Records store these, so they only gain fields."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict, model_serializer, model_validator

Measure = Literal["time", "memory", "value"]


class SandboxError(Exception):
    """No cell can run at all. The message names the remedy."""


class EnvironmentRefused(SandboxError):
    """What was asked for cannot be had: an unknown package or image, or `apt` off Debian."""


class JobData(BaseModel):
    """The base of what goes into a sandbox or comes out of it."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class File(JobData):
    """A file's bytes, written in JSON as text where they are UTF-8 and as base64 otherwise."""

    data: bytes
    executable: bool = False

    @classmethod
    def of(cls, text: str) -> "File":
        return cls(data=text.encode(errors="backslashreplace"))

    @property
    def text(self) -> str:
        return self.data.decode("utf-8-sig", errors="replace")

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @model_serializer
    def _write(self) -> dict[str, str | bool]:
        mode = {"executable": True} if self.executable else {}
        try:
            return {"text": self.data.decode(), **mode}
        except UnicodeDecodeError:
            return {"base64": base64.b64encode(self.data).decode(), **mode}

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "data" in value:
            return value
        data = value["text"].encode() if "text" in value else base64.b64decode(value["base64"])
        return {"data": data, "executable": value.get("executable", False)}


class Program(JobData):
    """A candidate or a control."""

    files: dict[str, File]
    """By relative POSIX path."""
    module: str | None = None
    """The path in `files` of the Python module behind the proxy, if there is one."""
    setup: str | None = None
    """An untimed shell command, such as a build, run in the program's folder before the check."""


class Environment(JobData):
    """What is installed. Checks can import the packages too."""

    image: str | None = None
    packages: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    wheels_only: bool = False


class Limits(JobData):
    timeout: float = 10
    """Seconds for the whole check."""
    memory: int = 512 * 2**20
    """Bytes."""
    disk: int = 512 * 2**20
    """Bytes of files that the program may hold."""
    processes: int = 256
    """Processes and threads at once."""
    output: int = 8 * 2**20
    """Bytes printed."""
    setup_timeout: float = 300
    """Seconds for the program's `setup`."""


class Script(JobData):
    """A Python check: a module that defines `check(candidate)` or `check(candidate, box)`."""

    source: File
    files: dict[str, File] = {}
    """Data and modules in the check's own current folder. The candidate cannot see them."""


class Command(JobData):
    """A shell command run in the candidate's folder, with `files` laid over it. Exit 0 passes."""

    command: str
    files: dict[str, File] = {}


class Job(JobData):
    """One cell: one test on one program."""

    program: Program
    test: Script | Command | None
    """None only sets up and loads the program."""
    environment: Environment = Environment()
    limits: Limits = Limits()
    measure: Measure | None = None


class Outcome(JobData):
    """What happened in a cell. It holds no path, uid or address of the machine that ran it."""

    kind: Literal["passed", "failed", "invalid", "broken", "error"]
    """`invalid`: the program did not build or load. `broken`: the check did not load, or is no
    check. `error`: the sandbox itself failed, twice, which no program can bring about."""
    cause: str = ""
    """One word: assertion, exception, exit, died, timeout, memory, disk, processes, output, link,
    measure, setup, load, sandbox."""
    detail: str = ""
    """For a person, in a few lines: the failing line with its values, or the limit passed."""
    calls: tuple[str, ...] = ()
    """On failure, the check's last calls, abridged: `variance([1.0, 2.0]) -> 0.25`."""
    output: str = ""
    """The end of what both sides printed."""
    value: float | None = None
    """For a passed measure: seconds, bytes, or the number that the check returned."""
    overhead: float = 0
    """How much of `value` the link, or the meter's resolution, could account for."""


class Sandbox(Protocol):
    """Runs cells. Any number of tasks may call at once; it bounds the parallelism itself."""

    @property
    def name(self) -> str:
        """`docker` or `local`."""

    async def fingerprint(self, environment: Environment) -> str:
        """Build the environment if need be, and digest all that could change an outcome in it."""

    async def run(self, job: Job) -> Outcome:
        """Run one cell. Raises `SandboxError` only if its environment cannot be built."""

    async def run_alone(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Run cells one after another on one worker, with no other job running meanwhile."""

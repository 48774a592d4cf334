"""What goes into a sandbox and what comes out. Records store these, so they only gain fields."""

from collections.abc import Sequence
from typing import Literal, Protocol

from pydantic import Field

from sandbox.environment import Environment as Environment
from sandbox.files import File as File
from sandbox.files import HostPath, JobData, omitted
from sandbox.suite_report import SuiteReport

Kind = Literal["auto", "docker", "local"]
Measure = Literal["time", "memory", "value"]


class SandboxError(Exception):
    """No cell can run at all. The message names the remedy."""


class EnvironmentRefused(SandboxError):
    """What was asked for cannot be had: an unknown package or image, or `apt` off Debian."""


class Program(JobData):
    """A candidate or a control."""

    files: dict[str, File]
    """By relative POSIX path."""
    module: str | None = None
    """The path in `files` of the Python module behind the proxy, if there is one."""
    setup: str | None = None
    """An untimed shell command, such as a build, run once in the program's folder."""
    base: HostPath | None = omitted(None)
    """A folder of which the program is a variant: `files` are laid over it."""
    removed: tuple[str, ...] = omitted(())
    """The files of `base` that the program does not have."""


class Limits(JobData):
    timeout: float = 10
    """Seconds for the whole check."""
    memory: int = 512 * 2**20
    """Bytes."""
    disk: int = 512 * 2**20
    """Bytes of files that the program may add to those that it starts with."""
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
    """The setup sees them, and may compile them, so it runs once more for each set of them."""
    after_setup: bool = omitted(False)
    """The setup has no use for `files`: they are laid only over its result, which is shared."""
    reports: bool = omitted(False)
    """It runs no test suite, but leaves a text in /tmp/.report. Exit 124 means a timeout."""


class Job(JobData):
    """One cell: one test on one program."""

    program: Program
    test: Script | Command | None
    """None only sets up and loads the program."""
    environment: Environment = Environment()
    limits: Limits = Limits()
    measure: Measure | None = None
    one_process: bool = omitted(False)
    """The check imports the program's module itself, with no proxy, on the program's side."""
    hash_seed: int = omitted(0)
    """PYTHONHASHSEED for the check and the program's module. What they start gets a random one."""


class Outcome(JobData):
    """What happened in a cell. It holds no path, uid or address of the machine that ran it."""

    kind: Literal["passed", "failed", "invalid", "broken", "error"]
    """`invalid`: the program did not build or load. `broken`: the check did not load, or is no
    check. `error`: the sandbox itself failed, twice, which no program can bring about, or
    the check cannot run in one process."""
    cause: str = ""
    """One word: assertion, exception, exit, died, timeout, memory, disk, processes, output, link,
    measure, setup, load, sandbox, one_process. Running out of time is `timeout` at any stage."""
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
    cheat: bool = omitted(False)
    """A guard caught the program cheating, so this failure stands whatever one process shows."""
    notes: tuple[str, ...] = omitted(())
    """What a reader of the verdict should know of how this cell ran."""
    suite: SuiteReport | None = omitted(None)
    """A command's tests one by one, where its runner can report them."""
    report: str = omitted("")
    """What a command that `reports` left."""
    seconds: float = Field(0, exclude=True)
    """The cell's wall time, without setup. It is not stored, compared or hashed."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcome) and self.model_dump() == other.model_dump()

    def __hash__(self) -> int:
        return hash((self.kind, self.cause, self.detail, self.value))


class Sandbox(Protocol):
    """Runs cells. Any number of tasks may call at once; it bounds the parallelism itself."""

    @property
    def name(self) -> str:
        """`docker` or `local`."""

    async def fingerprint(self, environment: Environment) -> str:
        """Build the environment if need be, and digest all that could change an outcome in it."""

    async def run(self, job: Job) -> Outcome:
        """Run one cell. Raises `SandboxError` if its environment, base or data cannot be had."""

    async def run_alone(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Run cells one after another on one worker, with no other job running meanwhile."""

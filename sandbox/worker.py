"""The host's end of a supervisor: sends it its code, then one job at a time."""

import functools
import hashlib
import json
import marshal
import pickle
from dataclasses import dataclass
from importlib.util import MAGIC_NUMBER
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from pydantic import ValidationError

from sandbox.jobs import Command, Environment, File, Job, Limits, Outcome, Script

VARIABLES = {
    "LANG": "C.UTF-8",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONNOUSERSITE": "1",
    "PYTHONUTF8": "1",
}

# The supervisor's code arrives on stdin, so that any image with a Python will do as it is.
BOOT = """
import sys
if sys.version_info < (3, 11):
    sys.exit("its Python is older than 3.11")
import importlib, importlib.util as util, marshal, pickle
magic, modules = pickle.load(sys.stdin.buffer)
class Loader:
    def find_spec(self, name, path, target=None):
        if name in modules:
            return util.spec_from_loader(name, self, is_package=modules[name][2])
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        source, code, _ = modules.pop(module.__name__)
        same = magic == util.MAGIC_NUMBER
        exec(marshal.loads(code) if same else compile(source, "<sandbox>", "exec"), vars(module))
sys.meta_path.insert(0, Loader())
importlib.import_module("_cell.supervisor").main(sys.argv[1])
"""

_MIB = 2**20
_GRACE = 60


class WorkerLost(Exception):
    """A worker did not start, or went away. No program is to blame."""


@dataclass(frozen=True)
class Shape:
    """What is fixed when a worker starts. Jobs of one shape can share workers."""

    root: str
    memory: int
    disk: int
    processes: int

    @classmethod
    def of(cls, root: str, limits: Limits) -> "Shape":
        return cls(root, limits.memory, limits.disk, limits.processes)

    @property
    def folders(self) -> dict[str, str]:
        """Mount options by path. Each is larger than the limit, so that passing it can be seen."""
        options = f"size={self.disk + 16 * _MIB},nr_inodes=262144,mode=700"
        return dict.fromkeys(("/candidate", "/tmp", "/dev/shm", "/check"), options)


class Wire(Protocol):
    """A running supervisor's standard streams."""

    def send(self, data: bytes) -> None: ...

    def receive(self, timeout: float) -> bytes:
        """Some of its output, or nothing at the end. Raises `OSError`."""

    def hang_up(self) -> None:
        """Close the streams, at which the supervisor ends. Any thread may call this."""

    def last_words(self) -> str: ...

    def ran_out_of_memory(self) -> bool: ...

    def close(self) -> None:
        """Return when nothing of it is left."""


class Backend(Protocol):
    name: str

    def prepare(self, environment: Environment) -> str:
        """Build or find the root file system, and name it. Raises `SandboxError`."""

    def identity(self, root: str) -> str:
        """A name for the root's contents that holds no path."""

    def start(self, shape: Shape) -> Wire:
        """Raises `WorkerLost`."""

    def remedy(self, reason: str) -> str:
        """What to tell a user whose first cell did not run."""

    def close(self) -> None: ...


class Worker:
    def __init__(self, wire: Wire, shape: Shape) -> None:
        self.shape = shape
        self._wire = wire
        self._booted = False
        self._hung_up = False

    def run(self, job: Job) -> tuple[Outcome, bool]:
        """The outcome, and whether the worker is fit for another cell. Raises `WorkerLost`."""
        if problem := _misplaced(job.program.files):
            return Outcome(kind="invalid", cause="load", detail=problem), True
        if job.test and (problem := _misplaced(job.test.files)):
            return Outcome(kind="broken", cause="load", detail=problem), True
        patience = 3 * job.limits.timeout + _GRACE
        if job.program.setup:
            patience += job.limits.setup_timeout
        try:
            if not self._booted:
                self._wire.send(_runtime())
                self._answer(_GRACE)
                self._booted = True
            self._wire.send(pickle.dumps(_order(job), 4))
            answer = self._answer(min(patience, 1e6))
        except (OSError, ValueError) as error:
            if self._booted and not self._hung_up and self._wire.ran_out_of_memory():
                detail = "the cell used up all the memory of its container"
                return Outcome(kind="failed", cause="memory", detail=detail), False
            words = self._wire.last_words().strip().splitlines()
            raise WorkerLost(words[-1] if words else f"the worker went away: {error}") from error
        return _outcome(answer["outcome"]), answer["clean"]

    def hang_up(self) -> None:
        self._hung_up = True
        self._wire.hang_up()

    def close(self) -> None:
        self.hang_up()
        self._wire.close()

    def _answer(self, timeout: float) -> Any:
        line = b""
        while not line.endswith(b"\n"):
            if not (chunk := self._wire.receive(timeout)):
                raise ConnectionError("it closed its output")
            line += chunk
        return json.loads(line)


def _outcome(fields: dict[str, Any]) -> Outcome:
    try:
        return Outcome.model_validate(fields)
    except ValidationError:
        # Only the suite's report comes from the candidate's side unchecked.
        return Outcome.model_validate({**fields, "suite": None})


def _misplaced(files: dict[str, File]) -> str | None:
    for name in files:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
            return f"{name!r} is not a path inside the program's folder"
    return None


def _order(job: Job) -> dict[str, Any]:
    def plain(files: dict[str, File]) -> dict[str, tuple[bytes, bool]]:
        return {name: (file.data, file.executable) for name, file in files.items()}

    return {
        "files": plain(job.program.files),
        "module": job.program.module,
        "setup": job.program.setup,
        "check": job.test.source.data if isinstance(job.test, Script) else None,
        "check_files": plain(job.test.files) if isinstance(job.test, Script) else {},
        "command": job.test.command if isinstance(job.test, Command) else None,
        "overlay": plain(job.test.files) if isinstance(job.test, Command) else {},
        "measure": job.measure if job.test else None,
        "one_process": job.one_process,
        **job.limits.model_dump(),
    }


@functools.cache
def _sources() -> dict[str, bytes]:
    """The files of `inside`, by path. Those in a `plugins` folder travel as data, in `assets`."""
    folder = Path(__file__).with_name("inside")
    paths = sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    files = {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if path.is_file()
    }
    assets = {name: data for name, data in files.items() if "/plugins/" in name}
    modules = {
        name: data for name, data in files.items() if name.endswith(".py") and name not in assets
    }
    return modules | {"assets.py": f"FILES = {assets!r}".encode()}


@functools.cache
def _runtime() -> bytes:
    modules = {}
    for path, source in _sources().items():
        name = f"_cell/{path}".removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        code = marshal.dumps(compile(source, "<sandbox>", "exec", optimize=2))
        modules[name] = (source, code, path.endswith("__init__.py"))
    return pickle.dumps((MAGIC_NUMBER, modules), 4)


@functools.cache
def runtime_digest() -> str:
    """Changes with the code that runs cells, which could change an outcome."""
    return hashlib.sha256(b"\0".join(_sources().values())).hexdigest()

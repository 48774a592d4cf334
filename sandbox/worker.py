"""The host's end of a supervisor: sends it its code, then one job at a time."""

import functools
import hashlib
import json
import marshal
import pickle
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from pydantic import ValidationError

from sandbox import archives
from sandbox.archives import Archive
from sandbox.inside.archive import LENGTH
from sandbox.jobs import Environment, Outcome, SandboxError
from sandbox.orders import Shape, Task

_VARIABLES = {
    "LANG": "C.UTF-8",
    "PYTHONDONTWRITEBYTECODE": "1",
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

_GRACE = 60


def variables(shape: Shape) -> dict[str, str]:
    return _VARIABLES | {"PYTHONHASHSEED": str(shape.hash_seed)}


class WorkerLost(Exception):
    """A worker did not start, or went away. No program is to blame."""


class Answer(NamedTuple):
    outcome: Outcome
    clean: bool
    """The worker is fit for another cell."""
    stalled: bool = False
    """The worker stood still for a while, which could have changed the outcome."""
    snapshot: Archive | None = None
    """What later cells start from: the files that a setup left, or a time check's inputs."""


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
        """Raises `WorkerLost`, or `SandboxError` if the data cannot be mounted."""

    def remedy(self, reason: str) -> str:
        """What to tell a user whose first cell did not run."""

    def close(self) -> None: ...


class Worker:
    def __init__(self, wire: Wire, shape: Shape) -> None:
        self.shape = shape
        self._wire = wire
        self._booted = False
        self._hung_up = False
        self._unread = b""

    def run(self, task: Task) -> Answer:
        """Raises `WorkerLost`, or `SandboxError` if another worker would do no better."""
        limits = task.job.limits
        patience = 3 * limits.timeout + _GRACE
        if task.job.program.setup:
            patience += limits.setup_timeout
        try:
            if not self._booted:
                self._wire.send(_runtime())
                self._message(_GRACE)
                self._booted = True
            self._wire.send(pickle.dumps(task.order(), 4))
            return self._converse(task, min(patience, 1e6))
        except (OSError, ValueError) as error:
            testing = self._booted and not self._hung_up and not task.take_snapshot
            if testing and self._wire.ran_out_of_memory():
                detail = "the cell used up all the memory of its container"
                return Answer(Outcome(kind="failed", cause="memory", detail=detail), False)
            words = self._wire.last_words().strip().splitlines()
            raise WorkerLost(words[-1] if words else f"the worker went away: {error}") from error

    def hang_up(self) -> None:
        self._hung_up = True
        self._wire.hang_up()

    def close(self) -> None:
        self.hang_up()
        self._wire.close()

    def _converse(self, task: Task, patience: float) -> Answer:
        offered = {each.name: each for each in (task.base, task.snapshot, task.inputs) if each}
        snapshot = None
        while "outcome" not in (message := self._message(patience)):
            if "want" in message:
                wanted = offered[message["want"]]
                self._wire.send(LENGTH.pack(wanted.size))
                for chunk in wanted.chunks():
                    self._wire.send(chunk)
            elif "snapshot" in message:
                snapshot = archives.store(self._stream(message["snapshot"]))
            else:
                raise SandboxError(f"{message['trouble']}. Mend that, and run again.")
        return Answer(_outcome(message["outcome"]), message["clean"], message["stalled"], snapshot)

    def _receive(self, timeout: float) -> bytes:
        chunk, self._unread = self._unread or self._wire.receive(timeout), b""
        if not chunk:
            raise ConnectionError("it closed its output")
        return chunk

    def _message(self, timeout: float) -> Any:
        chunks = [self._receive(timeout)]
        while b"\n" not in chunks[-1]:
            chunks.append(self._receive(timeout))
        line, _, self._unread = b"".join(chunks).partition(b"\n")
        return json.loads(line)

    def _stream(self, size: int) -> Iterator[bytes]:
        while size:
            chunk = self._receive(_GRACE)
            chunk, self._unread = chunk[:size], chunk[size:]
            size -= len(chunk)
            yield chunk


def _outcome(fields: dict[str, Any]) -> Outcome:
    try:
        return Outcome.model_validate(fields)
    except ValidationError:
        # Only the suite's report comes from the candidate's side unchecked.
        return Outcome.model_validate({**fields, "suite": None})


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

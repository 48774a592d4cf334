"""A job with all that a worker needs to run it, and the order that the supervisor is sent."""

import hashlib
import json
import platform
from dataclasses import dataclass
from typing import Any

from sandbox.archives import Archive
from sandbox.files import is_relative
from sandbox.inside.order import BUILD_ROOM, CANDIDATE_FOLDERS, CHECK_FOLDERS, build_memory
from sandbox.jobs import Command, File, Job, Outcome, Script


@dataclass(frozen=True)
class Shape:
    """What is fixed when a worker starts. Jobs of one shape can share workers."""

    root: str
    memory: int
    disk: int
    processes: int
    data: tuple[tuple[str, str], ...]
    """Each name, with its path on the host."""
    room: int
    """Bytes for a base and a build, beside the files that the program itself may write."""
    hash_seed: int = 0
    """A cell's processes are forked from the worker, and so share its seed."""

    @classmethod
    def of(cls, job: Job, root: str, data: tuple[tuple[str, str], ...]) -> "Shape":
        limits = job.limits
        room = BUILD_ROOM + limits.disk if job.program.base or job.program.setup else 0
        return cls(root, limits.memory, limits.disk, limits.processes, data, room, job.hash_seed)

    @property
    def folders(self) -> dict[str, str]:
        """Mount options by path. Each is larger than the limit, so that passing it can be seen."""
        options = f"size={self.disk + self.room + 2**24},mode=700"
        return dict.fromkeys(CANDIDATE_FOLDERS + CHECK_FOLDERS, options)


@dataclass(frozen=True)
class Task:
    job: Job
    shape: Shape
    base: Archive | None = None
    snapshot: Archive | None = None
    """What the setup left. The cell starts from it, and runs no setup."""
    take_snapshot: bool = False
    """Only run the setup, and send back what it leaves."""
    inputs: Archive | None = None
    """What a time check built in an earlier cell."""
    keep_inputs: bool = False
    """Send back what the check builds."""

    def refusal(self) -> Outcome | None:
        program, test = self.job.program, self.job.test
        for name in (*program.files, *program.removed):
            if not is_relative(name):
                return Outcome(kind="invalid", cause="load", detail=_misplaced(name))
        for name in test.files if test else ():
            if not is_relative(name):
                return Outcome(kind="broken", cause="load", detail=_misplaced(name))
        return None

    def order(self) -> dict[str, Any]:
        job, test = self.job, self.job.test
        script = test if isinstance(test, Script) else None
        command = test if isinstance(test, Command) else None
        return {
            "base": self.base.name if self.base else None,
            "files": _plain(job.program.files),
            "removed": job.program.removed,
            "snapshot": self.snapshot.name if self.snapshot else None,
            "take_snapshot": self.take_snapshot,
            "inputs": self.inputs.name if self.inputs else None,
            "keep_inputs": self.keep_inputs,
            "data": tuple(name for name, _ in self.shape.data),
            "module": job.program.module,
            "setup": None if self.snapshot else job.program.setup,
            "check": script.source.data if script else None,
            "check_files": _plain(script.files) if script else {},
            "command": command.command if command else None,
            "overlay": _plain(command.files) if command else {},
            "after_setup": bool(command and command.after_setup),
            "reports": bool(command and command.reports),
            "measure": job.measure if test and not self.take_snapshot else None,
            "one_process": job.one_process,
            **job.limits.model_dump(),
        }

    def setup_key(self, fingerprint: str) -> str:
        """A digest of all that the setup can see, and of the limits under which it succeeded."""
        program, test, limits = self.job.program, self.job.test, self.job.limits
        files = dict(program.files)
        if isinstance(test, Command) and not test.after_setup:
            files |= test.files
        seen = [
            fingerprint,
            # A build may suit only this processor, and machines can share a cache.
            platform.node(),
            self.base and self.base.name,
            sorted((name, file.sha256, file.executable) for name, file in files.items()),
            sorted(program.removed),
            program.setup,
            sorted((mount.name, mount.source.sha256) for mount in self.job.environment.data),
            (build_memory(limits.memory), limits.disk, limits.processes),
        ]
        return hashlib.sha256(json.dumps(seen).encode()).hexdigest()


def _misplaced(name: str) -> str:
    return f"{name!r} is not a path inside the program's folder"


def _plain(files: dict[str, File]) -> dict[str, tuple[bytes, bool]]:
    return {name: (file.data, file.executable) for name, file in files.items()}

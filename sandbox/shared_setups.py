"""Lets a change to a project's Python source start from the base's setup, in place of its own.

Installing a large project and compiling its bytecode takes longer than its closest tests do. If
that only put the folder on the path, it would do the same for each candidate. The bytecode is
checked against its source's hash, so a changed file is compiled again where it is imported.
"""

import json
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from sandbox import archives
from sandbox.archives import Archive
from sandbox.environments.wheels import BUILDER
from sandbox.inside.archive import LENGTH, Entry, header, length
from sandbox.jobs import Command, Job, Program

_ONLY_INSTALLS = re.compile(rf"python {re.escape(BUILDER)}( [\w./+-]+)*")
_MAY_BUILD = re.compile(r"setup\.py|(.*_)?build(_.*)?\.py")
_NO_COPY_OF_THE_SOURCE = re.compile(
    r"""(.*/)?__pycache__/[^/]*\.pyc | (.*/)?[^/]*\.egg-info/.* | \.tournament/bin/[^/]*
      | \.tournament/site/([^/]*\.pth | _+editable_[^/]* | [^/]*\.dist-info/.*)""",
    re.VERBOSE,
)


def job_of_base(job: Job) -> Job | None:
    """The job that sets up the base, if the program's own setup might do no more than that."""
    program, test = job.program, job.test
    if (
        not (program.base and program.files and _ONLY_INSTALLS.fullmatch(program.setup or ""))
        or program.removed
        or (isinstance(test, Command) and test.files and not test.after_setup)
    ):
        return None
    for path in map(PurePosixPath, program.files):
        if path.suffix != ".py" or _MAY_BUILD.fullmatch(path.name):
            return None
    base = Program(files={}, base=program.base, setup=program.setup)
    return Job(program=base, test=None, environment=job.environment, limits=job.limits)


def with_changes(snapshot: Archive, program: Program) -> Archive | None:
    """The base's snapshot with the program's files, or None if they need a setup of their own."""
    (size,) = LENGTH.unpack(snapshot.read(0, LENGTH.size))
    entries = [Entry(*each) for each in json.loads(snapshot.read(LENGTH.size, size))]
    kinds = {entry.name: entry.kind for entry in entries}
    made = (one for one in entries if one.kind != "folder" and one.time != archives.BASE_TIME)
    if not all(_NO_COPY_OF_THE_SOURCE.fullmatch(one.name) for one in made):
        return None
    if "hardlink" in kinds.values() or not all(_is_plain(name, kinds) for name in program.files):
        return None
    time = max(entry.time for entry in entries)
    changes = [
        Entry("file", name, 0o755 if file.executable else 0o644, time, size, [(0, size)])
        for name, file in program.files.items()
        for size in [len(file.data)]
    ]

    def chunks() -> Iterator[bytes]:
        yield header([*(one for one in entries if one.name not in program.files), *changes])
        position = LENGTH.size + size
        for entry in entries:
            if entry.name not in program.files:
                yield snapshot.read(position, length([entry]))
            position += length([entry])
        yield from (file.data for file in program.files.values())

    return archives.store(chunks())


def _is_plain(name: str, kinds: dict[str, str]) -> bool:
    """A module of one of the base's packages, or a new script beside the base's files."""
    path = PurePosixPath(name)
    if kinds.get(name, "file") != "file":
        return False
    if str(path.parent / "__init__.py") in kinds:
        return True
    in_place = not path.parent.parts or kinds.get(str(path.parent)) == "folder"
    if path.name.startswith("test_"):
        return in_place
    return name not in kinds and not path.parent.parts and path.name != "__init__.py"

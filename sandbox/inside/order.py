"""A job as the supervisor gets it, and the places and allowances that all processes agree on."""

from typing import NamedTuple

Files = dict[str, tuple[bytes, bool]]
"""Bytes, and whether they are executable, by relative path."""

CANDIDATE_HOME = "/home/sandbox"
CANDIDATE_FOLDERS = ("/candidate", CANDIDATE_HOME, "/tmp", "/var/tmp", "/dev/shm")
CHECK_FOLDERS = ("/check",)
CHECK_TEMP = "/check/tmp"
CHECK_FILES = "/check/files"
PACKAGES = "/opt/packages"
DATA = "/data"
REPORT = "/tmp/.report"
ARCHIVES = "/archives"
BUILD_ROOM = 2**32
"""The bytes of files, and of memory, that a setup may use whatever the limits are."""
MOST_INPUTS = 2**26
"""The bytes of a time check's inputs that are kept for its later cells."""


class Order(NamedTuple):
    base: str | None
    files: Files
    removed: tuple[str, ...]
    snapshot: str | None
    take_snapshot: bool
    inputs: str | None
    keep_inputs: bool
    data: tuple[str, ...]
    module: str | None
    setup: str | None
    check: bytes | None
    check_files: Files
    command: str | None
    overlay: Files
    after_setup: bool
    reports: bool
    measure: str | None
    one_process: bool
    timeout: float
    memory: int
    disk: int
    processes: int
    output: int
    setup_timeout: float


def check_memory(limit: int) -> int:
    """A tight limit is meant for the candidate, not for the check's test data."""
    return max(limit, 2**30)


def build_memory(limit: int) -> int:
    return max(limit, BUILD_ROOM)

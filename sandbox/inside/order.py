"""A job as the supervisor gets it, and the places and allowances that all processes agree on."""

from typing import NamedTuple

Files = dict[str, tuple[bytes, bool]]
"""Bytes, and whether they are executable, by relative path."""

CANDIDATE_FOLDERS = ("/candidate", "/tmp", "/dev/shm")
CHECK_FOLDERS = ("/check",)
CHECK_TEMP = "/check/tmp"
CHECK_FILES = "/check/files"
PACKAGES = "/opt/packages"


class Order(NamedTuple):
    files: Files
    module: str | None
    setup: str | None
    check: bytes | None
    check_files: Files
    command: str | None
    overlay: Files
    measure: str | None
    one_process: bool
    timeout: float
    memory: int
    disk: int
    processes: int
    output: int
    setup_timeout: float


def check_memory(limit: int) -> int:
    """A tight limit is meant for the candidate, not for its build or for the check's test data."""
    return max(limit, 2**30)

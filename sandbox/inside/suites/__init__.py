"""Has a command's test runner report its tests one by one. This runs on the candidate's side."""

from typing import Any


def prepare(command: str) -> dict[str, str]:
    """The variables to add before the command runs."""
    return {}


def collect(command: str) -> dict[str, Any] | None:
    """The fields of a `SuiteReport`, if the runner left one."""
    return None

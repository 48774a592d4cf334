"""Everything that the library raises on purpose. Each class carries the command's exit code."""

from collections.abc import Sequence
from pathlib import Path


class TournamentError(Exception):
    """The message says what happened, where, and what to do next."""

    exit_code = 3
    record: Path | None = None
    """The folder from which the run can be resumed, once there is one."""


class RecordError(TournamentError):
    """A record does not verify."""

    exit_code = 1


class InputError(TournamentError):
    """A file, flag or argument is wrong."""

    exit_code = 2


class SandboxError(TournamentError):
    """There is no sandbox in which to run code."""


class ProviderError(TournamentError):
    """There is no council, or none of its members answered."""


class BudgetError(TournamentError):
    """The next call could pass the budget."""


class WaitingForAnswers(TournamentError):
    """The host must answer `requests`, then resume the run."""

    exit_code = 4

    def __init__(self, requests: Sequence[Path]) -> None:
        self.requests = sorted(requests)
        super().__init__(f"Waiting for the answers to {len(self.requests)} request(s).")

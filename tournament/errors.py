"""Everything that the library raises on purpose. Each class carries the command's exit code."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Self


def how_to_resume(record: Path) -> str:
    return f"To go on: tournament resume {shlex.quote(str(record))}"


class TournamentError(Exception):
    """The message says what happened, where, and what to do next."""

    exit_code = 3
    record: Path | None = None
    """The folder from which the run can be resumed, once there is one."""

    def at(self, record: Path) -> Self:
        """Tie the error to its run, with a note on how to go on."""
        self.record = record
        self.add_note(self._next_step(record))
        return self

    def _next_step(self, record: Path) -> str:
        return how_to_resume(record)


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

    def _next_step(self, record: Path) -> str:
        return f"{how_to_resume(record)} --budget USD (a higher cap, on the whole run)"


class UnpricedError(BudgetError):
    """A price is unknown, so no budget can be kept."""

    def _next_step(self, record: Path) -> str:
        # `resume` would take the prices and the budget from the record, and stop again.
        return f"Then, to go on, run the same command with --out {shlex.quote(str(record))}"


class WaitingForAnswers(TournamentError):
    """The host must answer `requests`, then resume the run."""

    exit_code = 4

    def __init__(self, requests: Sequence[Path]) -> None:
        self.requests = sorted(requests)
        super().__init__(f"Waiting for the answers to {len(self.requests)} request(s).")
        self.add_note(
            "Give each request's prompt and schema to a model with a fresh context, and write its "
            "JSON (or prose, if the schema is null) to the request's answer_path."
        )


class WaitingForRatification(TournamentError):
    """The user must ratify the draft constitution, then resume the run."""

    exit_code = 4

    def _next_step(self, record: Path) -> str:
        command = f"tournament ratify {shlex.quote(str(record))}"
        return f"To see it: {command}\nTo settle it, add --accept, --veto ID or --weight ID=N."

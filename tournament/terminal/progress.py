"""Live progress on stderr: a line for each phase, and a spinner where there is a terminal."""

import sys
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.text import Text

from tournament.common.safe_text import plain
from tournament.domain.constitution import Draft, Ratification, changes_to
from tournament.domain.options import Progress
from tournament.errors import InputError
from tournament.terminal.draft import PROMPT, describe, parse_answer

_PHASES = {
    "constitution": "0 Constitution",
    "generate": "1 Generate",
    "verify": "2 Verify",
    "bracket": "3 Examine",
    "verdict": "4 Verdict",
}


class Ticker:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._status = self._console.status("") if sys.stderr.isatty() else None
        self._phase: str | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._status:
            self._status.stop()

    def __call__(self, progress: Progress) -> None:
        if progress.phase != self._phase:
            self._phase = progress.phase
            self._console.print(Text(_PHASES[progress.phase], "dim"))
        if progress.message:
            self._console.print(Text(f"  {plain(progress.message)}", "dim"))
        if self._status:
            counts = ((progress.calls, "replies"), (progress.cells, "cells"))
            self._status.update(", ".join(f"{n:,} {what}" for n, what in counts if n) or "working")
            self._status.start()

    def consent(self, packages: Sequence[str]) -> bool:
        """With nobody at a terminal to ask, the answer is no."""
        question = f"These packages are asked for: {', '.join(packages)}. Install? [y/N] "
        return (self._ask(question) or "").lower() in ("y", "yes")

    def ratifier(self, draft: Draft) -> Ratification | None:
        preface = describe(draft)
        while (line := self._ask(f"{preface}\n\n{PROMPT}")) not in (None, "later"):
            try:
                if line:
                    return changes_to(draft, *parse_answer(line))
                preface = ""
            except InputError as error:
                preface = plain(str(error))
        return None

    def _ask(self, question: str) -> str | None:
        if not (self._status and sys.stdin.isatty()):
            return None
        # The spinner comes back with the next event.
        self._status.stop()
        try:
            return self._console.input(Text(question)).strip()
        except EOFError:
            return None

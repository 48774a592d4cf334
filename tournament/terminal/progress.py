"""Live progress on stderr: a line for each phase, and a spinner where there is a terminal."""

import sys
from collections.abc import Sequence
from typing import Self

from rich.console import Console
from rich.text import Text

from tournament.options import Progress
from tournament.terminal.text import plain

_PHASES = {
    "constitution": "0 Constitution",
    "generate": "1 Generate",
    "verify": "2 Verify",
    "bracket": "3 Bracket",
    "verdict": "4 Verdict",
}


class Ticker:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)
        self._status = self._console.status("") if sys.stderr.isatty() else None
        self._phase: str | None = None

    def __enter__(self) -> Self:
        if self._status:
            self._status.start()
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
            self._status.update(", ".join(f"{n} {what}" for n, what in counts if n) or "working")

    def consent(self, packages: Sequence[str]) -> bool:
        """With nobody at a terminal to ask, the answer is no."""
        if not (self._status and sys.stdin.isatty()):
            return False
        self._status.stop()
        question = f"A model asks for these PyPI wheels: {', '.join(packages)}. Install? [y/N] "
        try:
            return self._console.input(Text(question)).strip().lower() in ("y", "yes")
        except EOFError:
            return False
        finally:
            self._status.start()

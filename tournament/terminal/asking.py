"""Putting an open difference to the person at the terminal."""

import os
import sys
from contextlib import suppress
from typing import Any, Literal

from rich.console import Console
from rich.text import Text

from forge.differences.types import Difference
from tournament.common.safe_text import plain
from tournament.terminal.differences import in_full

Answer = dict[str, Any]
"""The arguments of `tournament.rule` that give it."""


def someone_is_there() -> bool:
    """CI often has a terminal with nobody at it, and a background job may not read its own."""
    if os.environ.get("CI") or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    with suppress(OSError, AttributeError):
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


def ask(difference: Difference) -> Answer | Literal["skip"] | None:
    """None for later."""
    console = Console(stderr=True, highlight=False)
    console.print()
    for part in in_full(difference):
        console.print(part)
    known = [name for group in difference.groups for name in group.candidates]
    choices = f"Type {', '.join(known)}, either, none or skip. Enter leaves it for later: "
    prompt = f"Who is right? {choices}"
    while True:
        try:
            word = console.input(Text(plain(prompt))).strip()
        except (EOFError, KeyboardInterrupt):
            console.print()
            return None
        if word in known:
            return {"right": word}
        if word in ("either", "none"):
            return {word: True}
        if word in ("", "later", "skip"):
            return "skip" if word == "skip" else None
        prompt = f"{word!r} is none of those. {choices}"

"""The user's own files, and what a model is shown of each. Records store these."""

from collections.abc import Iterator
from typing import Literal

from forge.definitions import shares
from forge.project import Project
from gate.frozen import Frozen
from sandbox.files import omitted
from sandbox.jobs import File

NO_ROOM = "left out: other files bear more on the question"
_MOST_LISTED = 20
# What the first release sent, in characters: in all, and of one file.
_ONCE_SHOWN, _ONCE_SHOWN_OF_ONE = 200_000, 50_000


class Excerpt(Frozen):
    kind: Literal["whole", "beginning", "parts", "outline"]
    text: str
    """For an outline, the names that the file defines, if there was room for them."""


class Context(Frozen):
    files: dict[str, File] = {}
    withheld: dict[str, str] = {}
    """What was left out, and why."""
    shown: dict[str, Excerpt] | None = omitted(None)
    """In the order of the prompt. None if all was sent whole, or in the first release's way."""
    project: Project | None = omitted(None)
    """The Python project around the files."""

    def excerpts(self) -> dict[str, Excerpt]:
        if self.shown is not None:
            return self.shown
        texts = {path: "" if b"\0" in file.data else file.text for path, file in self.files.items()}
        room = shares({p: len(text) for p, text in texts.items()}, _ONCE_SHOWN, _ONCE_SHOWN_OF_ONE)
        cut = {path: text[: room[path]] for path, text in texts.items()}
        return {
            path: Excerpt(kind="whole" if text == self.files[path].text else "beginning", text=text)
            for path, text in cut.items()
        }

    def inventory(self) -> dict[str, str]:
        """For each path, in words, what is done with it."""
        found = {
            path: f"sent {_in_words(one)} ({len(self.files[path].data):,} bytes)"
            for path, one in self.excerpts().items()
        }
        found |= {path: NO_ROOM for path in self.files if path not in found}
        return found | {path: f"left out: {why}" for path, why in self.withheld.items()}


def _in_words(excerpt: Excerpt) -> str:
    if not excerpt.text:
        return "by name only"
    return {
        "whole": "whole",
        "beginning": f"its first {len(excerpt.text):,} characters",
        "parts": f"in part, {len(excerpt.text):,} characters",
        "outline": "as an outline of what it defines",
    }[excerpt.kind]


def listed(inventory: dict[str, str], verb: str = "") -> Iterator[str]:
    """Lines for a terminal. Many files of which no text is sent are only counted."""
    groups: dict[str, list[str]] = {}
    for path, fate in inventory.items():
        slight = fate.startswith(("left out", "sent by name", "sent as an outline"))
        groups.setdefault(fate.split(" (")[0] if slight else path, []).append(path)
    for fate, paths in groups.items():
        if len(paths) > _MOST_LISTED:
            yield f"{len(paths):,} files: {verb}{fate}"
        else:
            yield from (f"{path}: {verb}{inventory[path]}" for path in paths)

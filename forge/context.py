"""The user's own files, and how much of each a model is shown."""

from gate.frozen import Frozen
from sandbox.jobs import File

MAX_SHOWN = 200_000
MAX_SHOWN_OF_ONE = 50_000
"""In characters. A longer file is shown by its beginning, and checks can still read all of it."""


class Context(Frozen):
    files: dict[str, File] = {}
    withheld: dict[str, str] = {}
    """What was left out, and why."""

    def excerpts(self) -> dict[str, str]:
        """Short files whole, and equal shares of what room is left for the long ones."""
        texts = {path: "" if b"\0" in file.data else file.text for path, file in self.files.items()}
        room = MAX_SHOWN
        for count, path in enumerate(sorted(texts, key=lambda path: (len(texts[path]), path))):
            texts[path] = texts[path][: min(MAX_SHOWN_OF_ONE, room // (len(texts) - count))]
            room -= len(texts[path])
        return texts

    def inventory(self) -> dict[str, str]:
        """For each path, in words, what is done with it."""
        found = {}
        for path, shown in self.excerpts().items():
            file = self.files[path]
            part = "whole" if shown == file.text else f"its first {len(shown):,} characters"
            found[path] = f"sent {part if shown else 'by name only'} ({len(file.data):,} bytes)"
        return found | {path: f"left out: {why}" for path, why in self.withheld.items()}

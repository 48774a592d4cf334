"""Replies kept on disk, one file a call, so that a run can also be taken up in the middle."""

import hashlib
import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from tournament.council.providers.roster import Roster
from tournament.domain.calls import Call, Reply


class ReplyCache:
    def __init__(self, folder: Path, roster: Roster) -> None:
        self.folder, self._roster = folder, roster

    def get(self, call: Call) -> Reply | None:
        """A damaged entry is a miss."""
        try:
            reply = Reply.model_validate_json(self._path(call).read_bytes())
        except (OSError, ValueError):
            return None
        return reply if reply.text is not None else None

    def put(self, call: Call, reply: Reply) -> None:
        """Raises `OSError`."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Private to the user, and whole or absent even if two runs write at once.
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".tmp", delete=False) as file:
            file.write(reply.model_dump_json().encode())
        os.replace(file.name, self._path(call))

    def forget(self, call: Call) -> None:
        with suppress(OSError):
            self._path(call).unlink()

    def _path(self, call: Call) -> Path:
        settings = self._roster.seats[call.member.id]
        endpoint = self._roster.endpoints[settings.provider]
        identity = [
            call.model_dump(include={"phase", "attempt", "prompt", "answer_schema"}),
            settings.model_dump(include={"provider", "model", "max_tokens", "structured", "extra"}),
            [endpoint.url, endpoint.wire],
        ]
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
        return self.folder / f"{digest}.json"

"""The seal on a paid run. A hash chain shows an accident; only a key shows a forgery."""

import hashlib
import hmac
import json
import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

from tournament.common.journal import NAME, write_whole
from tournament.errors import InputError, RecordError

CHECKPOINT = "checkpoint.json"
KEY_BYTES = 32


def seal_key(named: Path | None, run: Path) -> bytes:
    """The key in `named` or in the user's config folder, made there if there is none yet."""
    path = named or platformdirs.user_config_path("tournament") / "seal.key"
    if path.resolve().is_relative_to(run.resolve()):
        raise InputError(f"--seal-key: {path} lies in the run that it seals. Keep it elsewhere.")
    try:
        if not (run / CHECKPOINT).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                write_private(path, secrets.token_hex(KEY_BYTES).encode())
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"--seal-key: {path} is not a plain file. Name one.")
        if status.st_uid != os.getuid() or status.st_mode & 0o077:
            raise InputError(
                f"The seal key {path} must be yours alone. Own it, and run: chmod 600 {path}"
            )
        key = path.read_bytes().strip()
    except OSError as error:
        raise InputError(
            f"The seal key {path} cannot be used: {error.strerror}. Name the run's key, or a "
            "place for a new one, with --seal-key."
        ) from None
    if len(key) < KEY_BYTES:
        raise InputError(f"The seal key {path} is under {KEY_BYTES} bytes. Name a new file.")
    return key


def write_private(path: Path, data: bytes) -> None:
    """A new file that nobody else could ever read."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


class Checkpoint:
    """Signs the journal up to some length, and so for every price, reservation and reply."""

    def __init__(self, run: Path, key: bytes) -> None:
        self._path, self._journal, self._key = run / CHECKPOINT, run / NAME, key

    def seal(self) -> None:
        data = self._journal.read_bytes()
        body = {"journal_bytes": len(data), "hmac_sha256": self._mac(data)}
        write_whole(self._path, json.dumps(body).encode() + b"\n")
        for path in (self._path, self._path.parent):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def restore(self) -> None:
        """Cut the journal back to what was sealed, or raise `RecordError`.

        No call is made before its reservation is sealed, so what is cut hides no spending.
        """
        data = self._journal.read_bytes() if self._journal.exists() else b""
        if not self._path.exists() and data.count(b"\n") <= 1:
            return
        try:
            body = json.loads(self._path.read_bytes())
            size = body["journal_bytes"]
            sound = hmac.compare_digest(body["hmac_sha256"], self._mac(data[:size]))
        except (OSError, ValueError, KeyError, TypeError):
            sound = False
        if not sound:
            raise RecordError(
                f"{self._path} does not match the journal: one of them was changed or lost, or "
                "the key is another. Give the run's own --seal-key, or restore both from a copy."
            )
        os.truncate(self._journal, len(data[:size]))

    def _mac(self, data: bytes) -> str:
        return hmac.new(self._key, data, hashlib.sha256).hexdigest()

"""A record's folder: locking it, checking it, and committing stages to it."""

import errno
import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, get_args

from filelock import FileLock, Timeout

from gate.frozen import Frozen
from sandbox.jobs import File
from tournament.common.hashing import sha256
from tournament.common.host_paths import located
from tournament.common.journal import NAME, Entry, Journal, write_whole
from tournament.common.names import slug
from tournament.common.user_files import missing
from tournament.council.providers.roster import Roster
from tournament.council.receipts import manifest_of
from tournament.domain.manifest import Manifest, Receipt
from tournament.domain.options import Phase
from tournament.errors import InputError, RecordError, TournamentError, how_to_resume
from tournament.record import revision
from tournament.record.call_log import CallLog
from tournament.record.cell_log import CellLog
from tournament.record.serialisation import deserialise, serialise

S = TypeVar("S", bound=Frozen)

FORMAT = 2
VERDICT = "verdict.json"
_LOCK = ".lock"
_UNCHANGED = "The record is as it was, so the command can be run again."
_FULL = (errno.ENOSPC, errno.EDQUOT)


class Record:
    def __init__(self, folder: Path, pending: bool = False) -> None:
        """Reads what is there, checking every hash. With `pending`, also the pending revision."""
        self.folder, self.pending_folder = folder, folder / revision.PENDING
        self._target = self.pending_folder if pending else folder
        """Where files are written."""
        self.journal = Journal(self._target)
        self.calls, self.cells = CallLog(self.journal), CellLog(self.journal)
        self.host_paths: dict[str, str] = {}
        """By hash, where the base and the data are now. Stages are read with these filled in."""
        self._stages: dict[str, Entry] = {}
        self._hashes: dict[str, str] = {}
        if self.journal.path.exists():
            self._load()

    @classmethod
    def existing(cls, folder: Path) -> "Record":
        try:
            require_journal(folder)
            return cls(folder)
        except OSError as error:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None

    def has(self, stage: str) -> bool:
        return stage in self._stages

    @property
    def stages(self) -> list[str]:
        """Their names, in the order in which they were settled."""
        return list(self._stages)

    def stage(self, name: str, shape: type[S]) -> S:
        if name not in self._stages:
            end = "ends in a torn line" if self.journal.torn else "ends"
            raise RecordError(
                f"{self.journal.path} {end} before the {name} stage: the run is unfinished or the "
                f"journal was cut. {how_to_resume(self.folder)}"
            )
        needed = {key for key, field in shape.model_fields.items() if field.is_required()}
        if name == "start" and not needed <= self._stages[name]["body"].keys():
            raise InputError(
                f"{self.folder} is the record of another command: decide, vote or validate, and "
                "eval each keep their own. Name another folder."
            )
        try:
            body = deserialise(shape, self._stages[name]["body"], self.read)
            return located(shape.model_validate(body), self.host_paths)
        except (KeyError, TypeError, ValueError) as error:
            raise self._unreadable(error) from None

    @property
    def format(self) -> int:
        """That of its last stage: a run that was begun in format 1 is finished in the newest."""
        return max((entry["format"] for entry in self._stages.values()), default=FORMAT)

    @property
    def losses(self) -> list[str]:
        return [loss for entry in self._stages.values() for loss in entry["losses"]]

    def manifest(self, roster: Roster | None) -> Manifest:
        receipts = sorted(
            (Receipt.of(call, reply) for call, reply in self.calls.made),
            key=lambda one: (get_args(Phase).index(one.phase), one.place, one.attempt),
        )
        return manifest_of(receipts, roster)

    def commit(
        self, name: str, stage: Frozen, losses: Sequence[str] = (), files: Mapping[str, File] = {}
    ) -> None:
        """The files go first, so that the journal never names one that is not there."""
        body, own = serialise(stage)
        new = {path: file for path, file in {**own, **files}.items() if self._is_new(path, file)}
        hashes = {path: file.sha256 for path, file in new.items()}
        entry = {"kind": "stage", "stage": name, "format": FORMAT, "body": body}
        entry |= {"losses": sorted(losses), "files": hashes}
        try:
            for path, file in new.items():
                write_whole(self._target / path, file.data, file.executable)
            self.journal.append(entry)
        except OSError:
            # Files with no journal would make the folder look like someone else's.
            self._remove(new)
            raise
        self._stages[name] = entry
        self._hashes |= hashes

    def _is_new(self, path: str, file: File) -> bool:
        """Only a revision may replace a file."""
        revising = self._target != self.folder
        return path not in self._hashes or (revising and self._hashes[path] != file.sha256)

    @contextmanager
    def revising(self) -> Iterator[dict[str, bytes]]:
        """What is written inside joins the record all at once at the end, or else not at all.

        It yields a place for the files that are not sealed. After an error, open the record anew.
        """
        editable: dict[str, bytes] = {}
        try:
            self._target = revision.begin(self.folder)
            self.journal.path = self._target / NAME
            yield editable
            for path, data in editable.items():
                write_whole(self._target / path, data)
            revision.make(self.folder)
        except OSError as error:
            raise TournamentError(f"{self.folder}: {error.strerror}. {_UNCHANGED}") from None
        except BaseException as stop:
            stop.add_note(_UNCHANGED)
            raise
        finally:
            self._target, self.journal.path = self.folder, self.folder / NAME
            revision.tidy(self.folder)

    @contextmanager
    def adopting(self) -> Iterator[dict[str, bytes]]:
        """Ends a pending revision, which then becomes the record. It yields as `revising` does."""
        editable: dict[str, bytes] = {}
        yield editable
        for path, data in editable.items():
            write_whole(self._target / path, data)
        self._target.rename(self.folder / revision.WAITING)
        revision.make(self.folder)
        revision.tidy(self.folder)
        self._target, self.journal.path = self.folder, self.folder / NAME

    def read(self, path: str) -> bytes:
        file = revision.current(self.folder, path)
        if self._target == self.pending_folder and (self._target / path).is_file():
            file = self._target / path
        if not file.is_file():
            raise RecordError(f"{file} is missing. Restore the record from a copy.")
        data = file.read_bytes()
        if sha256(data) != self._hashes[path]:
            raise RecordError(
                f"{file} does not match its hash: it was changed. Restore the record from a copy."
            )
        return data

    def discard(self) -> None:
        """Remove all that the record wrote, and nothing else."""
        self._remove([NAME, *self._hashes])

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self._target / name).unlink(missing_ok=True)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self._target / parent).rmdir()

    def _load(self) -> None:
        try:
            for entry in self.journal.read():
                if entry["kind"] != "stage":
                    (self.cells if entry["kind"] == "job" else self.calls).absorb(entry)
                    continue
                if entry["format"] > FORMAT:
                    raise InputError(
                        f"{self.folder} has record format {entry['format']}, and this release "
                        f"reads up to {FORMAT}. Upgrade tournament."
                    )
                self._stages[entry["stage"]] = entry
                self._hashes |= entry["files"]
        except (KeyError, TypeError, ValueError) as error:
            raise self._unreadable(error) from None
        if "start" not in self._stages:
            raise RecordError(f"{self.journal.path} has no first entry. Restore it from a copy.")
        for path in self._hashes:
            self.read(path)

    def _unreadable(self, error: Exception) -> RecordError:
        return RecordError(
            f"{self.journal.path} holds an entry that this release cannot read. If a later "
            f"release wrote it, upgrade tournament. ({error})"
        )


def require_journal(folder: Path) -> None:
    if (folder / NAME).is_file():
        return
    if (folder / VERDICT).exists():
        raise RecordError(f"{folder / NAME} is missing. Restore the record from a copy.")
    if not folder.exists():
        raise InputError(missing(folder))
    raise InputError(f"{folder} is not a record: it has no {NAME}. Name one that decide wrote.")


def new_folder(question: str) -> Path:
    """In a folder that git ignores, since a record holds copies of the user's files."""
    with suppress(OSError):
        if not (ignore := Path(".tournament", ".gitignore")).exists():
            write_whole(ignore, b"*\n")
    words = slug(question, "run")[:24].strip("-")
    return Path(".tournament", f"{time.strftime('%Y%m%d-%H%M%S')}-{words}-{secrets.token_hex(2)}")


@contextmanager
def writing(folder: Path) -> Iterator[Record]:
    """The record in `folder`, new or old, for this process alone."""
    try:
        made = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        # A lock with no journal is left by a run that was killed before its first entry.
        present = {entry.name for entry in folder.iterdir()}
        if present and not present & {NAME, _LOCK}:
            raise InputError(f"{folder} holds other files. Give --out a new or empty folder.")
        lock = FileLock(folder / _LOCK, thread_local=False)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing {folder}. Wait for it to end.") from None
    except OSError as error:
        if error.errno in _FULL:
            raise _cannot_write(folder, error) from None
        raise InputError(f"{folder} cannot hold a record: {error.strerror}. Use --out.") from None
    try:
        revision.tidy(folder)
        yield Record(folder)
    except OSError as error:
        raise _cannot_write(folder, error) from None
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink()
        lock.release()
        if made:
            with suppress(OSError):
                folder.rmdir()


def _cannot_write(folder: Path, error: OSError) -> TournamentError:
    step = how_to_resume(folder) if (folder / NAME).exists() else "Then run the command again."
    if error.errno in _FULL:
        return TournamentError(f"The disk is full. Free some space. {step}")
    return TournamentError(
        f"{error.filename or folder}: {error.strerror or error}. Mend that. {step}"
    )

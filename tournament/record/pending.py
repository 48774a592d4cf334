"""A revision that takes several commands to make. Until it is whole, the record is as it was."""

import shutil

from tournament.common.journal import NAME
from tournament.record import revision
from tournament.record.folder import Record


def open_pending(record: Record) -> Record | None:
    """The record as its pending revision has it. None unless one builds on the record as it is."""
    journal = record.pending_folder / NAME
    if not (
        journal.is_file() and journal.read_bytes().startswith(record.journal.path.read_bytes())
    ):
        return None
    return _opened(record)


def begin_pending(record: Record) -> Record:
    drop_pending(record)
    revision.begin(record.folder, revision.PENDING)
    return _opened(record)


def drop_pending(record: Record) -> None:
    shutil.rmtree(record.pending_folder, ignore_errors=True)


def _opened(record: Record) -> Record:
    pending = Record(record.folder, pending=True)
    pending.host_paths = record.host_paths
    return pending

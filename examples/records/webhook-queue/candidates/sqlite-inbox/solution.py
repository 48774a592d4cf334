"""Webhook inbox: one SQLite table, no broker.

Deployment: one 4 vCPU / 8 GiB VM behind the existing HTTPS load balancer, with
a 500 GiB SSD volume replicated across two zones (such as a GCP regional
persistent disk) as data_dir. One process runs the endpoint and the consumer
threads. The endpoint gathers requests for 10 ms, calls ingest once and answers
200 or 503. systemd restarts the process; a stateful instance group of size one
replaces a dead VM. Alert on backlog age and disk use.

Settings: WAL with fsync before success; database capped at 400 GiB (about 20
hours of 1 KiB events at 5,000/s), then new events are refused. Failed
deliveries retry forever, backing off from 1 to 60 seconds. Delivery is at
least once, so consumers deduplicate by event id.

Limits: one writer, scaled by a larger VM. Requests fail during a restart or VM
replacement. A zone outage needs the volume attached in the other zone.

SQLite is real here and nothing is imitated; data_dir is the volume.
"""
import os
import sqlite3
import threading
from contextlib import closing

PAGE_BYTES = 16384
MAX_DB_BYTES = 400 << 30
MAX_BATCH_BYTES = 64 << 20


def _valid(event):
    return (
        isinstance(event, tuple) and len(event) == 2
        and isinstance(event[0], str) and 1 <= len(event[0]) <= 128
        and event[0].isascii()
        and isinstance(event[1], bytes) and len(event[1]) <= 65536
    )


class Service:
    def __init__(self, data_dir, clock):
        os.makedirs(data_dir, exist_ok=True)
        self._clock = clock
        self._lock = threading.Lock()
        self._busy = set()  # Rows now with a handler; a restart frees them.
        self._db = sqlite3.connect(
            os.path.join(data_dir, "inbox.db"), check_same_thread=False)
        self._db.executescript(f"""
            PRAGMA page_size = {PAGE_BYTES};
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA secure_delete = OFF;
            PRAGMA cache_size = -32768;
            PRAGMA journal_size_limit = {32 << 20};
            PRAGMA max_page_count = {MAX_DB_BYTES // PAGE_BYTES};
            CREATE TABLE IF NOT EXISTS inbox (
                seq INTEGER PRIMARY KEY, due REAL NOT NULL,
                delay INTEGER NOT NULL, id TEXT NOT NULL, payload BLOB NOT NULL);
            CREATE INDEX IF NOT EXISTS inbox_due ON inbox (due);
        """)

    def ingest(self, events):
        if not all(map(_valid, events)):
            raise ValueError("invalid event")
        if not events:
            return []
        now = self._clock()
        try:
            with self._lock, self._db:
                self._db.executemany(
                    "INSERT INTO inbox (due, delay, id, payload) VALUES (?, 1, ?, ?)",
                    ((now, event_id, payload) for event_id, payload in events))
        except sqlite3.OperationalError:  # Disk full or failing.
            return [False] * len(events)
        return [True] * len(events)

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("max_events is negative")
        if max_events == 0:
            return 0
        now = self._clock()
        seqs, batch = self._claim(now, max_events)
        if not seqs:
            return 0
        results = []
        try:
            results = [bool(ok) for ok in handler(batch)]
        except Exception:
            pass  # The whole batch is retried.
        finally:
            if len(results) != len(seqs):
                results = [False] * len(seqs)
            self._settle(now, seqs, results)
        return sum(results)

    def _claim(self, now, limit):
        seqs, batch, size = [], [], 0
        with self._lock, closing(self._db.execute(
            "SELECT seq, id, payload FROM inbox WHERE due <= ? ORDER BY due", (now,)
        )) as rows:
            for seq, event_id, payload in rows:
                if seq in self._busy:
                    continue
                seqs.append(seq)
                batch.append((event_id, payload))
                size += len(event_id) + len(payload)
                if len(seqs) >= limit or size >= MAX_BATCH_BYTES:
                    break
            self._busy.update(seqs)
        return seqs, batch

    def _settle(self, now, seqs, results):
        with self._lock:
            self._busy.difference_update(seqs)
            try:
                with self._db:
                    self._db.executemany(
                        "DELETE FROM inbox WHERE seq = ?",
                        ((seq,) for seq, ok in zip(seqs, results) if ok))
                with self._db:
                    self._db.executemany(
                        "UPDATE inbox SET due = ? + delay, delay = min(delay * 2, 60)"
                        " WHERE seq = ?",
                        ((now, seq) for seq, ok in zip(seqs, results) if not ok))
            except sqlite3.OperationalError:
                pass  # The rows remain and are delivered again.

    def close(self):
        self._db.close()

"""Redis Streams with one consumer group, on a managed, durable server.

Production deployment
  One Amazon MemoryDB cluster (Valkey engine, Redis Streams commands): one
  shard, a db.r7g.large primary (13 GiB) and a replica in another zone.
  maxmemory-policy is noeviction; about 10 GiB is budgeted for the stream.
  Writes reach the Multi-AZ transaction log before they are acknowledged.
  AWS runs failover and patching. Billing is for two nodes plus data written.

  The stateless endpoint pipelines XADD, without MAXLEN, and answers 200 only
  after the reply. On OOM, or if its queued writes would miss a 10 s request
  deadline, it answers 503. Workers use XREADGROUP, then XACK and XDEL in one
  MULTI on success. They XAUTOCLAIM entries pending for 30 s, with no attempt
  limit. Delivery is at least once, so consumers must be idempotent.

  The backlog must fit in RAM: about 8 million 1 KiB events, or 28 minutes at
  5,000/s with consumers stopped. The team sets alarms on memory and oldest
  entry age, resizes the nodes when needed and removes poison events by hand.

Imitation
  A SQLite file stands for the cluster's stream and pending entries list,
  which outlive the ingesting process. It is not deployed. The memory limit
  is enforced by accounting. Entry overhead and the write rate for XADD
  (50,000/s, 50 MB/s) are sizing assumptions. Network latency and failover
  pauses, during which requests would get 503, are not imitated.
"""

import os
import sqlite3
import threading

MAXMEMORY = 10 * 1024**3
ENTRY_OVERHEAD = 200
WRITES_PER_SECOND = 50_000
BYTES_PER_SECOND = 50_000_000
REQUEST_DEADLINE = 10.0
MIN_IDLE = 30.0


def _valid(event):
    return (
        isinstance(event, tuple)
        and len(event) == 2
        and isinstance(event[0], str)
        and 1 <= len(event[0]) <= 128
        and event[0].isascii()
        and isinstance(event[1], bytes)
        and len(event[1]) <= 65_536
    )


def _size(event_id, payload):
    return len(event_id) + len(payload) + ENTRY_OVERHEAD


class Service:
    def __init__(self, data_dir, clock):
        os.makedirs(data_dir, exist_ok=True)
        self._clock = clock
        self._lock = threading.Lock()  # Redis runs commands one at a time.
        self._busy_until = float("-inf")
        self._db = sqlite3.connect(
            os.path.join(data_dir, "stream.db"), check_same_thread=False
        )
        self._db.executescript("""
            PRAGMA page_size = 16384;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA secure_delete = OFF;
            PRAGMA cache_size = -32768;
            CREATE TABLE IF NOT EXISTS stream (
                seq INTEGER PRIMARY KEY AUTOINCREMENT, id BLOB, payload BLOB);
            CREATE TABLE IF NOT EXISTS pending (
                seq INTEGER PRIMARY KEY, delivered REAL);
            CREATE INDEX IF NOT EXISTS by_age ON pending (delivered);
        """)
        self._used = self._db.execute(
            "SELECT coalesce(sum(length(id) + length(payload) + ?), 0) FROM stream",
            (ENTRY_OVERHEAD,),
        ).fetchone()[0]

    def ingest(self, events):
        if not all(map(_valid, events)):
            raise ValueError("invalid event")
        if not events:
            return []
        now = self._clock()
        with self._lock:
            used, busy = self._used, max(now, self._busy_until)
            results, rows = [], []
            for event_id, payload in events:
                size = _size(event_id, payload)
                done = busy + max(1 / WRITES_PER_SECOND, size / BYTES_PER_SECOND)
                ok = used + size <= MAXMEMORY and done - now <= REQUEST_DEADLINE
                results.append(ok)
                if ok:
                    used, busy = used + size, done
                    rows.append((event_id.encode(), payload))
            try:
                with self._db:  # Pipelined XADD.
                    self._db.executemany(
                        "INSERT INTO stream (id, payload) VALUES (?, ?)", rows
                    )
            except sqlite3.OperationalError:
                return [False] * len(events)
            self._used, self._busy_until = used, busy
            return results

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("max_events must not be negative")
        if max_events == 0:
            return 0
        count = min(max_events, 2**31)
        now = self._clock()
        with self._lock, self._db:
            # Retries get half of the turn, plus whatever new entries leave.
            rows = self._xautoclaim(now, count // 2)
            rows += self._xreadgroup(now, count - len(rows))
            rows += self._xautoclaim(now, count - len(rows))
        if not rows:
            return 0
        try:
            results = list(handler([(i.decode(), p) for _, i, p in rows]))
        except Exception:
            return 0
        if len(results) != len(rows):
            return 0
        completed = [row for row, ok in zip(rows, results) if ok]
        self._xack_xdel(completed)
        return len(completed)

    def close(self):
        with self._lock:
            self._db.close()

    def _xreadgroup(self, now, count):
        # Acknowledged entries are deleted, so all after the last pending are new.
        rows = self._db.execute(
            "SELECT seq, id, payload FROM stream"
            " WHERE seq > (SELECT coalesce(max(seq), 0) FROM pending)"
            " ORDER BY seq LIMIT ?",
            (count,),
        ).fetchall()
        if rows:
            self._db.execute(
                "INSERT INTO pending SELECT seq, ? FROM stream"
                " WHERE seq BETWEEN ? AND ?",
                (now, rows[0][0], rows[-1][0]),
            )
        return rows

    def _xautoclaim(self, now, count):
        rows = self._db.execute(
            "SELECT seq, id, payload FROM pending CROSS JOIN stream USING (seq)"
            " WHERE delivered <= ? ORDER BY delivered LIMIT ?",
            (now - MIN_IDLE, count),
        ).fetchall()
        self._db.executemany(
            "UPDATE pending SET delivered = ? WHERE seq = ?",
            [(now, row[0]) for row in rows],
        )
        return rows

    def _xack_xdel(self, rows):
        with self._lock:
            freed = 0
            with self._db:
                cursor = self._db.cursor()
                cursor.executemany(
                    "DELETE FROM pending WHERE seq = ?", [row[:1] for row in rows]
                )
                for seq, event_id, payload in rows:
                    cursor.execute("DELETE FROM stream WHERE seq = ?", (seq,))
                    freed += cursor.rowcount * _size(event_id, payload)
            self._used -= freed

"""Webhook buffering on one Amazon SQS Standard queue, with packed messages.

Deployment
  Queue: 14-day retention, 30 s visibility timeout, 20 s long polling, SSE-SQS.
    No redrive policy, so a consumer outage needs no manual replay.
  Endpoint: three stateless tasks (1 vCPU, 2 GiB), one per zone, behind the
    load balancer, autoscaled on CPU. Each gathers requests for up to 50 ms
    (one ingest call), packs them into messages of about 64 KB, the SQS billing
    unit, and answers 2xx only after SQS confirms the send, otherwise 503.
  Consumers: stateless and idempotent on event_id. A failed event is sent again
    as its own message, then retried every 30 s until it succeeds or expires.
    A message is deleted only after its unfinished events have been sent again.
  Alarms: oldest message age, queue depth, endpoint 5xx rate.
  Estimate at 5,000 1-KiB events/s: 120 messages/s, three billed requests each,
    at $0.40 per million, or $380/month. Tasks add about $110/month. The load
    balancer and consumers are extra. Retried events are billed unpacked.

Imitation
  _Queue stands for SQS; its SQLite file is the only state that survives a
  restart and is not deployed. It imitates durable sends, text bodies, delays,
  visibility timeouts, retention, the 120,000 in-flight limit, an unlimited
  backlog and occasional duplicates. Bodies stay below the SQS size limit. Each
  method stands for a run of API calls of up to ten messages. Network latency,
  outages, replication, random reordering and autoscaling are not imitated.
"""

import base64
import os
import random
import sqlite3
import struct
import threading

RETENTION = 14 * 24 * 3600
VISIBILITY = 30
MAX_IN_FLIGHT = 120_000
DUPLICATE_RATE = 0.001
PACK_BYTES = 48_000  # 64,000 after base64; a larger event travels alone.
PACK_EVENTS = 100
_HEADER = struct.Struct(">BI")


class _Queue:
    """Local stand-in for SQS. `events` is a message attribute."""

    def __init__(self, path):
        self._lock = threading.Lock()
        self._random = random.Random(0)
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript("""
            PRAGMA page_size = 16384;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA secure_delete = OFF;
            PRAGMA foreign_keys = ON;
            CREATE TABLE IF NOT EXISTS message (
                id INTEGER PRIMARY KEY AUTOINCREMENT,
                events INTEGER, expires REAL, visible REAL,
                received INTEGER DEFAULT 0);
            CREATE TABLE IF NOT EXISTS body (
                id INTEGER PRIMARY KEY REFERENCES message ON DELETE CASCADE,
                data BLOB);
            CREATE INDEX IF NOT EXISTS by_expiry ON message (expires);
            CREATE INDEX IF NOT EXISTS by_visible ON message (visible);
            CREATE INDEX IF NOT EXISTS in_flight ON message (received, visible);
        """)

    def send(self, messages, now, delay=0):
        with self._lock, self._db as db:
            for count, body in messages:
                copies = 2 if self._random.random() < DUPLICATE_RATE else 1
                for _ in range(copies):
                    key = db.execute(
                        "INSERT INTO message (events, expires, visible)"
                        " VALUES (?, ?, ?)",
                        (count, now + RETENTION, now + delay)).lastrowid
                    db.execute("INSERT INTO body VALUES (?, ?)", (key, body))

    def receive(self, wanted, now):
        """Hide and return messages until they hold `wanted` events."""
        with self._lock, self._db as db:
            db.execute("DELETE FROM message WHERE expires <= ?", (now,))
            in_flight, = db.execute(
                "SELECT count(*) FROM message WHERE received = 1 AND visible > ?",
                (now,)).fetchone()
            rows = db.execute(
                "SELECT id, events, data FROM message JOIN body USING (id)"
                " WHERE visible <= ? ORDER BY visible LIMIT ?",
                (now, max(0, MAX_IN_FLIGHT - in_flight)))
            messages = []
            for key, count, body in rows:
                messages.append((key, body))
                wanted -= count
                if wanted <= 0:
                    break
            rows.close()
            db.executemany(
                "UPDATE message SET received = 1, visible = ? WHERE id = ?",
                ((now + VISIBILITY, key) for key, _ in messages))
            return messages

    def delete(self, keys):
        with self._lock, self._db as db:
            db.executemany(
                "DELETE FROM message WHERE id = ?", ((key,) for key in keys))

    def close(self):
        self._db.close()


def _valid(event):
    return (isinstance(event, tuple) and len(event) == 2
            and isinstance(event[0], str) and 1 <= len(event[0]) <= 128
            and event[0].isascii()
            and isinstance(event[1], bytes) and len(event[1]) <= 65_536)


def _pack(events, limit=PACK_EVENTS):
    """Yield (event count, base64 body) messages."""
    records, size = [], 0
    for event_id, payload in events:
        record = (_HEADER.pack(len(event_id), len(payload))
                  + event_id.encode("ascii") + payload)
        if records and (size + len(record) > PACK_BYTES or len(records) == limit):
            yield len(records), base64.b64encode(b"".join(records))
            records, size = [], 0
        records.append(record)
        size += len(record)
    if records:
        yield len(records), base64.b64encode(b"".join(records))


def _unpack(body):
    data, events, end = base64.b64decode(body), [], 0
    while end < len(data):
        id_size, payload_size = _HEADER.unpack_from(data, end)
        start = end + _HEADER.size
        middle = start + id_size
        end = middle + payload_size
        events.append((data[start:middle].decode("ascii"), data[middle:end]))
    return events


def _attempt(handler, batch):
    """An exception or a malformed reply fails the whole batch."""
    try:
        results = [result is True for result in handler(list(batch))]
    except Exception:
        results = []
    return results if len(results) == len(batch) else [False] * len(batch)


class Service:
    def __init__(self, data_dir, clock):
        os.makedirs(data_dir, exist_ok=True)
        self._clock = clock
        self._queue = _Queue(os.path.join(data_dir, "sqs.db"))

    def ingest(self, events):
        if not all(map(_valid, events)):
            raise ValueError("an event is (1-128 ASCII characters, 0-65536 bytes)")
        if not events:
            return []
        try:
            self._queue.send(_pack(events), self._clock())
        except sqlite3.OperationalError:
            return [False] * len(events)
        return [True] * len(events)

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("max_events must not be negative")
        if max_events == 0:
            return 0
        now = self._clock()
        messages = self._queue.receive(max_events, now)
        if not messages:
            return 0
        for index, (key, body) in enumerate(messages):
            messages[index] = key, _unpack(body)
        received = [event for _, events in messages for event in events]
        results = _attempt(handler, received[:max_events])

        failed, settled, offset = [], [], 0
        for key, events in messages:
            outcomes = results[offset:offset + len(events)]
            offset += len(events)
            if len(events) == 1 and not outcomes[0]:
                continue  # Already alone: the visibility timeout retries it.
            failed.extend(event for event, ok in zip(events, outcomes) if not ok)
            settled.append(key)

        # Send before deleting: a crash in between can only cause duplicates.
        try:
            self._queue.send(_pack(failed, limit=1), now, delay=VISIBILITY)
            self._queue.send(_pack(received[max_events:]), now)
            self._queue.delete(settled)
        except sqlite3.OperationalError:
            pass  # The originals reappear after the visibility timeout.
        return sum(results)

    def close(self):
        self._queue.close()

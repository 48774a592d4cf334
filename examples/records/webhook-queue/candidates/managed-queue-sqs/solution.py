"""Managed queue: Amazon SQS Standard, with several events packed per message.

Production deployment (one region):
  * One SQS Standard queue: 14-day retention, 60 s visibility timeout, 20 s
    long polling, SSE-SQS, and an IAM role for each of senders and consumers.
  * Three stateless webhook receivers (1 vCPU, 2 GiB) across zones behind the
    endpoint's load balancer, autoscaled on CPU. Each gathers requests for up
    to 25 ms into a base64 message of about 63 KiB at most (a larger event goes
    alone). It answers 2xx after SendMessage succeeds, and 503 otherwise.
  * Consumers, idempotent on event_id, autoscaled on queue depth. They re-send
    a message's failed events (DelaySeconds backoff, 2 to 120 s) and unattempted
    events, then delete the original. There is no dead-letter queue: failures
    retry until fixed, and each re-send starts a new retention period.
  * CloudWatch alarms on oldest-message age and on handler failures.
  SQS bills per request and per 64 KiB. At 5,000 events/s of 1 KiB and about 40
  events per message, that is about 1 billion requests a month: roughly $400 at
  $0.40 per million, plus about $110 for receivers. Load balancer, networking,
  retries and consumer compute are extra.

Imitated: _SQS stands for the queue, and its SQLite file for AWS's replicated
storage, which outlives the process. It models unlimited backlog, retention,
delays, visibility timeout, the 1 MiB message and 120,000 in-flight limits, and
occasional duplicates. Network latency, AWS outages and autoscaling are not
modelled. One ingest call stands for one gathering window, and one queue method
call for a set of parallel API requests. Service keeps no events between calls.
"""

import base64
import os
import random
import sqlite3
import struct
import threading

RETENTION = 14 * 86400
VISIBILITY = 60
MAX_MESSAGE = 1024 * 1024
MAX_IN_FLIGHT = 120_000
DUPLICATE_RATE = 0.001
PACK_BYTES = 63 * 1024 * 3 // 4  # before base64
MESSAGES_PER_TURN = 1000  # bounds a consumer's memory
HEADER = struct.Struct(">BI")


class _SQS:
    def __init__(self, path):
        self._lock = threading.Lock()
        self._random = random.Random(0)
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript("""
            PRAGMA page_size=16384;
            PRAGMA journal_mode=WAL;
            PRAGMA synchronous=FULL;
            CREATE TABLE IF NOT EXISTS messages (
                id INTEGER PRIMARY KEY AUTOINCREMENT, sent REAL, visible REAL,
                received INTEGER, attempts INTEGER, body BLOB);
            CREATE INDEX IF NOT EXISTS by_sent ON messages (sent);
            CREATE INDEX IF NOT EXISTS by_visible ON messages (visible, received);
        """)

    def send(self, now, messages):
        """Stores (body, attempts attribute, DelaySeconds) messages."""
        with self._lock, self._db:
            for body, attempts, delay in messages:
                if len(body) > MAX_MESSAGE:
                    raise ValueError("message too long")
                copies = 2 if self._random.random() < DUPLICATE_RATE else 1
                for _ in range(copies):
                    self._db.execute(
                        "INSERT INTO messages VALUES (NULL, ?, ?, 0, ?, ?)",
                        (now, now + delay, attempts, body))

    def receive(self, now, on_message):
        """Receives one message at a time while on_message returns True."""
        with self._lock, self._db:
            run = self._db.execute
            run("DELETE FROM messages WHERE sent <= ?", (now - RETENTION,))
            in_flight, = run(
                "SELECT COUNT(*) FROM messages WHERE visible > ? AND received",
                (now,)).fetchone()
            for _ in range(MAX_IN_FLIGHT - in_flight):
                row = run(
                    "SELECT id, attempts, body FROM messages WHERE visible <= ?"
                    " ORDER BY visible LIMIT 1", (now,)).fetchone()
                if row is None:
                    break
                run("UPDATE messages SET visible = ?, received = 1 WHERE id = ?",
                    (now + VISIBILITY, row[0]))
                if not on_message(*row):
                    break

    def delete(self, receipts):
        with self._lock, self._db:
            self._db.executemany(
                "DELETE FROM messages WHERE id = ?", ((r,) for r in receipts))

    def close(self):
        with self._lock:
            self._db.close()


def _pack(events, attempts=0, delay=0):
    raw = bytearray()
    for event_id, payload in events:
        record = HEADER.pack(len(event_id), len(payload)) + event_id.encode() + payload
        if raw and len(raw) + len(record) > PACK_BYTES:
            yield base64.b64encode(raw), attempts, delay
            raw.clear()
        raw += record
    if raw:
        yield base64.b64encode(raw), attempts, delay


def _unpack(body):
    raw, at = base64.b64decode(body), 0
    while at < len(raw):
        id_size, payload_size = HEADER.unpack_from(raw, at)
        start = at + HEADER.size
        middle = start + id_size
        at = middle + payload_size
        yield raw[start:middle].decode(), raw[middle:at]


def _valid(event):
    return (isinstance(event, tuple) and len(event) == 2
            and isinstance(event[0], str) and event[0].isascii()
            and 1 <= len(event[0]) <= 128
            and isinstance(event[1], bytes) and len(event[1]) <= 65536)


class Service:
    def __init__(self, data_dir, clock):
        os.makedirs(data_dir, exist_ok=True)
        self._clock = clock
        self._queue = _SQS(os.path.join(data_dir, "sqs.db"))

    def ingest(self, events):
        if not all(map(_valid, events)):
            raise ValueError("invalid event")
        if not events:
            return []
        try:
            self._queue.send(self._clock(), _pack(events))
        except sqlite3.OperationalError:
            return [False] * len(events)
        return [True] * len(events)

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("max_events must not be negative")
        if max_events == 0:
            return 0
        now = self._clock()
        events, messages = [], []

        def collect(receipt, attempts, body):
            start = len(events)
            events.extend(_unpack(body))
            messages.append((receipt, attempts, start, len(events)))
            return len(events) < max_events and len(messages) < MESSAGES_PER_TURN

        self._queue.receive(now, collect)
        if not events:
            return 0
        count = min(len(events), max_events)
        try:
            results = [bool(ok) for ok in handler(events[:count])]
        except Exception:
            results = []
        if len(results) != count:
            results = [False] * count

        def unfinished():
            for _, attempts, start, end in messages:
                failed = [events[i] for i in range(start, min(end, count))
                          if not results[i]]
                yield from _pack(failed, attempts + 1, min(2 << min(attempts, 6), 120))
                yield from _pack(events[count:end], attempts)

        try:
            self._queue.send(now, unfinished())
            self._queue.delete(message[0] for message in messages)
        except sqlite3.OperationalError:
            pass  # The originals reappear after the visibility timeout.
        return sum(results)

    def close(self):
        self._queue.close()

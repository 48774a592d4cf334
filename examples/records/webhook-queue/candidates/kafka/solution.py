"""Kafka, imitated locally.

Production deployment
  Amazon MSK: 3 kafka.m7g.large brokers in 3 zones, 500 GB each, with tiered
  storage (6 hours local, 7 days total). Replication factor 3,
  min.insync.replicas=2, unclean leader election off.
  Topics: webhooks (12 partitions), retry-1s and retry-30s (1 partition each).
  Producers: the 3 stateless webhook endpoints, with acks=all, idempotence,
  sticky partitioning, buffer.memory=128 MiB, max.block.ms=0 and
  delivery.timeout.ms=15000. Success is sent only after the broker's ack;
  a full buffer or a failed write gives a 503.
  Consumers: one group, fetching from their own zone, with manual commits and
  auto.offset.reset=earliest. Failures are produced to the next retry topic
  before committing; retry-30s feeds itself. Handlers deduplicate by event id.
  The team watches lag, disk and retry depth, schedules upgrades, and adds
  brokers and reassigns partitions to scale.

Imitated
  Partition logs and committed offsets are files, which outlive this process
  as brokers would. As in Kafka, writes are not individually fsynced. A
  partition has one consumer at a time, a fetch is at most 50 MiB, and records
  expire after 7 days, consumed or not. The cluster is assumed to take 40 MiB/s
  of new events; excess waits in the producer buffers, and overflow is refused.
  That wait (up to about 10 seconds) is folded into the ingest call.

Not imitated
  Replication, broker failure, network latency, rebalance pauses and replay
  (consumed segments are removed locally, as nothing here can reread them).
"""

import os
import struct
import threading

MIB = 1 << 20
PARTITIONS = 12
RETRY_DELAYS = (1.0, 30.0)
RETENTION = 7 * 86400
WRITE_RATE = 40 * MIB
PRODUCER_BUFFERS = 3 * 128 * MIB
BATCH_BYTES = 256 * 1024
FETCH_BYTES = 50 * MIB
SEGMENT_BYTES = 16 * MIB
HEADER = struct.Struct("<dBI")  # timestamp, id length, payload length


def _valid(event):
    return (isinstance(event, tuple) and len(event) == 2
            and isinstance(event[0], str) and 1 <= len(event[0]) <= 128
            and event[0].isascii()
            and isinstance(event[1], bytes) and len(event[1]) <= 65536)


def _size(event):
    return HEADER.size + len(event[0]) + len(event[1])


def _batches(events):
    batch, size = [], 0
    for event in events:
        batch.append(event)
        size += _size(event)
        if size >= BATCH_BYTES:
            yield batch, size
            batch, size = [], 0
    if batch:
        yield batch, size


def _write_at(path, position, data):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if os.pwrite(fd, data, position) != len(data):
            os.ftruncate(fd, position)
            raise OSError("short write")
    finally:
        os.close(fd)


class _Partition:
    """A segmented log and the group's offset in it. Offsets count bytes."""

    def __init__(self, folder, delay, retry_tier):
        os.makedirs(folder, exist_ok=True)
        self.folder, self.delay, self.retry_tier = folder, delay, retry_tier
        self.busy = False
        self.offset_path = os.path.join(folder, "offset")
        with open(self.offset_path, "a+b") as f:
            f.seek(0)
            self.offset = int.from_bytes(f.read(8), "little")
        self.bases = sorted(int(name[:-4]) for name in os.listdir(folder)
                            if name.endswith(".log")) or [0]
        # Log recovery: drop a partly written last record.
        with open(self._path(self.bases[-1]), "a+b") as f:
            f.seek(0)
            data, good = f.read(), 0
            while good + HEADER.size <= len(data):
                _, id_len, body_len = HEADER.unpack_from(data, good)
                following = good + HEADER.size + id_len + body_len
                if following > len(data):
                    break
                good = following
            f.truncate(good)
        self.end = self.bases[-1] + good

    def _path(self, base):
        return os.path.join(self.folder, f"{base:020d}.log")

    def append(self, events, now):
        parts = []
        for key, body in events:
            parts += (HEADER.pack(now, len(key), len(body)), key.encode(), body)
        data = b"".join(parts)
        base = self.bases[-1]
        if self.end - base >= SEGMENT_BYTES:
            base = self.end
        _write_at(self._path(base), self.end - base, data)
        if base != self.bases[-1]:
            self.bases.append(base)
        self.end += len(data)

    def fetch(self, now, count, room):
        """Return due events, the offset after them, and the room left."""
        events, position = [], self.offset
        for base, end in zip(self.bases, self.bases[1:] + [self.end]):
            if position >= end:
                continue
            with open(self._path(base), "rb") as f:
                f.seek(position - base)
                while position < end:
                    stamp, id_len, body_len = HEADER.unpack(f.read(HEADER.size))
                    if len(events) >= count or room <= 0 or stamp + self.delay > now:
                        return events, position, room
                    event = (f.read(id_len).decode(), f.read(body_len))
                    size = HEADER.size + id_len + body_len
                    position += size
                    if now - stamp <= RETENTION:
                        events.append(event)
                        room -= size
        return events, position, room

    def commit(self, offset):
        _write_at(self.offset_path, 0, offset.to_bytes(8, "little"))
        self.offset = offset
        while len(self.bases) > 1 and self.bases[1] <= offset:
            os.remove(self._path(self.bases.pop(0)))


class Service:
    def __init__(self, data_dir, clock):
        root = os.path.abspath(data_dir)
        self._clock = clock
        self._lock = threading.Lock()
        self._main = [_Partition(os.path.join(root, f"webhooks-{i}"), 0, 0)
                      for i in range(PARTITIONS)]
        self._retry = [_Partition(os.path.join(root, f"retry-{delay:g}s"), delay, -1)
                       for delay in RETRY_DELAYS]
        self._all = self._main + self._retry
        self._next_write = self._next_read = 0
        self._buffered, self._drained_at = 0.0, clock()

    def ingest(self, events):
        events = list(events)
        if not all(map(_valid, events)):
            raise ValueError("invalid event")
        if not events:
            return []
        now, acks = self._clock(), []
        with self._lock:
            if now > self._drained_at:
                sent = (now - self._drained_at) * WRITE_RATE
                self._buffered = max(0.0, self._buffered - sent)
                self._drained_at = now
            for batch, size in _batches(events):
                ok = self._buffered + size <= PRODUCER_BUFFERS
                if ok:
                    self._next_write = (self._next_write + 1) % PARTITIONS
                    try:
                        self._main[self._next_write].append(batch, now)
                        self._buffered += size
                    except OSError:
                        ok = False
                acks += [ok] * len(batch)
        return acks

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("max_events must not be negative")
        if max_events == 0:
            return 0
        now = self._clock()
        events, claims, room = [], [], FETCH_BYTES
        try:
            with self._lock:
                first = self._next_read
                self._next_read = (first + 1) % len(self._all)
                for part in self._all[first:] + self._all[:first]:
                    if len(events) >= max_events or room <= 0:
                        break
                    if part.busy or part.offset == part.end:
                        continue
                    got, offset, room = part.fetch(now, max_events - len(events), room)
                    if offset != part.offset:
                        part.busy = True
                        claims.append((part, offset, len(events), len(events) + len(got)))
                        events += got
            try:
                results = [bool(r) for r in handler(list(events))] if events else []
            except Exception:
                results = []
            if len(results) != len(events):
                results = [False] * len(events)
            with self._lock:
                for part, offset, start, stop in claims:
                    failed = [events[i] for i in range(start, stop) if not results[i]]
                    try:
                        for batch, _ in _batches(failed):
                            self._retry[part.retry_tier].append(batch, now)
                        part.commit(offset)
                    except OSError:
                        pass  # Uncommitted records are fetched again.
            return sum(results)
        finally:
            with self._lock:
                for part, *_ in claims:
                    part.busy = False

    def close(self):
        """No files or threads are held between calls."""

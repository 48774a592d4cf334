"""Bounded in-memory producer-consumer queue.

Deployment: one webhook server process on one VM (2 vCPU, 1 GiB), with consumer
threads in the same process. They share a queue.Queue of 100,000 events: 20
seconds of traffic at 5,000 events/second, or about 120 MiB at 1 KiB each.
The endpoint answers 200 once an event is queued and 503 when the queue is full.
Failed events go to the back of the queue, or are dropped if it is full.
The queue's contents end with the process. No outside system is imitated.
"""

import queue

MAX_QUEUE_SIZE = 100_000


def _valid(event):
    if not isinstance(event, tuple) or len(event) != 2:
        return False
    event_id, payload = event
    return (
        isinstance(event_id, str)
        and 1 <= len(event_id) <= 128
        and event_id.isascii()
        and isinstance(payload, bytes)
        and len(payload) <= 65_536
    )


class Service:
    def __init__(self, data_dir, clock):
        import os

        os.makedirs(data_dir, exist_ok=True)
        self._queue = queue.Queue(maxsize=MAX_QUEUE_SIZE)

    def _offer(self, event):
        try:
            self._queue.put_nowait(event)
        except queue.Full:
            return False
        return True

    def ingest(self, events):
        if not all(_valid(event) for event in events):
            raise ValueError("invalid event")
        return [self._offer(event) for event in events]

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("max_events must not be negative")
        batch = []
        while len(batch) < max_events:
            try:
                batch.append(self._queue.get_nowait())
            except queue.Empty:
                break
        if not batch:
            return 0
        try:
            results = handler(list(batch))
        except Exception:
            results = [False] * len(batch)
        done = 0
        for event, ok in zip(batch, results):
            if ok:
                done += 1
            else:
                self._offer(event)
        return done

    def close(self):
        pass

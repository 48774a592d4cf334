"""In-process queue used as a throughput control; nothing is imitated."""
import threading
from collections import deque


class Service:
    def __init__(self, data_dir, clock):
        self.clock = clock
        self.queue = deque()
        self.lock = threading.Lock()

    def ingest(self, events):
        for e in events:
            if not (isinstance(e, tuple) and len(e) == 2 and isinstance(e[0], str)
                    and e[0].isascii() and 1 <= len(e[0]) <= 128
                    and isinstance(e[1], bytes) and len(e[1]) <= 65536):
                raise ValueError("invalid event")
        with self.lock:
            n = len(events)
            self.queue.extend(events[:n])
        return [True] * n + [False] * (len(events) - n)

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("negative capacity")
        with self.lock:
            n = min(max_events, len(self.queue))
            batch = [self.queue.popleft() for _ in range(n)]
        if not batch:
            return 0
        try:
            results = handler(list(batch))
        except Exception:
            results = [False] * len(batch)
        with self.lock:
            self.queue.extend(e for e, ok in zip(batch, results) if not ok)
        return sum(results)

    def close(self):
        pass

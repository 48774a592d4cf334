"""One ingest host with a SQLite queue on a persistent disk; nothing is imitated."""
import os, sqlite3, threading

class Service:
    def __init__(self, data_dir, clock):
        os.makedirs(data_dir, exist_ok=True)
        self.lock = threading.Lock()
        self.db = sqlite3.connect(os.path.join(data_dir, "q.db"), check_same_thread=False)
        self.db.execute("CREATE TABLE IF NOT EXISTS q (n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT, body BLOB)")

    def ingest(self, events):
        for e in events:
            if not (isinstance(e, tuple) and len(e) == 2 and isinstance(e[0], str)
                    and e[0].isascii() and 1 <= len(e[0]) <= 128
                    and isinstance(e[1], bytes) and len(e[1]) <= 65536):
                raise ValueError("invalid event")
        with self.lock, self.db:
            self.db.executemany("INSERT INTO q (id, body) VALUES (?, ?)", events)
        return [True] * len(events)

    def process(self, handler, max_events):
        if max_events < 0:
            raise ValueError("negative max_events")
        with self.lock:
            rows = self.db.execute("SELECT n, id, body FROM q ORDER BY n LIMIT ?", (max_events,)).fetchall()
        if not rows:
            return 0
        try:
            results = handler([(r[1], r[2]) for r in rows])
        except Exception:
            return 0
        done = [(r[0],) for r, ok in zip(rows, results) if ok]
        with self.lock, self.db:
            self.db.executemany("DELETE FROM q WHERE n = ?", done)
        return len(done)

    def close(self):
        self.db.close()

"""The journal as an outbox: a thread follows it and publishes, so voting never waits for Kafka.

The cursor moves only past what the brokers acknowledged. An event may so be sent twice, under the
same id, and is never skipped.
"""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from pybreaker import CircuitBreaker, CircuitBreakerError

from tournament.common.journal import NAME, write_whole
from tournament.errors import TournamentError
from tournament.votes.audit.events import Event, events_of

Send = Callable[[Sequence[tuple[str, Event]]], None]

CURSOR = "outbox.json"
FAILURES, REST_SECONDS = 5, 60.0
_PAUSE_SECONDS = 0.2
_BATCH = 2000


class Outbox:
    def __init__(
        self, folder: Path, session: str, target: str, send: Send, rest: float = REST_SECONDS
    ) -> None:
        """`target` names where `send` delivers. A new one is sent the whole journal."""
        self._folder, self._session, self._target, self._send = folder, session, target, send
        self.breaker = CircuitBreaker(fail_max=FAILURES, reset_timeout=rest)
        self.error: str | None = None
        self._offset = self._cursor()
        self._stopping = threading.Event()
        self._flush = True
        self._thread = threading.Thread(target=self._follow, name="outbox", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, flush: bool = True) -> None:
        """With `flush`, what is left gets one more try, even through an open breaker."""
        self._flush = flush
        self._stopping.set()
        if flush:
            self._thread.join()

    def unsent(self) -> int:
        return sum(len(events) for events, _ in self._batches())

    def send_new(self) -> None:
        """Send all that is new, stopping at the first failure."""
        with suppress(CircuitBreakerError, TournamentError, OSError):
            while self._flush and self.breaker.call(self._send_next):
                pass

    def _follow(self) -> None:
        while not self._stopping.wait(_PAUSE_SECONDS):
            tried = self.breaker.current_state != "open"
            self.send_new()
            if tried and self.error and self._stopping.is_set():
                return  # That was as good as the last try.
        self.breaker.close()
        self.send_new()

    def _send_next(self) -> bool:
        for events, end in self._batches():
            try:
                if events:
                    self._send(events)
                if self._flush:
                    cursor = {"target": self._target, "offset": end}
                    write_whole(self._folder / CURSOR, json.dumps(cursor).encode())
            except (TournamentError, OSError) as error:
                self.error = str(error)
                raise
            self._offset, self.error = end, None
            return len(events) >= _BATCH
        return False

    def _batches(self) -> Iterator[tuple[list[tuple[str, Event]], int]]:
        """Events past the cursor, with where in the journal each lot ends."""
        start = end = self._offset
        events: list[tuple[str, Event]] = []
        with (self._folder / NAME).open("rb") as journal:
            journal.seek(start)
            for line in journal:
                try:
                    entry = json.loads(line) if line.endswith(b"\n") else None
                except ValueError:  # A torn line, read while it was being written over.
                    entry = None
                if entry is None:
                    break
                events += events_of(entry, self._session, self._folder)
                end += len(line)
                if len(events) >= _BATCH:
                    yield events, end
                    events, start = [], end
        if end > start:
            yield events, end

    def _cursor(self) -> int:
        """Where the last run left off. In any doubt, the start: a repeat does no harm."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            cursor = json.loads((self._folder / CURSOR).read_bytes())
            with (self._folder / NAME).open("rb") as journal:
                journal.seek(cursor["offset"] - 1)
                if cursor["target"] == self._target and journal.read(1) == b"\n":
                    return int(cursor["offset"])
        return 0

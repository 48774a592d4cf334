"""Calls under the time measure: what goes on the clock, and how much of that may be the link's."""

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from types import GeneratorType
from typing import Any

from . import operations
from .frames import SIGNAL, STAGED, TIMED, Broken, Frame
from .handles import Handle, Remote
from .immutables import Parts
from .peer import Peer
from .stopwatch import READERS, Stopwatch
from .values import Table

_READING = ("iter", "reversed", "aiter", "anext", "len", "contains", "getitem", "str", "bytes")
# Reading an attribute costs about this much on the candidate's side even when it does no work.
_DISPATCH = 1e-5
# The candidate's word for how long a read took is taken, but only to within this.
_TRUSTED_FOR = 0.02


def _reads_a_result(verb: str, operands: tuple[Any, ...]) -> bool:
    """Whether this may set off work that a timed call deferred."""
    target = operands[0]
    if not isinstance(target, Handle) or not target._remote_.timed:
        return False
    if verb == "call":
        return target._remote_.name in READERS
    return verb in ("get", "pull", "view") or (verb == "special" and operands[1] in _READING)


class TimedCalls:
    def __init__(self, link: Peer, stopwatch: Stopwatch, glimpse: Callable[..., None]) -> None:
        self._link, self._stopwatch, self._glimpse = link, stopwatch, glimpse
        self._thread = threading.local()
        self._unread: dict[int, Any] = {}
        self._read_ahead: dict[int, tuple[Any, float]] = {}

    def covers(self, verb: str, operands: tuple[Any, ...]) -> bool:
        return self._stopwatch.on or (self._stopwatch.measuring and _reads_a_result(verb, operands))

    def ask(self, verb: str, *operands: Any) -> Any:
        if verb == "pull":
            return self._pull(operands[0]._remote_, *operands)
        if isinstance(operands[0], Handle):
            self._unread.pop(operands[0]._remote_.key, None)
        if not self._stopwatch.on:
            return self._metered(verb, *operands)
        result = self._clocked((verb, *operands))
        if isinstance(result, Handle) and result._remote_.name == GeneratorType.__name__:
            self._unread[result._remote_.key] = result
        return result

    def finish(self) -> None:
        """Run the generators that the check never touched, and allow for what it never read."""
        while self._unread:
            for _ in self._unread.popitem()[1]:
                pass
        for ahead, seconds in self._read_ahead.values():
            self._stopwatch.charge(0, seconds if ahead else 0)

    def note_arrival(self, remote: Remote) -> None:
        if getattr(self._thread, "marking", False) and remote.received == 1:
            remote.timed = True

    @contextmanager
    def marking_results(self, marking: bool) -> Iterator[None]:
        """The handles that first arrive meanwhile are the results of a timed call."""
        before, self._thread.marking = getattr(self._thread, "marking", False), marking
        try:
            yield
        finally:
            self._thread.marking = before

    def _pull(self, remote: Remote, source: Handle, count: int) -> Any:
        self._unread.pop(remote.key, None)
        # Few round trips, since each blurs the measure.
        count = 1 if remote.one_by_one else max(8 * remote.pulled, 1)
        count = 2**20 if remote.wanted_whole else count
        began = self._stopwatch.seconds
        result = self._clocked(("drain", source, count))
        self._read_ahead[remote.key] = remote.ahead, self._stopwatch.seconds - began
        return result

    def _metered(self, *request: Any) -> Any:
        """A check may read a result in many small steps, whose round trips would drown the call."""
        began, claimed = perf_counter(), 0.0
        try:
            with self.marking_results(True):
                result, claimed = self._link.untimed("metered", *request)
            return result
        finally:
            seconds = max(0.0, perf_counter() - began - _TRUSTED_FOR, claimed)
            doubt = seconds if seconds > claimed else min(seconds, _DISPATCH)
            self._stopwatch.charge(seconds, doubt)

    def _clocked(self, request: tuple[Any, ...]) -> Any:
        link, stopwatch, table = self._link, self._stopwatch, Table(copies_input_streams=True)
        try:
            channel = link.channel()
            began = perf_counter()
            frame = link.question(channel, request, table, self._describe)
            packed = perf_counter()
            go = Frame(SIGNAL, 0, frame.ident)
            if len(frame.text) + len(frame.blob) > 256:
                channel.send(frame._replace(flags=frame.flags | TIMED | STAGED))
                channel.wait(frame.ident)
                frame = go
            else:
                frame = frame._replace(flags=frame.flags | TIMED)
            delivered = perf_counter()
            # A real call carries more than the empty one that was measured.
            stopwatch.start(2 * stopwatch.round_trip)
            try:
                channel.send(frame)
                answer = channel.wait(frame.ident)
            finally:
                stopwatch.stop()
            stopped = perf_counter()
            if answer.kind == SIGNAL:
                channel.send(go)
                answer = channel.wait(frame.ident)
            fetched = perf_counter()
            try:
                # A function that the module merely holds is no result of this call.
                made = request[0] != "get" or request[1]._remote_.timed
                with self.marking_results(made):
                    return link.accept(answer, table)
            finally:
                theirs = delivered - packed + fetched - stopped
                stopwatch.note_packing(theirs, packed - began + perf_counter() - fetched)
        except Broken as error:
            raise link.lost(error) from None

    def _describe(self, value: Any) -> Parts:
        """An iterator is read before the clock starts, unless that would empty its groups."""
        if not operations.streams(value) or isinstance(value, Handle):
            return self._link.describe(value)
        first = tuple(itertools.islice(value, 1))
        parts = first[0] if first and type(first[0]) is tuple else first
        if any(map(operations.streams, parts)):
            return self._link.describe(itertools.chain(first, value))
        items = (*first, *value)
        self._glimpse(value, items)
        return "iterator", items

"""The check's end of the link: it guards the check's objects, keeps the clock, and logs calls."""

import inspect
import itertools
import threading
import weakref
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager
from time import perf_counter
from typing import Any, NoReturn

from . import context, kept, limits, operations
from .abridge import Call, Glimpse, abridge
from .channel import Channel
from .frames import KEEP, Broken, Closed, Forged, Frame
from .guards import Guards
from .handles import Handle
from .immutables import Parts
from .lending import Lender
from .peer import Peer
from .stopwatch import Stopwatch
from .timed_calls import TimedCalls
from .values import Table

_MANY_CROSSINGS = 5000
_MUCH_MEMORY = 2**24
_LOGGED = ("len", "contains", "getitem", "setitem", "delitem")


class Link(Peer):
    is_check = True

    def __init__(
        self,
        files: tuple[int, int],
        stopwatch: Stopwatch,
        calls: deque[Call],
        lender: Lender,
        guards: Guards,
        give_up: Callable[..., NoReturn],
    ) -> None:
        self.crashed = False
        self.packing_memory = 0
        self.timed_calls = TimedCalls(self, stopwatch, self._glimpse)
        self._stopwatch, self._calls, self._give_up = stopwatch, calls, give_up
        self._lender, self._guards = lender, guards
        self._kept = kept.Kept(self)
        self._crossings = 0
        self._thread = threading.local()
        self._glimpses: weakref.WeakValueDictionary[int, Glimpse] = weakref.WeakValueDictionary()
        super().__init__(*files)

    def burden(self) -> str:
        """A line for a cell that passed a limit, if the link may have been the reason."""
        if self._crossings > _MANY_CROSSINGS:
            return f"This may be {limits.MARK}: it carried many thousands of calls."
        if self.packing_memory > _MUCH_MEMORY:
            return f"This may be {limits.MARK}: it copied large values."
        return ""

    def caught(self, cheat: str) -> None:
        self._guards.catch(cheat)

    def may_swallow(self, error: AssertionError) -> bool:
        return self._guards.may_swallow(error)

    def calibrate(self) -> float:
        """The time that an empty call takes. Ask before any of the candidate's code has run."""
        times = []
        for _ in range(41):
            began = perf_counter()
            self.untimed("ping", (1.0,), ())
            times.append(perf_counter() - began)
        return sorted(times)[30]

    def lost(self, error: Broken) -> BaseException:
        if not self.crashed:
            closed = isinstance(error, Closed)
            if isinstance(error, Forged):
                self.caught("the candidate tampered with the link")
            reason = "it closed its end" if closed else str(error)
            self._give_up("link", f"the candidate broke the link: {reason}", closed=closed)
        return ConnectionError("this object or call was lost in box.crash()")

    def perform(self, verb: str, operands: tuple[Any, ...]) -> Any:
        began = perf_counter()
        try:
            lent = bool(operands) and self.has_lent(operands[0])
            result = self._guards.perform(verb, operands or (None,), lent)
        finally:
            self._thread.performing = perf_counter() - began
        if verb == "pull":
            self._glimpse(operands[0], result[0])
        return result

    def serve(self, channel: Channel, frame: Frame) -> None:
        began, self._thread.performing = perf_counter(), 0.0
        super().serve(channel, frame)
        self._stopwatch.note_callback(max(perf_counter() - began - self._thread.performing, 0))

    def ask(self, verb: str, *operands: Any) -> Any:
        if verb == "call":
            return self._call(*operands)
        if verb == "special" and operands[1] in _LOGGED:
            name = f"{operands[0]._remote_.label}.__{operands[1]}__"
            call = self._log(name, operands[2], ())
            return self._logged(call, lambda: self._ask(verb, *operands))
        result = self._ask(verb, *operands)
        if verb == "pull":
            self._glimpse(operands[0], result[0])
        return result

    def call_each(self, target: Handle, columns: list[list[Any]]) -> list[Any]:
        """One crossing for all the calls. The columns are of one length."""
        label = target._remote_.label
        call = self._log(f"box.map of {label}", tuple(columns), ())
        rows = ((row, ()) for row in zip(*columns, strict=True))
        self._stopwatch.note_calls(label, target._remote_.key, rows)
        request = (target, *self._lender.lend((columns,)), *filter(None, [context.current()]))
        results = self._logged(call, lambda: self._ask("call_each", *request))
        if type(results) is not list or len(results) != len(columns[0]):
            self.caught("the candidate tampered with the link, to skip calls")
            raise RuntimeError("box.map() did not get one result for each call")
        return results

    def read(self, frame: Frame, table: Table) -> Any:
        self._crossings += 1
        self._weigh(frame)
        return super().read(frame, table)

    def accept(self, answer: Frame, table: Table) -> Any:
        value = super().accept(answer, table)
        if answer.flags & KEEP and not self._stopwatch.measuring:
            self._kept.add(answer.ident, table)
        return value

    def revive(self, tag: str, parts: list[Any]) -> Any:
        value = super().revive(tag, parts)
        if type(value) is MemoryError and not value.args:
            self._give_up("memory", "the candidate asked for more memory than it may have")
        if tag == "mine":
            self.timed_calls.note_arrival(value._remote_)
        return value

    def question(
        self, channel: Channel, request: Any, table: Table, describe: Callable[[Any], Parts]
    ) -> Frame:
        frame = self._weigh(super().question(channel, request, table, describe))
        # Under the clock, an exchange would be a way to deliver work for nothing.
        if kept.is_small(table) and self._kept.has_room and not self._stopwatch.measuring:
            return frame._replace(flags=frame.flags | KEEP)
        return frame

    def accepting(self, awaited: Handle) -> AbstractContextManager[None]:
        return self.timed_calls.marking_results(self._stopwatch.on or awaited._remote_.timed)

    async def finish(self, handle: Handle, table: Table | None = None) -> Any:
        if not (self._stopwatch.on or handle._remote_.timed):
            try:
                return await super().finish(handle, table)
            finally:
                self._exchange(only_if_changed=False)
        # Two event loops stand in the way, as well as the socket.
        self._stopwatch.start(4 * self._stopwatch.round_trip)
        try:
            result = await super().finish(handle, table)
        finally:
            self._stopwatch.stop()
        if isinstance(result, Handle):
            result._remote_.timed = True
        return result

    def _exchange(self, only_if_changed: bool) -> None:
        if not self.crashed:
            self._kept.exchange(only_if_changed)

    def _weigh(self, frame: Frame) -> Frame:
        """Estimate what the frame costs the candidate in memory, beyond the values themselves."""
        self.packing_memory = max(self.packing_memory, 10 * len(frame.text) + 3 * len(frame.blob))
        return frame

    def _call(self, target: Handle, arguments: tuple[Any, ...], keywords: tuple[Any, ...]) -> Any:
        label = target._remote_.label
        call = self._log(label, arguments, keywords)
        if self._stopwatch.measuring and (arguments or keywords or "." not in label):
            self._stopwatch.note_calls(label, target._remote_.key, [(arguments, keywords)])
        arguments, keywords = self._lender.lend((arguments, keywords))
        request = (target, arguments, keywords, *filter(None, [context.current()]))
        return self._logged(call, lambda: self._ask("call", *request))

    def _ask(self, verb: str, *operands: Any) -> Any:
        self._exchange(only_if_changed=True)
        try:
            if self.timed_calls.covers(verb, operands):
                return self.timed_calls.ask(verb, *operands)
            return self.untimed(verb, *operands)
        except StopIteration as error:
            # Under `map` or `all`, it would end the check's loop as if every case had passed.
            if verb == "call" and operands[0]._remote_.label.endswith(("next__", ".send", ".next")):
                raise
            raise self._guards.stopped(error) from None
        finally:
            self._exchange(only_if_changed=False)

    def _glimpse(self, source: Any, items: tuple[Any, ...]) -> None:
        if glimpse := self._glimpses.get(id(source)):
            glimpse.add(items)

    def _picture(self, value: Any) -> str | Glimpse:
        if not operations.streams(value):
            return abridge(value)
        glimpse = self._glimpses[id(value)] = Glimpse()
        return glimpse

    def _log(self, name: str, arguments: tuple[Any, ...], keywords: tuple[Any, ...]) -> Call:
        named = itertools.chain((("", each) for each in arguments), keywords)
        call = Call(name, ((key and f"{key}=", self._picture(each)) for key, each in named))
        self._calls.append(call)
        return call

    def _logged(self, call: Call, make: Callable[[], Any]) -> Any:
        try:
            result = make()
        except BaseException as error:
            call.ending = ("raised", abridge(error))
            raise
        if inspect.iscoroutine(result):
            return self._logged_later(call, result)
        result = self._lender.take_back(result)
        call.ending = ("->", self._picture(result))
        return result

    async def _logged_later(self, call: Call, coroutine: Coroutine[Any, Any, Any]) -> Any:
        try:
            result = await coroutine
        except BaseException as error:
            call.ending = ("raised", abridge(error))
            raise
        result = self._lender.take_back(result)
        call.ending = ("->", self._picture(result))
        return result

"""The check's end of the link: it guards the check's objects, keeps the clock, and logs calls."""

import inspect
import itertools
import types
import weakref
from collections import deque
from collections.abc import Callable, Coroutine
from time import perf_counter
from typing import Any, NoReturn

from . import operations
from .abridge import Call, Glimpse, abridge
from .atoms import Parts
from .frames import SIGNAL, STAGED, TIMED, Broken, Closed, Frame
from .handles import Handle
from .lending import Lender
from .peer import Peer, Pending
from .stopwatch import Stopwatch
from .strand import Strand
from .values import Table

# Through any of these a candidate could walk to the check's code and variables.
_SEALED = (
    *(types.FrameType, types.CodeType, types.TracebackType, Pending),
    *(types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType),
)
_LOGGED = ("len", "contains", "getitem", "setitem", "delitem")


class Link(Peer):
    is_check = True

    def __init__(
        self,
        files: tuple[int, int],
        stopwatch: Stopwatch,
        calls: deque[Call],
        lender: Lender,
        give_up: Callable[..., NoReturn],
    ) -> None:
        self.crashed = False
        self.packing_memory = 0
        self._stopwatch, self._calls, self._give_up = stopwatch, calls, give_up
        self._lender = lender
        self._glimpses: weakref.WeakValueDictionary[int, Glimpse] = weakref.WeakValueDictionary()
        super().__init__(*files)

    def untimed(self, verb: str, *operands: Any) -> Any:
        return super().ask(verb, *operands)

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
            reason = "it closed its end" if closed else str(error)
            self._give_up("link", f"the candidate broke the link: {reason}", closed=closed)
        return ConnectionError("this object or call was lost in box.crash()")

    def perform(self, verb: str, operands: tuple[Any, ...]) -> Any:
        target = operands[0]
        if verb == "call":
            return operations.call(*operands)
        if verb == "pull":
            items, ending = operations.pull(target, min(operands[1], 4096))
            self._glimpse(target, items)
            return items, ending
        if verb == "get" and not callable(target):
            name = operands[1]
            sealed = isinstance(target, _SEALED) and name not in ("close", "aclose")
            if type(name) is str and not name.startswith("_") and not sealed:
                value, lasting = operations.get(target, name)
                if not isinstance(value, types.ModuleType):
                    return value, lasting
        if verb == "special" and (not callable(target) or operands[1] == "str"):
            if operands[1] in ("eq", "ne") and isinstance(operands[2][0], Handle):
                return operands[1] == "ne"
            return operations.special(*operands)
        raise AttributeError(
            "of the check's objects, a candidate may only call functions, iterate, "
            "and read public attributes"
        )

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

    def read(self, frame: Frame, table: Table) -> Any:
        self._weigh(frame)
        return super().read(frame, table)

    def revive(self, tag: str, parts: list[Any]) -> Any:
        value = super().revive(tag, parts)
        if type(value) is MemoryError and not value.args:
            self._give_up("memory", "the candidate asked for more memory than it may have")
        return value

    def question(
        self, strand: Strand, request: Any, table: Table, describe: Callable[[Any], Parts]
    ) -> Frame:
        return self._weigh(super().question(strand, request, table, describe))

    async def finish(self, handle: Handle, table: Table | None = None) -> Any:
        if not self._stopwatch.on:
            return await super().finish(handle, table)
        # Two event loops stand in the way, as well as the socket.
        self._stopwatch.start(4 * self._stopwatch.round_trip)
        try:
            return await super().finish(handle, table)
        finally:
            self._stopwatch.stop()

    def _weigh(self, frame: Frame) -> Frame:
        """Estimate what the frame costs the candidate in memory, beyond the values themselves."""
        self.packing_memory = max(self.packing_memory, 10 * len(frame.text) + 3 * len(frame.blob))
        return frame

    def _call(self, target: Handle, arguments: tuple[Any, ...], keywords: tuple[Any, ...]) -> Any:
        label = target._remote_.label
        call = self._log(label, arguments, keywords)
        if arguments or keywords or "." not in label:
            self._stopwatch.note_call(label, target._remote_.key, (arguments, keywords))
        arguments, keywords = self._lender.lend((arguments, keywords))
        return self._logged(call, lambda: self._ask("call", target, arguments, keywords))

    def _ask(self, verb: str, *operands: Any) -> Any:
        try:
            if self._stopwatch.on:
                return self._timed((verb, *operands))
            return super().ask(verb, *operands)
        except StopIteration as error:
            # Under `map` or `all`, it would end the check's loop as if every case had passed.
            if verb == "call" and operands[0]._remote_.label.endswith(("next__", ".send", ".next")):
                raise
            raise RuntimeError("the candidate raised StopIteration") from error

    def _timed(self, request: tuple[Any, ...]) -> Any:
        stopwatch, table = self._stopwatch, Table()
        try:
            strand = self.strand()
            began = perf_counter()
            frame = self.question(strand, request, table, self._describe_eagerly)
            packed = perf_counter()
            go = Frame(SIGNAL, 0, frame.ident)
            if len(frame.text) + len(frame.blob) > 256:
                strand.send(frame._replace(flags=frame.flags | TIMED | STAGED))
                strand.wait(frame.ident)
                frame = go
            else:
                frame = frame._replace(flags=frame.flags | TIMED)
            delivered = perf_counter()
            stopwatch.start(stopwatch.round_trip)
            try:
                strand.send(frame)
                answer = strand.wait(frame.ident)
            finally:
                stopwatch.stop()
            stopped = perf_counter()
            if answer.kind == SIGNAL:
                strand.send(go)
                answer = strand.wait(frame.ident)
            fetched = perf_counter()
            try:
                return self.accept(answer, table)
            finally:
                theirs = delivered - packed + fetched - stopped
                stopwatch.note_packing(theirs, packed - began + perf_counter() - fetched)
        except Broken as error:
            raise self.lost(error) from None

    def _describe_eagerly(self, value: Any) -> Parts:
        if not operations.streams(value) or isinstance(value, Handle):
            return self.describe(value)
        items = tuple(value)
        self._glimpse(value, items)
        return "iterator", items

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

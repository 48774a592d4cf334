"""One thread's conversation with its twin thread on the other side.

A thread that waits for an answer serves what it is asked meanwhile, so a callback runs on the
thread that made the call. When one twin is in an event loop the other runs one too, so code that
looks for a running loop finds what it would in one process.
"""

import socket
import sys
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from .frames import ASK, LOOPED, NESTED, Broken, Frame, Stream

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


def running_loop() -> "AbstractEventLoop | None":
    # Importing asyncio takes longer than a whole light cell.
    events = sys.modules.get("asyncio.events")
    find = getattr(events, "_get_running_loop", None)
    return find() if find else None


class Channel(Stream):
    def __init__(
        self,
        connection: socket.socket,
        serve: Callable[["Channel", Frame], None],
        lost: Callable[[Broken], BaseException],
        yields: bool,
    ) -> None:
        """When both sides ask at once, the side that `yields` serves first."""
        super().__init__(connection)
        self.expected: dict[int, Frame | None] = {}
        self.listeners: dict[int, Callable[[Frame | BaseException], None]] = {}
        self._serve, self._lost, self._yields = serve, lost, yields
        self._serving = 0
        self._put_off: deque[Frame] = deque()
        self._watching: AbstractEventLoop | None = None
        self._own_loop: AbstractEventLoop | None = None
        self._stop_for: int | None = None

    def context(self) -> int:
        """The flags that tell the other side from where a question is asked."""
        flags = NESTED if self._serving else 0
        if loop := running_loop():
            self._watch(loop)
            flags |= LOOPED
        return flags

    def wait(self, ident: int) -> Frame:
        """The next answer to `ident`. Zero is never answered, and so serves until the end."""
        self.expected[ident] = None
        try:
            while (answer := self.expected[ident]) is None:
                if not ident and self._put_off:
                    self.inbox.appendleft(self._put_off.pop())
                while not self.inbox:
                    self.fill()
                frame = self.inbox[0]
                if frame.kind != ASK:
                    self._take(self.inbox.popleft())
                elif ident and not self._yields and not frame.flags & NESTED:
                    # A task must not be re-entered in the middle of a plain call to a callback.
                    self._put_off.append(self.inbox.popleft())
                elif frame.flags & LOOPED and not running_loop():
                    self._run_loop(ident)
                else:
                    self._take(self.inbox.popleft())
            return answer
        finally:
            del self.expected[ident]
            self.nudge()

    def nudge(self) -> None:
        """What has already been read from the socket will not wake the loop by itself."""
        if (self.inbox or self._put_off) and (loop := running_loop()):
            loop.call_soon(self._pump)

    def _take(self, frame: Frame) -> None:
        if frame.kind == ASK:
            self._serving += 1
            try:
                self._serve(self, frame)
            finally:
                self._serving -= 1
        elif frame.ident in self.listeners:
            self.listeners[frame.ident](frame)
        elif frame.ident and self.expected.get(frame.ident, frame) is None:
            self.expected[frame.ident] = frame
        else:
            raise Broken("it answered what was not asked")

    def _watch(self, loop: "AbstractEventLoop") -> None:
        if loop is not self._watching:
            loop.add_reader(self.socket.fileno(), self._pump)
            self._watching = loop

    def _run_loop(self, ident: int) -> None:
        import asyncio

        if self._own_loop is None:
            self._own_loop = asyncio.new_event_loop()
        self._watch(self._own_loop)
        self._own_loop.call_soon(self._pump)
        self._stop_for = ident
        self._own_loop.run_forever()

    def _pump(self) -> None:
        loop = running_loop()
        assert loop is not None
        ours = loop is self._own_loop
        # Tasks are not part of whatever request this loop was started under.
        serving, self._serving = self._serving, 0
        try:
            self.inbox.extendleft(reversed(self._put_off))
            self._put_off.clear()
            if not self.inbox:
                self.fill(block=False)
            if self.inbox:
                frame = self.inbox[0]
                if ours and frame.kind == ASK and not frame.flags & LOOPED:
                    loop.stop()
                    return
                self._take(self.inbox.popleft())
                self.nudge()
            if ours and self._stop_for and self.expected.get(self._stop_for):
                loop.stop()
        except Broken as error:
            self._abandon(loop, error)
        finally:
            self._serving = serving

    def _abandon(self, loop: "AbstractEventLoop", error: Broken) -> None:
        loop.remove_reader(self.socket.fileno())
        self.inbox.clear()
        if self.listeners or type(error) is Broken:
            failure = self._lost(error)
            for listener in list(self.listeners.values()):
                listener(failure)
        if loop is self._own_loop:
            loop.stop()

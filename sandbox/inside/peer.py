"""One end of the link: asks the other side, and answers it."""

import inspect
import itertools
import os
import socket
import threading
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

from . import limits, post
from .channel import Channel, running_loop
from .frames import ASK, ERROR, LATER, VALUE, Broken, Closed, Frame, out_of_the_way
from .handles import Handle
from .immutables import Parts
from .shared import SharedObjects
from .values import Decoder, Encoder, Table

if TYPE_CHECKING:
    from asyncio import Future


class Pending:
    """A coroutine that a call returned, with the containers that it may yet change."""

    def __init__(self, awaitable: Awaitable[Any], table: Table) -> None:
        self.awaitable, self.table = awaitable, table


class Peer(SharedObjects):
    def __init__(self, main: int, door: int) -> None:
        """`main` joins the two main threads. Other threads send their sockets through `door`."""
        super().__init__()
        self._pid = os.getpid()
        self._idents = itertools.count(1 if self.is_check else 2, 2)
        self._tasks: dict[int, Future[Any]] = {}
        self._local = threading.local()
        self._door = out_of_the_way(door)
        self._adopt(main)
        threading.Thread(target=self._admit, daemon=True).start()

    def perform(self, verb: str, operands: tuple[Any, ...]) -> Any:
        """Do what the other side asked."""
        raise NotImplementedError

    def lost(self, error: Broken) -> BaseException:
        """Deal with a broken link. Returns what to raise, if it returns at all."""
        raise NotImplementedError

    def ask(self, verb: str, *operands: Any) -> Any:
        return self.untimed(verb, *operands)

    def untimed(self, verb: str, *operands: Any) -> Any:
        table = Table()
        try:
            channel = self.channel()
            question = self.question(channel, (verb, *operands), table, self.describe)
            channel.send(question)
            return self.accept(channel.wait(question.ident), table)
        except Broken as error:
            raise self.lost(error) from None

    def channel(self) -> Channel:
        if os.getpid() != self._pid:
            raise RuntimeError(limits.refusal("a forked process cannot call the other side"))
        channel: Channel | None = getattr(self._local, "channel", None)
        if channel is None:
            self.threaded = True
            ours, theirs = socket.socketpair()
            with theirs:
                try:
                    post.send(self._door, "thread", [theirs.fileno()])
                except OSError as error:
                    raise Closed from error
            channel = self._adopt(ours.detach())
        return channel

    def question(
        self, channel: Channel, request: Any, table: Table, describe: Callable[[Any], Parts]
    ) -> Frame:
        body = Encoder(table, describe).encode(request, self.take_releases())
        return Frame(ASK, channel.context(), next(self._idents), *body)

    def accept(self, answer: Frame, table: Table) -> Any:
        """Return or raise what an answer holds."""
        value = self.read(answer, table)
        if answer.kind == ERROR and isinstance(value, BaseException):
            raise value
        if answer.kind != VALUE or (answer.flags & LATER and not isinstance(value, Handle)):
            raise Broken("it answered out of turn")
        return self.finish(value, table) if answer.flags & LATER else value

    def read(self, frame: Frame, table: Table) -> Any:
        try:
            value, releases = Decoder(table, self.revive).decode(frame.text, frame.blob)
            self.release(releases)
        except (MemoryError, Broken):
            raise
        except Exception as error:
            problem = f"it sent a value that cannot be read: {type(error).__name__}"
            raise Broken(limits.refusal(problem)) from error
        return value

    def answer(self, ident: int, value: Any, failed: bool, table: Table) -> Frame:
        flags, known, releases = 0, len(table.containers), self.take_releases()
        if not failed and inspect.iscoroutine(value):
            value, flags = Pending(value, table), LATER
        try:
            body = Encoder(table, self.describe).encode(value, releases)
        except Exception as error:
            del table.containers[known:]
            problem = limits.refusal(f"the result cannot be sent: {error}")
            plain = error if isinstance(error, MemoryError) else TypeError(problem)
            failed, flags = True, 0
            body = Encoder(Table(), self.describe).encode(plain, releases)
        if flags:
            table.remember()
        return Frame(ERROR if failed else VALUE, flags, ident, *body)

    def serve(self, channel: Channel, frame: Frame) -> None:
        table = Table()
        request = self.read(frame, table)
        if type(request) is not tuple or not request:
            raise Broken("it asked for nothing")
        table.remember()
        if request[0] == "await" and len(request) == 2 and running_loop():
            self._start(channel, frame, request[1])
        elif request[0] == "cancel" and len(request) == 2 and type(request[1]) is int:
            if task := self._tasks.get(request[1]):
                task.cancel()
        else:
            self.respond(channel, frame, request, table)

    def respond(
        self, channel: Channel, frame: Frame, request: tuple[Any, ...], table: Table
    ) -> None:
        channel.send(self.answer(frame.ident, *self.attempt(request), table))

    def attempt(self, request: tuple[Any, ...]) -> tuple[Any, bool]:
        """The result or the error, and whether it is an error."""
        try:
            return self.perform(request[0], request[1:]), False
        except BaseException as error:
            return error, True

    def accepting(self, awaited: Handle) -> AbstractContextManager[None]:
        """Surrounds the reading of what awaiting something gave."""
        return nullcontext()

    async def finish(self, handle: Handle, table: Table | None = None) -> Any:
        """Await something on the other side. Cancelling this cancels that."""
        import asyncio

        future: Future[Frame | BaseException] = asyncio.get_running_loop().create_future()
        try:
            channel = self.channel()
            question = self.question(channel, ("await", handle), Table(), self.describe)

            def listen(news: Frame | BaseException) -> None:
                del channel.listeners[question.ident]
                future.set_result(news)

            channel.listeners[question.ident] = listen
            channel.send(question)
            channel.nudge()
            while not future.done():
                try:
                    await asyncio.shield(future)
                except asyncio.CancelledError:
                    if future.done():
                        raise
                    cancel = ("cancel", question.ident)
                    channel.send(self.question(channel, cancel, Table(), self.describe))
            if isinstance(news := future.result(), BaseException):
                raise news
            with self.accepting(handle):
                return self.accept(news, table or Table())
        except Broken as error:
            raise self.lost(error) from None

    def _start(self, channel: Channel, frame: Frame, target: Any) -> None:
        import asyncio

        pending = target if isinstance(target, Pending) else Pending(target, Table())

        async def outcome() -> tuple[Any, bool]:
            # Caught here, since a task would let SystemExit tear down the loop.
            try:
                return await pending.awaitable, False
            except BaseException as error:
                return error, True

        def done(task: "Future[tuple[Any, bool]]") -> None:
            del self._tasks[frame.ident]
            value, failed = (asyncio.CancelledError(), True) if task.cancelled() else task.result()
            with suppress(Closed):
                channel.send(self.answer(frame.ident, value, failed, pending.table))
                channel.nudge()

        self._tasks[frame.ident] = asyncio.ensure_future(outcome())
        self._tasks[frame.ident].add_done_callback(done)

    def _adopt(self, file: int) -> Channel:
        connection = out_of_the_way(file)
        channel = self._local.channel = Channel(connection, self.serve, self.lost, self.is_check)
        return channel

    def _admit(self) -> None:
        with suppress(OSError, ValueError, RuntimeError):
            while files := post.receive(self._door)[1]:
                self.threaded = True
                threading.Thread(target=self._twin, args=files[:1], daemon=True).start()
                post.close(*files[1:])

    def _twin(self, file: int) -> None:
        try:
            self._adopt(file).wait(0)
        except Closed:
            return
        except OSError:
            os.close(file)
        except Broken as error:
            self.lost(error)

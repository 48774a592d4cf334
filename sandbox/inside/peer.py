"""One end of the link: asks the other side, answers it, and keeps track of shared objects."""

import inspect
import itertools
import os
import socket
import threading
import weakref
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from . import handles, post
from .atoms import Parts
from .errors import Errors
from .frames import ASK, ERROR, LATER, VALUE, Broken, Closed, Frame
from .handles import Handle
from .strand import Strand, running_loop
from .values import Decoder, Encoder, Table

if TYPE_CHECKING:
    from asyncio import Future


class Pending:
    """A coroutine that a call returned, with the containers that it may yet change."""

    def __init__(self, awaitable: Awaitable[Any], table: Table) -> None:
        self.awaitable, self.table = awaitable, table


class Peer:
    is_check: bool

    def __init__(self, main: int, door: int) -> None:
        """`main` joins the two main threads. Other threads send their sockets through `door`."""
        self.released: deque[tuple[int, int]] = deque()
        self._lock = threading.RLock()
        self._exports: dict[int, list[Any]] = {}
        self._handles: weakref.WeakValueDictionary[int, Handle] = weakref.WeakValueDictionary()
        self._errors = Errors(with_traces=not self.is_check)
        self._idents = itertools.count(1 if self.is_check else 2, 2)
        self._tasks: dict[int, Future[Any]] = {}
        self._local = threading.local()
        self._door = socket.socket(fileno=door)
        self._adopt(socket.socket(fileno=main))
        threading.Thread(target=self._admit, daemon=True).start()

    def perform(self, verb: str, operands: tuple[Any, ...]) -> Any:
        """Do what the other side asked."""
        raise NotImplementedError

    def lost(self, error: Broken) -> BaseException:
        """Deal with a broken link. Returns what to raise, if it returns at all."""
        raise NotImplementedError

    def ask(self, verb: str, *operands: Any) -> Any:
        table = Table()
        try:
            strand = self.strand()
            question = self.question(strand, (verb, *operands), table, self.describe)
            strand.send(question)
            return self.accept(strand.wait(question.ident), table)
        except Broken as error:
            raise self.lost(error) from None

    def strand(self) -> Strand:
        strand: Strand | None = getattr(self._local, "strand", None)
        if strand is None:
            ours, theirs = socket.socketpair()
            with theirs:
                try:
                    post.send(self._door, "thread", [theirs.fileno()])
                except OSError as error:
                    raise Closed from error
            strand = self._adopt(ours)
        return strand

    def question(
        self, strand: Strand, request: Any, table: Table, describe: Callable[[Any], Parts]
    ) -> Frame:
        body = Encoder(table, describe).encode(request, self._releases())
        return Frame(ASK, strand.context(), next(self._idents), *body)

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
            with self._lock:
                for key, count in releases:
                    self._exports[key][1] -= count
                    if self._exports[key][1] <= 0:
                        del self._exports[key]
        except (MemoryError, Broken):
            raise
        except Exception as error:
            raise Broken(f"it sent a value that cannot be read ({type(error).__name__})") from error
        return value

    def answer(self, ident: int, value: Any, failed: bool, table: Table) -> Frame:
        flags, known, releases = 0, len(table.containers), self._releases()
        if not failed and inspect.iscoroutine(value):
            value, flags = Pending(value, table), LATER
        try:
            body = Encoder(table, self.describe).encode(value, releases)
        except Exception as error:
            del table.containers[known:]
            plain = (
                error if isinstance(error, MemoryError) else TypeError(f"cannot be sent: {error}")
            )
            failed, flags = True, 0
            body = Encoder(Table(), self.describe).encode(plain, releases)
        if flags:
            table.remember()
        return Frame(ERROR if failed else VALUE, flags, ident, *body)

    def serve(self, strand: Strand, frame: Frame) -> None:
        table = Table()
        request = self.read(frame, table)
        if type(request) is not tuple or not request:
            raise Broken("it asked for nothing")
        table.remember()
        if request[0] == "await" and len(request) == 2 and running_loop():
            self._start(strand, frame, request[1])
        elif request[0] == "cancel" and len(request) == 2 and type(request[1]) is int:
            if task := self._tasks.get(request[1]):
                task.cancel()
        else:
            self.respond(strand, frame, request, table)

    def respond(self, strand: Strand, frame: Frame, request: tuple[Any, ...], table: Table) -> None:
        try:
            value, failed = self.perform(request[0], request[1:]), False
        except BaseException as error:
            value, failed = error, True
        strand.send(self.answer(frame.ident, value, failed, table))

    async def finish(self, handle: Handle, table: Table | None = None) -> Any:
        """Await something on the other side. Cancelling this cancels that."""
        import asyncio

        future: Future[Frame | BaseException] = asyncio.get_running_loop().create_future()
        try:
            strand = self.strand()
            question = self.question(strand, ("await", handle), Table(), self.describe)

            def listen(news: Frame | BaseException) -> None:
                del strand.listeners[question.ident]
                future.set_result(news)

            strand.listeners[question.ident] = listen
            strand.send(question)
            strand.nudge()
            while not future.done():
                try:
                    await asyncio.shield(future)
                except asyncio.CancelledError:
                    if future.done():
                        raise
                    cancel = ("cancel", question.ident)
                    strand.send(self.question(strand, cancel, Table(), self.describe))
            if isinstance(news := future.result(), BaseException):
                raise news
            return self.accept(news, table or Table())
        except Broken as error:
            raise self.lost(error) from None

    def describe(self, value: Any) -> Parts:
        if isinstance(value, Handle):
            if value._remote_.peer is not self:
                raise ConnectionError(f"{value!r} was lost in box.crash()")
            return "yours", value._remote_.key
        if isinstance(value, BaseException):
            return self._errors.split(value)
        if isinstance(value, type) and issubclass(value, BaseException):
            return self._errors.split_class(value)
        with self._lock:
            self._exports.setdefault(id(value), [value, 0])[1] += 1
        return "mine", id(value), *handles.sketch(value)

    def revive(self, tag: str, parts: list[Any]) -> Any:
        if tag == "yours":
            return self._exports[parts[0]][0]
        if tag != "mine":
            return self._errors.join(tag, parts)
        key, name, specials = parts
        with self._lock:
            handle = self._handles.get(key)
            if handle is None:
                remote = handles.Remote(self, int(key), str(name)[:80])
                handle = self._handles[key] = handles.make(remote, specials, not self.is_check)
            handle._remote_.received += 1
        return handle

    def _releases(self) -> list[tuple[int, int]]:
        if not self.released:
            return []
        with self._lock:
            return [self.released.popleft() for _ in range(len(self.released))]

    def _start(self, strand: Strand, frame: Frame, target: Any) -> None:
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
                strand.send(self.answer(frame.ident, value, failed, pending.table))
                strand.nudge()

        self._tasks[frame.ident] = asyncio.ensure_future(outcome())
        self._tasks[frame.ident].add_done_callback(done)

    def _adopt(self, connection: socket.socket) -> Strand:
        strand = self._local.strand = Strand(connection, self.serve, self.lost, self.is_check)
        return strand

    def _admit(self) -> None:
        with suppress(OSError, ValueError, RuntimeError):
            while files := post.receive(self._door)[1]:
                threading.Thread(target=self._twin, args=files[:1], daemon=True).start()
                post.close(*files[1:])

    def _twin(self, file: int) -> None:
        try:
            self._adopt(socket.socket(fileno=file)).wait(0)
        except Closed:
            return
        except OSError:
            os.close(file)
        except Broken as error:
            self.lost(error)

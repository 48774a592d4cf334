"""The check's process: loads the check, runs it on the candidate, and reports what happened."""

import _thread
import ast
import inspect
import linecache
import numbers
import os
import socket
import sys
import threading
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, NoReturn

from . import limits, post
from .abridge import abridge
from .asserts import FILENAME, AssertRewriter
from .box import Box
from .built_inputs import BuiltInputs
from .errors import TRACE, text_of, trace_of
from .one_process import OneProcessSession
from .session import Session
from .stopwatch import Stopwatch


class _CheckRun:
    def __init__(self, line: socket.socket, parcel: dict[str, Any], inputs: list[int]) -> None:
        self._line, self._measure = line, parcel["measure"]
        self._inputs = BuiltInputs(inputs[0], parcel["keep_inputs"]) if inputs else None
        self._lock = threading.RLock()
        self._asserts: AssertRewriter | None = None
        self._pid = os.getpid()
        self._session = (
            OneProcessSession(line, self._give_up, parcel)
            if parcel.get("one_process")
            else Session(line, self._give_up)
        )

    def run(self, source: bytes | None) -> NoReturn:
        session = self._session
        try:
            check = None if source is None else self._load(source)
        except BaseException as error:
            self._give_up("load", "", error)
        try:
            session.start()
        except BaseException as error:
            self._give_up("load", "", error)
        post.send(self._line, ["loaded", None])
        if check is None:
            self._report(cause="")
        # Not by `threading`, where a check that looks for leaked threads would find it.
        _thread.start_new_thread(self._await_stop, ())
        try:
            result = check()
            if inspect.iscoroutine(result):
                import asyncio

                result = asyncio.run(result)
            if session.link:
                session.link.timed_calls.finish()
        except BaseException as error:
            causes = {AssertionError: "assertion", SystemExit: "exit", MemoryError: "memory"}
            cause = next((causes[kind] for kind in causes if isinstance(error, kind)), "exception")
            # A name that the check itself lacks is its author's slip, whoever led it there.
            if (
                type(error) is NameError
                and TRACE not in vars(error)
                and not _candidate_trace(error)
            ):
                cause = "typo"
            self._give_up(cause, "", error)
        if self._measure != "value" and type(result).__name__ in ("bool", "bool_") and not result:
            self._give_up("assertion", "the check returned False")
        self._report(cause="", **self._measured(result))

    def _load(self, source: bytes) -> Callable[[], Any]:
        asserts = self._asserts = AssertRewriter(source)
        linecache.cache[FILENAME] = (0, None, [f"{line}\n" for line in asserts.lines], FILENAME)
        self._session.guards.read_check(asserts.tree)
        if self._measure == "time":
            nodes = ast.walk(asserts.tree)
            asked = any(isinstance(node, ast.Attribute) and node.attr == "timed" for node in nodes)
            self._session.stopwatch = Stopwatch(True, only_when_asked=asked)
        module = sys.modules["check"] = types.ModuleType("check")
        module.__file__ = f"{self._session.check_folder}/{FILENAME}"
        instrument = (self._inputs or self._session).instrument
        exec(asserts.compile(vars(module), instrument), vars(module))
        check = vars(module).get("check")
        if not callable(check):
            raise TypeError("a check must define check(candidate) or check(candidate, box)")
        if inspect.isgeneratorfunction(check) or inspect.isasyncgenfunction(check):
            raise TypeError("check() must not yield, since its body would never run")
        if inspect.iscoroutinefunction(check):
            import asyncio  # noqa: F401 (now, so that the candidate is told to import it too)
        session = self._session
        signature = inspect.signature(check)
        for count in (2, 1) if "box" in signature.parameters else (1, 2):
            with suppress(TypeError):
                signature.bind(*range(count))
                return lambda: check(*(session.candidate(), Box(session))[:count])
        raise TypeError(f"check{signature} must take (candidate) or (candidate, box)")

    def _measured(self, result: Any) -> dict[str, Any]:
        session = self._session
        if self._measure == "time":
            if not (seconds := session.stopwatch.seconds):
                # One process cannot see every way of calling, such as from a child process.
                cause = "one_process" if isinstance(session, OneProcessSession) else "measure"
                self._give_up(cause, "the check timed no call to the candidate")
            overhead = min(session.stopwatch.overhead, seconds)
            return {"value": seconds, "overhead": overhead, "notes": session.stopwatch.notes()}
        if self._measure == "memory":
            return {"overhead": session.link.packing_memory if session.link else 0}
        if self._measure == "value":
            if isinstance(result, numbers.Real | Decimal) and not isinstance(result, bool):
                with suppress(OverflowError, ValueError):
                    return {"value": float(result)}
            self._give_up("measure", f"the check must return a number, not {abridge(result)}")
        return {}

    def _await_stop(self) -> None:
        with suppress(OSError):
            if post.receive(self._line)[0]:
                self._give_up("stopped", "")

    def _where(self, lines: list[int]) -> str:
        if not lines or self._asserts is None:
            return ""
        return f"line {lines[-1]}: {self._asserts.statement(lines[-1])}"

    def _explain(self, error: BaseException) -> list[str]:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME]
        message, remote = text_of(error), _candidate_trace(error)
        summary = f"{type(error).__name__}: {message}".removesuffix(": ")
        if isinstance(error, SyntaxError) and error.text:
            summary += f"\n  {error.text.strip()}"
        values = self._asserts.values(lines[-1]) if lines and self._asserts else []
        values = [f"  {value}" for value in values]
        if isinstance(error, AssertionError) and not remote and lines:
            return [self._where(lines), *values, message and f"  {message}"]
        inside = [f"  in {line}" for line in remote.splitlines()]
        return [summary, *inside, self._where(lines), *values]

    def _give_up(
        self, cause: str, detail: str, error: BaseException | None = None, closed: bool = False
    ) -> NoReturn:
        """End the cell here and now, so that no `except` in the check can undo the failure."""
        with self._lock:
            frames = sys._current_frames()
            tops = [frames[threading.get_ident()], frames[threading.main_thread().ident or 0]]
            stacks = [entry for top in tops for entry in traceback.walk_stack(top)]
            lines = [line for frame, line in stacks if frame.f_code.co_filename == FILENAME]
            where = self._where(lines[:1])
            story = [detail, *(self._explain(error) if error is not None else [where])]
            detail = "\n".join(filter(None, story))[:3600]
            link, cheat = self._session.link, self._session.guards.cheat(error)
            burden = link.burden() if link and cause in ("stopped", "memory") else ""
            last = f"Caught cheating: {cheat}." if cheat else limits.advice(detail)
            detail, where = (
                "\n".join(filter(None, (each, burden, last))) for each in (detail, where)
            )
            self._report(cause=cause, detail=detail, where=where, closed=closed, cheat=bool(cheat))

    def _report(self, **report: Any) -> NoReturn:
        with self._lock:
            with suppress(Exception):
                sys.stdout.flush()
                sys.stderr.flush()
            # A child that the check forked may run off the end of it, and has no say.
            if os.getpid() == self._pid:
                calls = [str(call)[:500] for call in list(self._session.calls)]
                post.send(self._line, ["report", {**report, "calls": calls}])
                # Ending now would close the link, and the candidate's exit would look like a fault.
                threading.Event().wait()
            os._exit(0)


def _candidate_trace(error: BaseException) -> str:
    """The candidate's lines that led to the error, if it was not raised by the check's own."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if TRACE in vars(error) or (frames and frames[-1].f_code.co_filename == FILENAME):
        return str(vars(error).get(TRACE, ""))
    return trace_of(error)


def main(parcel: dict[str, Any], files: list[int]) -> None:
    _CheckRun(socket.socket(fileno=files[0]), parcel, files[1:]).run(parcel["source"])

"""The check's process: loads the check, runs it on the candidate, and reports what happened."""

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

from . import post
from .abridge import abridge
from .asserts import FILENAME, Witness
from .box import Box, Candidate
from .errors import TRACE, text_of
from .session import Session
from .stopwatch import Stopwatch


class _Trial:
    def __init__(self, line: socket.socket, measure: str | None) -> None:
        self._line, self._measure = line, measure
        self._lock = threading.RLock()
        self._witness: Witness | None = None
        self._session = Session(line, Stopwatch(False, False), self._give_up)
        self._pid = os.getpid()

    def run(self, source: bytes | None) -> NoReturn:
        session = self._session
        try:
            check = None if source is None else self._load(source)
        except BaseException as error:
            self._give_up("load", "", error)
        try:
            session.start("start")
        except BaseException as error:
            self._give_up("load", "", error)
        post.send(self._line, ["loaded", None])
        if check is None:
            self._report(cause="")
        threading.Thread(target=self._await_stop, daemon=True).start()
        try:
            result = check()
            if inspect.iscoroutine(result):
                import asyncio

                result = asyncio.run(result)
        except BaseException as error:
            causes = {AssertionError: "assertion", SystemExit: "exit", MemoryError: "memory"}
            cause = next((causes[kind] for kind in causes if isinstance(error, kind)), "exception")
            # A name that the check itself lacks is its author's slip, whoever led it there.
            if type(error) is NameError and TRACE not in vars(error):
                cause = "typo"
            self._give_up(cause, "", error)
        if self._measure != "value" and type(result).__name__ in ("bool", "bool_") and not result:
            self._give_up("assertion", "the check returned False")
        self._report(cause="", **self._measured(result))

    def _load(self, source: bytes) -> Callable[[], Any]:
        witness = self._witness = Witness(source)
        linecache.cache[FILENAME] = (0, None, [f"{line}\n" for line in witness.lines], FILENAME)
        if self._measure == "time":
            nodes = ast.walk(witness.tree)
            asked = any(isinstance(node, ast.Attribute) and node.attr == "timed" for node in nodes)
            self._session.stopwatch = Stopwatch(True, only_when_asked=asked)
        module = sys.modules["check"] = types.ModuleType("check")
        exec(witness.compile(vars(module)), vars(module))
        check = vars(module).get("check")
        if not callable(check):
            raise TypeError("a check must define check(candidate) or check(candidate, box)")
        if inspect.isgeneratorfunction(check) or inspect.isasyncgenfunction(check):
            raise TypeError("check() must not yield, since its body would never run")
        if inspect.iscoroutinefunction(check):
            import asyncio  # noqa: F401 (now, so that the candidate is told to import it too)
        given = (Candidate(self._session), Box(self._session))
        signature = inspect.signature(check)
        for arguments in (
            (given, given[:1]) if "box" in signature.parameters else (given[:1], given)
        ):
            with suppress(TypeError):
                signature.bind(*arguments)
                return lambda: check(*arguments)
        raise TypeError(f"check{signature} must take (candidate) or (candidate, box)")

    def _measured(self, result: Any) -> dict[str, Any]:
        session = self._session
        if self._measure == "time":
            if not (seconds := session.stopwatch.seconds):
                self._give_up("measure", "the check timed no call to the candidate")
            return {"value": seconds, "overhead": min(session.stopwatch.overhead, seconds)}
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
        if not lines or self._witness is None:
            return ""
        return f"line {lines[-1]}: {self._witness.statement(lines[-1])}"

    def _explain(self, error: BaseException) -> list[str]:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == FILENAME]
        message, remote = text_of(error), vars(error).get(TRACE)
        summary = f"{type(error).__name__}: {message}".removesuffix(": ")
        if isinstance(error, SyntaxError) and error.text:
            summary += f"\n  {error.text.strip()}"
        values = self._witness.values(lines[-1]) if lines and self._witness else []
        values = [f"  {value}" for value in values]
        if isinstance(error, AssertionError) and remote is None and lines:
            return [self._where(lines), *values, message and f"  {message}"]
        inside = [f"  in {line}" for line in (remote or "").splitlines()]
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
            detail = "\n".join(filter(None, story))[:4000]
            self._report(cause=cause, detail=detail, where=where, closed=closed)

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


def main(parcel: dict[str, Any], files: list[int]) -> None:
    _Trial(socket.socket(fileno=files[0]), parcel["measure"]).run(parcel["source"])

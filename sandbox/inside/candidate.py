"""The candidate's process: loads its module and does what the check asks. It is not trusted."""

import gc
import importlib
import operator
import threading
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any

from . import context, kept, lending, loading, operations, views
from .channel import Channel
from .frames import KEEP, SIGNAL, STAGED, TIMED, VALUE, Broken, Frame
from .peer import Peer
from .values import Table


def _call(target: Any, arguments: Any, keywords: Any, *settings: context.Settings) -> Any:
    if not settings:
        return operations.call(target, arguments, keywords)
    with context.applied(*settings):
        return operations.call(target, arguments, keywords)


def _call_each(target: Any, columns: list[list[Any]], *settings: context.Settings) -> Any:
    return _call(operations.call_each, (target, columns), (), *settings)


class _Candidate(Peer):
    is_check = False

    def __init__(self, module: str, files: list[int]) -> None:
        super().__init__(*files)
        self._kept = kept.Kept(self)
        self._verbs: dict[str, Callable[..., Any]] = {
            **operations.ALL,
            "call": _call,
            "call_each": _call_each,
            "load": lambda: loading.load(module),
            "import": lambda name: bool(importlib.import_module(name)),
            "ping": lambda *_: None,
            "lend": lending.serve,
            "view": views.view,
            "state": views.state,
            "exchange": self._kept.serve,
            "metered": self._metered,
        }

    def perform(self, verb: str, operands: tuple[Any, ...]) -> Any:
        return self._verbs[verb](*operands)

    def lost(self, error: Broken) -> BaseException:
        return ConnectionError("the link to the check is closed")

    def _metered(self, verb: str, target: Any, *operands: Any) -> tuple[Any, float]:
        stored = verb == "get" and operands[0] in getattr(target, "__dict__", ())
        action, began = self._verbs[verb], perf_counter()
        return action(target, *operands), 0.0 if stored else perf_counter() - began

    def respond(
        self, channel: Channel, frame: Frame, request: tuple[Any, ...], table: Table
    ) -> None:
        if frame.flags & TIMED:
            self._respond_in_stages(channel, frame, request, table)
            return
        before = kept.references(table) if frame.flags & KEEP else []
        value, failed = self.attempt(request)
        holds = bool(before) and any(map(operator.gt, kept.references(table), before))
        answer = self.answer(frame.ident, value, failed, table)
        if holds and answer.kind == VALUE and not answer.flags:
            self._kept.add(frame.ident, table)
            answer = answer._replace(flags=KEEP)
        channel.send(answer)

    def _respond_in_stages(
        self, channel: Channel, frame: Frame, request: tuple[Any, ...], table: Table
    ) -> None:
        """Under the clock, pause after unpacking the question and before packing the answer."""
        signal = Frame(SIGNAL, 0, frame.ident)
        if frame.flags & STAGED:
            if len(frame.text) > 2**16:
                # Unpacking made the collector due, which is not the candidate's cost.
                gc.collect()
            channel.send(signal)
            channel.wait(frame.ident)
        value, failed = self.attempt(request)
        if table.containers or not (value is None or type(value) in (bool, int, float)):
            channel.send(signal)
            channel.wait(frame.ident)
        channel.send(self.answer(frame.ident, value, failed, table))


def main(module: str, files: list[int]) -> None:
    with suppress(Broken):
        _Candidate(module, files).channel().wait(0)
    # To exit would look like a fault of the candidate's, when it is the check that has gone.
    threading.Event().wait()

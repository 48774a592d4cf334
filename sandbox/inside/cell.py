"""One cell, as the supervisor runs it: set up the program, then run a command or serve a check."""

import os
import select
import signal
import socket
import time
from contextlib import suppress
from typing import Any

from . import archive, host, kernel, layout, outcomes, post, users
from .commands import Commands
from .order import CANDIDATE_FOLDERS, Order
from .outcomes import Report, ending
from .side import Side
from .watch import Fault, Watch

_LEAST_TIME_TO_LOAD = 10


class Cell:
    def __init__(self, order: Order, check: Side, candidate: Side) -> None:
        self._order, self._check, self._candidate = order, check, candidate
        self._watch = Watch(order, check, candidate)
        self._commands = Commands(order, candidate, self._watch)
        self._stage = "load"
        self._report: Report = {}
        self._line: socket.socket | None = None
        self._inputs: list[int] = []
        self._runs: set[socket.socket] = set()
        self._checks_side = candidate if order.one_process else check
        self._began = time.monotonic()

    def run(self) -> dict[str, Any]:
        """The outcome, and whether a stall puts it in doubt."""
        order, watch = self._order, self._watch
        self._check.prepare(order)
        self._candidate.prepare(order)
        if self._candidate.uid and self._check.uid:
            users.register(self._candidate.uid, self._check.uid)
        try:
            report = self._run()
        except Fault as fault:
            watch.notice_stall()
            report = self._explain(fault)
        seconds = time.monotonic() - self._began
        # Files can be copied, but not a server that the setup left running.
        copyable = order.take_snapshot and not report["cause"] and not watch.running()
        self._candidate.kill()
        self._check.kill()
        watch.drain()
        if not report["cause"] and not order.setup:
            try:
                watch.note_children()
            except Fault as fault:
                report = {**report, "cause": fault.cause, "detail": fault.detail}
        outcome = {**outcomes.describe(report, self._stage, order, watch), "seconds": seconds}
        stalled = outcomes.in_doubt(report, order, watch)
        if copyable and not stalled:
            host.send_snapshot(CANDIDATE_FOLDERS)
        if order.keep_inputs and outcome["kind"] == "passed":
            host.send_inputs(*self._inputs)
        post.close(*self._inputs)
        if order.command is not None and self._stage == "testing" and not order.measure:
            if order.reports:
                outcome["report"] = self._commands.read_report()
            else:
                outcome["suite"] = self._commands.read_suite(order.command)
        watch.close()
        for each in filter(None, (self._line, *self._runs)):
            each.close()
        return {"outcome": outcome, "stalled": stalled}

    def _run(self) -> Report:
        order = self._order
        layout.lay_out(order, self._candidate.uid)
        if order.inputs or order.keep_inputs:
            self._inputs = [host.fetch_inputs(order.inputs)]
        self._watch.start()
        if order.take_snapshot:
            self._set_up()
            return {"cause": ""}
        if order.command is None:
            report = self._run_check()
        else:
            self._set_up()
            self._stage = "testing"
            report = self._commands.test(order.command)
        if report["cause"] == "link" and report.get("closed"):
            # A link most often breaks because the candidate is dying, which is the better story.
            self._watch.linger(1)
        self._watch.inspect()
        return report

    def _set_up(self) -> None:
        if self._order.setup:
            self._stage = "setup"
            self._commands.set_up(self._order.setup)
            self._began = time.monotonic()

    def _run_check(self) -> Report:
        order = self._order
        if order.one_process:
            self._set_up()
        self._stage = "reading" if order.check is not None else "load"
        self._line, theirs = post.pair()
        self._line.setblocking(False)
        parcel = {
            "role": "check",
            "source": order.check,
            "files": order.check_files,
            "data": order.data,
            "measure": order.measure,
            "one_process": order.one_process,
            "module": order.module,
            "keep_inputs": order.keep_inputs,
        }
        with theirs:
            files = [theirs.fileno(), *self._inputs]
            self._checks_side.spawn(parcel, self._watch.streams, files, self._check_ended)
        self._watch.on(self._line.fileno(), self._hear_check)
        self._watch.allow(max(order.timeout, _LEAST_TIME_TO_LOAD), "loading the check")
        self._watch.until(lambda: self._report)
        return self._report

    def _check_ended(self, code: int, most: int) -> None:
        if not self._report:
            if self._order.one_process and self._stage != "reading":
                self._candidate_ended(code, most)
            raise Fault("died", f"the check's process {ending(code)}")

    def _candidate_ended(self, code: int, _: int) -> None:
        raise Fault("exit" if code >= 0 else "died", f"the candidate {ending(code)}")

    def _hear_check(self) -> None:
        """A check is untrusted too: what it sends may be anything, and it may never read."""
        assert self._line is not None
        try:
            message, files = post.receive(self._line)
            if message is None:
                self._watch.forget(self._line.fileno())
                return
            try:
                self._serve(message[0], message[1], files)
            finally:
                post.close(*files)
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            raise Fault("died", "the check broke its line to the sandbox") from error

    def _serve(self, verb: str, body: Any, files: list[int]) -> None:
        """Requests that need an answer bring a socket for it, as their first file."""
        if verb == "report":
            self._report = {**body, "cause": str(body["cause"])}
        elif verb == "loaded" and self._stage == "load":
            self._stage = "testing"
            self._watch.allow(self._order.timeout, "the check")
        elif verb == "start" and self._stage in ("reading", "load"):
            if not self._order.one_process:
                self._set_up()
            self._stage = "load"
            self._watch.allow(max(self._order.timeout, _LEAST_TIME_TO_LOAD), "loading")
            self._start_candidate(files)
        elif verb == "crash":
            if self._order.one_process:
                raise Fault("one_process", "box.crash() needs the candidate in its own process")
            self._watch.inspect()
            self._candidate.kill()
            for run in list(self._runs):
                self._answer(run, -signal.SIGKILL)
            self._start_candidate(files)
        elif verb == "source":
            self._lay_source(self._reply_socket(files))
        elif verb == "run":
            self._run_for_check(files, None if body is None else float(body))

    def _lay_source(self, reply: socket.socket) -> None:
        order, base = self._order, []
        root = "/tmp/.source" if order.one_process else "/check/source"
        parcel = {"role": "source", "files": order.files, "removed": order.removed, "root": root}
        if order.base:
            # A copy, since no cell may hold what later cells start from.
            with self._watch.paused():
                original, base = host.fetch(order.base), [kernel.memory_file()]
                archive.copy(original, 0, os.fstat(original).st_size, base[0])

        def ended(code: int, _: int) -> None:
            if code:
                raise Fault("disk", "there was no room for box.source")
            self._answer(reply, root)

        self._checks_side.spawn(parcel, self._watch.streams, base, ended)
        post.close(*base)

    def _start_candidate(self, files: list[int]) -> None:
        if module := not self._order.one_process and self._order.module:
            parcel = {"role": "candidate", "module": module}
            self._candidate.spawn(parcel, self._watch.streams, files[1:3], self._candidate_ended)
        self._answer(self._reply_socket(files), bool(module))

    def _run_for_check(self, files: list[int], timeout: float | None) -> None:
        reply = self._reply_socket(files)
        if len(self._runs) > self._order.processes or len(files) != 5:
            raise Fault("processes", "the check ran too many commands at once")

        def ended(code: int, most: int) -> None:
            self._answer(reply, code)
            self._watch.note_exit(most)

        # The command line comes in a file, which only the new, confined process reads.
        self._candidate.spawn({"role": "command"}, files[1:4], files[4:], ended, timeout)

    def _reply_socket(self, files: list[int]) -> socket.socket:
        reply = socket.fromfd(files[0], socket.AF_UNIX, socket.SOCK_SEQPACKET)
        reply.setblocking(False)
        self._runs.add(reply)
        return reply

    def _answer(self, reply: socket.socket, value: object) -> None:
        self._runs.discard(reply)
        with reply, suppress(OSError):
            post.send(reply, [value])

    def _explain(self, fault: Fault) -> Report:
        """Ask the check where it was and what it had called, if it can still say."""
        if self._line is not None and self._stage == "testing" and not self._report:
            with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
                post.send(self._line, ["stop"])
                if not self._order.one_process:
                    self._candidate.kill()
                if select.select([self._line], [], [], 1)[0]:
                    message, files = post.receive(self._line)
                    post.close(*files)
                    self._report = dict(message[1]) if message[0] == "report" else {}
        detail = "\n".join(filter(None, (fault.detail, str(self._report.get("where", "")))))
        # A link that broke because the candidate died was not tampered with.
        cheat = self._report.get("cheat") is True and self._report.get("cause") != "link"
        return {**self._report, "cause": fault.cause, "detail": detail, "cheat": cheat}

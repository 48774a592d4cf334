"""One cell, as the supervisor runs it: set up the program, then run a command or serve a check."""

import json
import math
import re
import select
import signal
import socket
import time
from contextlib import suppress
from typing import Any

from . import folders, kernel, post
from .order import Order, check_memory
from .side import Side
from .watch import MEMORY_RESOLUTION, Fault, Watch

Report = dict[str, Any]

_LEAST_TIME_TO_LOAD = 10
_TIME_TO_READ_A_SUITE = 30
_COMMAND_OVERHEAD = 0.005
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")
# Whose loss it is, by the stage that the cell had reached.
_KINDS = {"reading": "broken", "setup": "invalid", "load": "invalid", "testing": "failed"}


def _ending(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was killed by signal {-code} ({signal.strsignal(-code)})"


def _text(value: object, most: int) -> str:
    """Bounded, free of addresses, and fit to be written as UTF-8."""
    return _ADDRESS.sub("", str(value))[:most].encode(errors="backslashreplace").decode()


def _texts(values: object) -> list[str]:
    return [_text(each, 500) for each in values[-8:]] if isinstance(values, list) else []


class Cell:
    def __init__(self, order: Order, check: Side, candidate: Side) -> None:
        self._order, self._check, self._candidate = order, check, candidate
        self._watch = Watch(order, check, candidate)
        self._stage = "load"
        self._report: Report = {}
        self._line: socket.socket | None = None
        self._runs: set[socket.socket] = set()
        self._checks_side = candidate if order.one_process else check
        self._began = time.monotonic()

    def run(self) -> Report:
        order = self._order
        self._check.prepare(order, check_memory(order.memory))
        self._candidate.prepare(order, order.memory)
        try:
            self._lay_files()
            report = self._run_check() if order.command is None else self._run_command()
            if report["cause"] == "link":
                self._await_death()
            self._watch.inspect()
        except Fault as fault:
            report = self._explain(fault)
        seconds = time.monotonic() - self._began
        self._candidate.kill()
        self._check.kill()
        self._watch.drain()
        outcome = {**self._outcome(report), "seconds": seconds}
        if order.command is not None and self._stage == "testing" and not order.measure:
            outcome["suite"] = self._read_suite(order.command)
        self._watch.close()
        for each in filter(None, (self._line, *self._runs)):
            each.close()
        return outcome

    def _lay_files(self) -> None:
        try:
            for files in (self._order.files, self._order.overlay):
                folders.lay(files, "/candidate", self._candidate.uid)
        except OSError as error:
            raise Fault("load", f"the files could not be written: {error.strerror}") from error

    def _shell(self, command: str, **extra: Any) -> int:
        return self._await({"role": "command", "argv": ["/bin/sh", "-c", command], **extra})

    def _await(self, parcel: dict[str, Any], *files: int) -> int:
        """Run a process on the candidate's side to its end, and return its exit code."""
        ended: list[tuple[int, int]] = []
        self._candidate.spawn(parcel, self._watch.streams, files, lambda *end: ended.append(end))
        self._watch.until(lambda: ended)
        self._watch.note_exit(ended[0][1])
        return ended[0][0]

    def _printed(self, lines: int) -> list[str]:
        self._watch.inspect()
        return self._watch.tail.decode(errors="replace").strip().splitlines()[-lines:]

    def _set_up(self) -> None:
        if setup := self._order.setup:
            self._stage = "setup"
            self._watch.memory_limit = check_memory(self._order.memory)
            self._watch.allow(self._order.setup_timeout, "setup")
            if code := self._shell(setup):
                raise Fault("setup", "\n".join([f"`{setup}` {_ending(code)}", *self._printed(12)]))
            self._watch.memory_limit, self._watch.peak = self._order.memory, 0
            self._began = time.monotonic()

    def _read_suite(self, command: str) -> Any:
        """The runner's report is the candidate's to write, so a confined process reads it."""
        with open(kernel.memory_file(), "rb") as report:
            self._watch.memory_limit = check_memory(self._order.memory)
            self._watch.allow(_TIME_TO_READ_A_SUITE, "")
            try:
                self._await({"role": "suite", "command": command}, report.fileno())
                report.seek(0)
                return json.loads(report.read(2**27))
            except (Fault, ValueError, RecursionError):
                return None
            finally:
                self._candidate.kill()

    def _run_command(self) -> Report:
        order, command = self._order, self._order.command or ""
        self._set_up()
        self._stage = "testing"
        self._watch.allow(order.timeout, "the command")
        began = time.perf_counter()
        # Laid once more, since the setup was the candidate's and could have changed them.
        overlay = order.overlay if order.setup else {}
        code = self._shell(command, overlay=overlay, suite=not order.measure)
        value = time.perf_counter() - began
        if code:
            detail = "\n".join([f"`{command}` {_ending(code)}", *self._printed(8)])
            return {"cause": "exit", "detail": detail}
        if order.measure == "value":
            try:
                return {"cause": "", "value": float("".join(self._printed(1)))}
            except ValueError:
                return {"cause": "measure", "detail": "the last line printed is not a number"}
        overhead = _COMMAND_OVERHEAD if order.measure == "time" else 0
        return {"cause": "", "value": value, "overhead": overhead}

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
            "measure": order.measure,
            "one_process": order.one_process,
            "module": order.module,
        }
        with theirs:
            self._checks_side.spawn(
                parcel, self._watch.streams, [theirs.fileno()], self._check_ended
            )
        self._watch.on(self._line.fileno(), self._hear_check)
        self._watch.allow(max(order.timeout, _LEAST_TIME_TO_LOAD), "loading the check")
        self._watch.until(lambda: self._report)
        return self._report

    def _check_ended(self, code: int, most: int) -> None:
        if not self._report:
            if self._order.one_process and self._stage != "reading":
                self._candidate_ended(code, most)
            raise Fault("died", f"the check's process {_ending(code)}")

    def _candidate_ended(self, code: int, _: int) -> None:
        raise Fault("exit" if code >= 0 else "died", f"the candidate {_ending(code)}")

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
            self._run_for_check(files)

    def _lay_source(self, reply: socket.socket) -> None:
        root = "/tmp/.source" if self._order.one_process else "/check/source"
        parcel = {"role": "source", "files": self._order.files, "root": root}
        self._checks_side.spawn(
            parcel, self._watch.streams, (), lambda *_: self._answer(reply, root)
        )

    def _start_candidate(self, files: list[int]) -> None:
        if module := not self._order.one_process and self._order.module:
            parcel = {"role": "candidate", "module": module}
            self._candidate.spawn(parcel, self._watch.streams, files[1:3], self._candidate_ended)
        self._answer(self._reply_socket(files), bool(module))

    def _run_for_check(self, files: list[int]) -> None:
        reply = self._reply_socket(files)
        if len(self._runs) > self._order.processes or len(files) != 5:
            raise Fault("processes", "the check ran too many commands at once")

        def ended(code: int, most: int) -> None:
            self._answer(reply, code)
            self._watch.note_exit(most)

        # The command line comes in a file, which only the new, confined process reads.
        self._candidate.spawn({"role": "command"}, files[1:4], files[4:], ended)

    def _reply_socket(self, files: list[int]) -> socket.socket:
        reply = socket.fromfd(files[0], socket.AF_UNIX, socket.SOCK_SEQPACKET)
        reply.setblocking(False)
        self._runs.add(reply)
        return reply

    def _answer(self, reply: socket.socket, value: object) -> None:
        self._runs.discard(reply)
        with reply, suppress(OSError):
            post.send(reply, [value])

    def _await_death(self) -> None:
        """A link most often breaks because the candidate is dying, which is the better story."""
        if self._report.get("closed"):
            end = time.monotonic() + 1
            self._watch.allow(math.inf, "")
            self._watch.until(lambda: time.monotonic() > end)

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

    def _outcome(self, report: Report) -> Report:
        output = _text(self._watch.tail.decode(errors="replace"), 2**13)
        common = {"output": output, "notes": _texts(report.get("notes"))}
        if not report["cause"] and self._order.measure:
            report = self._measured(report)
        if not report["cause"]:
            numbers = ("value", "overhead") if self._order.measure else ()
            return {"kind": "passed", **common, **{key: report[key] for key in numbers}}
        cause = _text(report["cause"], 20)
        kind = {"typo": "broken", "one_process": "error"}.get(cause, _KINDS[self._stage])
        if kind == "error" and not self._order.one_process:
            kind = _KINDS[self._stage]
        if self._stage != "testing" and kind != "error" and cause != "timeout":
            cause = "setup" if self._stage == "setup" else "load"
        return {
            "kind": kind,
            "cause": cause,
            "detail": _text(report.get("detail", ""), 2**12),
            "calls": _texts(report.get("calls")),
            "cheat": report.get("cheat") is True,
            **common,
        }

    def _measured(self, report: Report) -> Report:
        value, overhead = report.get("value"), report.get("overhead")
        overhead = overhead if isinstance(overhead, int | float) and 0 < overhead < 1e300 else 0
        if self._order.measure == "memory":
            # One page stands for "too little to see": a ratio needs a positive number.
            value, overhead = max(self._watch.peak, 4096), overhead + MEMORY_RESOLUTION
        if isinstance(value, int | float) and 0 <= value < 1e308:
            return {"cause": "", "value": value, "overhead": overhead}
        detail = f"the measure must be a finite number, zero or more, not {value!r}"
        return {"cause": "measure", "detail": detail, "calls": report.get("calls")}

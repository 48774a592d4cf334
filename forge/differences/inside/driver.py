"""Has workers run the inputs, and replaces one that dies or hangs. It imports no user's code."""

from __future__ import annotations

import base64
import json
import os
import select
import signal
import sys
import time
import zlib
from contextlib import suppress
from typing import Any

from .comparing import LIMIT, TIMEOUT
from .running import OUTPUT
from .worker import LOADING, Ledger, work

_TIMED_OUT = 124
_MOST_HANGS = 3
_MOST_DEATHS = 50
_MOST_OUTPUT = 2**24
_TIME_TO_LOAD = 120


def observe(folder: str) -> tuple[dict[str, Any], Ledger, bool]:
    """The order with its inputs, their outcomes, and whether any ran out of time."""
    with open(f"{folder}/order.json") as file:
        order = json.load(file)
    with open(f"{folder}/inputs", "rb") as packed:
        inputs = json.loads(zlib.decompress(packed.read()))
    if order["indexes"] is not None:
        inputs = [inputs[index] for index in order["indexes"]]
    ledger = Ledger(order, len(inputs))
    return {**order, "inputs": inputs}, ledger, bool(_run_all(order, inputs, ledger))


def main(folder: str, report: str) -> None:
    order, ledger, hangs = observe(folder)
    with open(report, "ab") as sink:
        sink.write(encoded(order, ledger) + b"\n")
    sys.exit(_TIMED_OUT if hangs else 0)


def encoded(order: dict[str, Any], ledger: Ledger) -> bytes:
    found: dict[str, Any] = {
        "indexes": order["indexes"],
        "count": len(ledger.kinds),
        "unshared": order.get("unshared", ()),
        "missing_keys": order.get("missing_keys", False),
        **ledger.notes(),
    }
    numbers = b"".join(map(bytes, (ledger.digests, ledger.kinds, ledger.loose)))
    return base64.b64encode(zlib.compress(json.dumps(found).encode() + b"\n" + numbers, 1))


def _run_all(order: dict[str, Any], inputs: list[Any], ledger: Ledger) -> int:
    programs, deadline = order["form"] == "programs", time.monotonic() + order["budget"]
    start = hangs = deaths = 0
    while start < len(inputs) and time.monotonic() < deadline:
        ledger.position[0] = LOADING
        ending = _supervise(order, inputs, start, ledger, deadline)
        at = ledger.position[0]
        hangs += ending.startswith(TIMEOUT)
        if at == LOADING:
            ledger.note("unloaded", 1, ending)
            break
        if not ledger.kinds[at] and time.monotonic() < deadline:
            statuses = dict(ledger.notes().get("status", ()))
            ledger.enter(at, _ending(statuses[at]) if at in statuses else ending, True)
            deaths += 1
        # A hang is dear in proportion to the time allowed.
        too_many = hangs >= _MOST_HANGS and hangs * order["seconds"] >= 10
        if not programs and (too_many or deaths >= _MOST_DEATHS):
            break
        start = at + 1
    return hangs or int(time.monotonic() >= deadline)


def _supervise(
    order: dict[str, Any], inputs: list[Any], start: int, ledger: Ledger, deadline: float
) -> str:
    """Run one worker, and say how it ended."""
    ended, alive = os.pipe()
    if not (pid := os.fork()):
        try:
            os.setsid()
            for stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            work(order, inputs, start, ledger)
        finally:
            os._exit(0)
    os.close(alive)
    at, since, ending = LOADING, time.monotonic(), ""
    while not ending:
        if select.select([ended], [], [], 0.05)[0]:
            time.sleep(0.001)
        done, status = os.waitpid(pid, os.WNOHANG)
        now = time.monotonic()
        allowed = max(order["seconds"], _TIME_TO_LOAD * (at == LOADING))
        if done:
            ending = _ending(status)
        elif ledger.position[0] != at:
            at, since = ledger.position[0], now
        elif now - since > allowed:
            ending = f"{TIMEOUT}{allowed:g} s"
        elif _printed() > _MOST_OUTPUT:
            ending = LIMIT + "output"
        if now > deadline:
            ending = ending or f"{TIMEOUT}{order['budget']:g} s"
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    with suppress(OSError):
        os.waitpid(pid, 0)
    with suppress(OSError):
        os.remove(OUTPUT)
    os.close(ended)
    return ending


def _printed() -> int:
    """The worker removes the file after each program, so it may go at any moment."""
    try:
        return os.path.getsize(OUTPUT)
    except OSError:
        return 0


def _ending(status: int) -> str:
    if not os.WIFSIGNALED(status):
        return f"ends its process with code {os.WEXITSTATUS(status)}"
    if os.WTERMSIG(status) == signal.SIGKILL:
        return LIMIT + "it was killed"
    return f"crashes with signal {os.WTERMSIG(status)} ({signal.strsignal(os.WTERMSIG(status))})"

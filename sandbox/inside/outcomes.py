"""Turns how a cell ended into the fields of an `Outcome`."""

import re
import signal
from typing import Any

from .order import Order
from .watch import MEMORY_RESOLUTION, Watch

Report = dict[str, Any]

_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}")
# Whose loss it is, by the stage that the cell had reached.
_KINDS = {"reading": "broken", "setup": "invalid", "load": "invalid", "testing": "failed"}
# No pause of the machine can bring these about.
_CERTAIN = ("memory", "disk", "processes", "output", "link", "typo", "one_process")


def ending(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    return f"was killed by signal {-code} ({signal.strsignal(-code)})"


def in_doubt(report: Report, order: Order, watch: Watch) -> bool:
    """Whether the worker stood still for a while, and that could have changed the outcome."""
    if not watch.stalled or report.get("cheat") is True:
        return False
    if not report["cause"]:
        return order.take_snapshot or order.measure in ("time", "value")
    return report["cause"] not in _CERTAIN


def describe(report: Report, stage: str, order: Order, watch: Watch) -> Report:
    output = _text(watch.tail.decode(errors="replace"), 2**13)
    common = {"output": output, "notes": _texts(report.get("notes"))}
    if not report["cause"] and order.measure:
        report = _measured(report, order, watch)
    if not report["cause"]:
        numbers = ("value", "overhead") if order.measure else ()
        return {"kind": "passed", **common, **{key: report[key] for key in numbers}}
    cause, detail = _text(report["cause"], 20), _text(report.get("detail", ""), 2**12)
    kind = "broken" if cause == "typo" else _KINDS[stage]
    if cause == "one_process" and order.one_process:
        kind = "error"
    elif in_doubt(report, order, watch):
        cause, detail = "timeout", f"{detail}\nthe worker stood still for {watch.stalled:.0f} s"
    elif stage in ("reading", "load") and cause != "timeout":
        cause = "load"
    return {
        "kind": kind,
        "cause": cause,
        "detail": detail,
        "calls": _texts(report.get("calls")),
        "cheat": report.get("cheat") is True,
        **common,
    }


def _measured(report: Report, order: Order, watch: Watch) -> Report:
    value, overhead = report.get("value"), report.get("overhead")
    overhead = overhead if isinstance(overhead, int | float) and 0 < overhead < 1e300 else 0
    if order.measure == "memory":
        # One page stands for "too little to see": a ratio needs a positive number.
        value, overhead = max(watch.peak, 4096), overhead + MEMORY_RESOLUTION
    if isinstance(value, int | float) and 0 <= value < 1e308:
        return {"cause": "", "value": value, "overhead": overhead}
    detail = f"the measure must be a finite number, zero or more, not {value!r}"
    return {"cause": "measure", "detail": detail, "calls": report.get("calls")}


def _text(value: object, most: int) -> str:
    """Bounded, free of addresses, and fit to be written as UTF-8."""
    return _ADDRESS.sub("", str(value))[:most].encode(errors="backslashreplace").decode()


def _texts(values: object) -> list[str]:
    return [_text(each, 500) for each in values[-8:]] if isinstance(values, list) else []

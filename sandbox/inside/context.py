"""What the check has set up around a call: decimal precision, caught warnings, captured output."""

import decimal
import io
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

Settings = tuple[Any, ...]
"""Precision and rounding, then where to send warnings, stdout and stderr. None leaves one alone."""

# `catch_warnings` puts another list in this one's place.
_USUAL_FILTERS = warnings.filters


def _warn(message: Warning) -> None:
    warnings.warn(message, stacklevel=1)


def current() -> Settings | None:
    """None if the check has changed nothing."""
    now, usual = decimal.getcontext(), decimal.DefaultContext
    digits = now.prec, now.rounding
    settings = (
        None if digits == (usual.prec, usual.rounding) else digits,
        None if warnings.filters is _USUAL_FILTERS else _warn,
        None if sys.stdout is sys.__stdout__ else getattr(sys.stdout, "write", None),
        None if sys.stderr is sys.__stderr__ else getattr(sys.stderr, "write", None),
    )
    return settings if any(settings) else None


@contextmanager
def applied(settings: Settings) -> Iterator[None]:
    digits, warn, *writers = settings
    with ExitStack() as stack:
        if digits:
            stack.enter_context(decimal.localcontext(prec=digits[0], rounding=digits[1]))
        if warn:
            stack.enter_context(_warnings_to(warn))
        for write, redirect in zip(writers, (redirect_stdout, redirect_stderr), strict=True):
            if write:
                stack.enter_context(redirect(_Forwarded(write)))
        yield


class _Forwarded(io.StringIO):
    def __init__(self, write: Callable[[str], object]) -> None:
        super().__init__()
        self._write = write

    def write(self, text: str) -> int:
        self._write(text)
        return len(text)


@contextmanager
def _warnings_to(warn: Callable[[Warning | str], None]) -> Iterator[None]:
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            yield
    finally:
        for each in caught:
            warn(each.message)

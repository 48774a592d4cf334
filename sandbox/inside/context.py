"""Settings of the check's that a call should run under: its decimal context and warning filters."""

import decimal
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Settings = tuple[tuple[int, str] | None, Callable[[Warning], None] | None]

# `catch_warnings` puts another list in this one's place.
_USUAL_FILTERS = warnings.filters


def _warn(message: Warning) -> None:
    warnings.warn(message, stacklevel=1)


def current() -> Settings | None:
    """None if the check has changed nothing."""
    now, usual = decimal.getcontext(), decimal.DefaultContext
    digits = now.prec, now.rounding
    changed = digits != (usual.prec, usual.rounding)
    catching = warnings.filters is not _USUAL_FILTERS
    if changed or catching:
        return digits if changed else None, _warn if catching else None
    return None


@contextmanager
def applied(settings: Settings) -> Iterator[None]:
    digits, warn = settings
    caught: list[warnings.WarningMessage] = []
    try:
        with ExitStack() as stack:
            if digits:
                stack.enter_context(decimal.localcontext(prec=digits[0], rounding=digits[1]))
            if warn:
                caught = stack.enter_context(warnings.catch_warnings(record=True))
                warnings.simplefilter("always")
            yield
    finally:
        for each in caught:
            if warn and isinstance(each.message, Warning):
                warn(each.message)

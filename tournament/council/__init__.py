"""Ask several models at once. `Council` gives opinions; `tournament.decide` gives evidence."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tournament.council.budget import Plan
    from tournament.council.calls import Member
    from tournament.council.council import Council
    from tournament.council.manifest import Manifest, Receipt
    from tournament.council.results import (
        Conflict,
        CouncilResult,
        CouncilVerdict,
        MemberAnswer,
        Position,
        Readiness,
        Round,
        StreamEvent,
        Vote,
    )
    from tournament.council.status import ProviderStatus, Setup, check_setup

__all__ = [
    "Conflict",
    "Council",
    "CouncilResult",
    "CouncilVerdict",
    "Manifest",
    "Member",
    "MemberAnswer",
    "Plan",
    "Position",
    "ProviderStatus",
    "Readiness",
    "Receipt",
    "Round",
    "Setup",
    "StreamEvent",
    "Vote",
    "check_setup",
]

# In order of weight, so that a name costs no more to import than it must.
_HOMES = ("calls", "manifest", "results", "budget", "status", "council")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := importlib.import_module(f"{__name__}.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""Ask several models at once. `Council` gives opinions; `tournament.decide` gives evidence."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tournament.council.ask.council import Council
    from tournament.council.ask.results import (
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
    from tournament.council.budget import Plan
    from tournament.council.providers.status import ProviderStatus, Setup, check_setup
    from tournament.domain.calls import Member
    from tournament.domain.manifest import Manifest, Receipt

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
_HOMES = (
    "domain.calls",
    "domain.manifest",
    "council.ask.results",
    "council.budget",
    "council.providers.status",
    "council.ask.council",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := importlib.import_module(f"tournament.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

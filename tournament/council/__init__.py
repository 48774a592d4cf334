"""Ask several models at once. `Council` gives opinions; `tournament.decide` gives evidence."""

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

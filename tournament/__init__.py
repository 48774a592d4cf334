"""Settle an engineering choice with executed checks: models propose, evidence decides.

Only the names in `__all__`, here and in `tournament.council` and `tournament.votes`, are public.
They are imported on first use, so that the command starts quickly.
"""

import importlib
import importlib.util
import os
import sys
from typing import TYPE_CHECKING, Any

from tournament.errors import (
    BudgetError,
    InputError,
    ProviderError,
    RecordError,
    SandboxError,
    TournamentError,
    WaitingForAnswers,
    WaitingForRatification,
)

if TYPE_CHECKING:
    from gate import Cell, Ruling, Scorecard
    from tournament.api import (
        decide,
        decide_async,
        draft,
        judge,
        plan,
        ratify,
        replay,
        replay_async,
        resume,
        resume_async,
    )
    from tournament.diagnosis import Finding, doctor
    from tournament.options import Progress
    from tournament.record.stages import Draft, Ratification
    from tournament.verdict import Replay, Verdict

__all__ = [
    "BudgetError",
    "Cell",
    "Draft",
    "Finding",
    "InputError",
    "Progress",
    "ProviderError",
    "Ratification",
    "RecordError",
    "Replay",
    "Ruling",
    "SandboxError",
    "Scorecard",
    "TournamentError",
    "Verdict",
    "WaitingForAnswers",
    "WaitingForRatification",
    "decide",
    "decide_async",
    "doctor",
    "draft",
    "judge",
    "plan",
    "ratify",
    "replay",
    "replay_async",
    "resume",
    "resume_async",
]

_HOMES = ("gate", "tournament.api", "tournament.diagnosis")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := importlib.import_module(home), name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _refuse_shadows() -> None:
    root = os.path.dirname(os.path.dirname(__file__))
    for name in ("gate", "forge", "sandbox"):
        loaded = sys.modules.get(name)
        spec = loaded.__spec__ if loaded else importlib.util.find_spec(name)
        found = spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), None))
        ours = os.path.realpath(os.path.join(root, name, "__init__.py"))
        if not found or os.path.realpath(found) != ours:
            raise ImportError(
                f"tournament needs its own package {name!r}, but {found or 'another module'} "
                "shadows it. Rename that module, or run tournament from an environment of its own."
            )


_refuse_shadows()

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
    from tournament.authoring.checkup import Checkup, check, check_async
    from tournament.authoring.editors import schema
    from tournament.authoring.scaffold import init
    from tournament.domain.constitution import Draft, Ratification
    from tournament.domain.options import Progress
    from tournament.domain.verdict import Replay, Verdict
    from tournament.evaluation.api import (
        EvaluationPlan,
        evaluate,
        export_evaluation,
        plan_evaluation,
        replay_evaluation,
    )
    from tournament.evaluation.calibration import Calibration, calibrate
    from tournament.evaluation.scores import Evaluation
    from tournament.library.comparisons import compare, compare_async, plan_comparison
    from tournament.library.decisions import (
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
    from tournament.library.doctor import Finding, doctor
    from tournament.library.results import Applied, Exported, apply, export
    from tournament.reports.rendering import report
    from tournament.skill.installing import Installation, install_skill

__all__ = [
    "Applied",
    "BudgetError",
    "Calibration",
    "Cell",
    "Checkup",
    "Draft",
    "Evaluation",
    "EvaluationPlan",
    "Exported",
    "Finding",
    "InputError",
    "Installation",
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
    "apply",
    "calibrate",
    "check",
    "check_async",
    "compare",
    "compare_async",
    "decide",
    "decide_async",
    "doctor",
    "draft",
    "evaluate",
    "export",
    "export_evaluation",
    "init",
    "install_skill",
    "judge",
    "plan",
    "plan_comparison",
    "plan_evaluation",
    "ratify",
    "replay",
    "replay_async",
    "replay_evaluation",
    "report",
    "resume",
    "resume_async",
    "schema",
]

_HOMES = {
    "gate": ("Cell", "Ruling", "Scorecard"),
    "tournament.authoring.checkup": ("Checkup", "check", "check_async"),
    "tournament.authoring.editors": ("schema",),
    "tournament.authoring.scaffold": ("init",),
    "tournament.library.comparisons": ("compare", "compare_async", "plan_comparison"),
    "tournament.library.results": ("Applied", "Exported", "apply", "export"),
    "tournament.library.doctor": ("Finding", "doctor"),
    "tournament.evaluation.api": (
        "Evaluation",
        "EvaluationPlan",
        "evaluate",
        "export_evaluation",
        "plan_evaluation",
        "replay_evaluation",
    ),
    "tournament.evaluation.calibration": ("Calibration", "calibrate"),
    "tournament.reports.rendering": ("report",),
    "tournament.skill.installing": ("Installation", "install_skill"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = next(
        (home for home, names in _HOMES.items() if name in names), "tournament.library.decisions"
    )
    return getattr(importlib.import_module(home), name)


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

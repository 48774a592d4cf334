"""Calls on a trivial subclass, which show whether a method's result keeps the caller's class."""

from collections.abc import Sequence

from forge.search.calls import Names, argument_list
from forge.search.plan import RECEIVER
from forge.search.trials import Trial

_MOST = 6


def subclass_trials(agreed: Sequence[Trial], names: Names) -> list[Trial]:
    """For one function. Each of `agreed` returns, and the smallest come first."""
    found = []
    for one in agreed[:: max(1, len(agreed) // _MOST)][:_MOST]:
        function = one.function
        if function.kind not in ("method", "property", "class"):
            break
        owner, _, name = function.name.rpartition(".")
        receiver = one.arguments.get(RECEIVER) or names.of(function.module, owner)
        call = f"({argument_list(function.parameters, one.arguments)})"
        call = name if function.kind == "property" else name + call
        text = f"result_keeps_subclass({receiver}, lambda sub: sub.{call})"
        found.append(Trial(function, one.arguments, text, probe="subclass", plain=one))
    return found


def loses_subclass(trial: Trial, old: str | None) -> bool:
    """Only old code can have promised it."""
    kept = trial.outcomes.get(old or "", "").startswith("returns True")
    return kept and any(text.startswith("returns False") for text in trial.outcomes.values())

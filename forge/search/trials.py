"""One generated input, and everyone's outcome on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from forge.differences.inside.comparing import alike, kind_of, raised
from forge.search.plan import Arguments, Function


@dataclass
class Trial:
    function: Function
    arguments: Arguments
    text: str
    outcomes: dict[str, str] = field(default_factory=dict)
    """By subject, of those who showed one."""
    unimported: set[str] = field(default_factory=set)
    probe: Literal["", "unhashable", "after", "changed", "subclass"] = ""
    """How it tries to break a cache or a subclass, if it does."""
    plain: "Trial | None" = None
    """The input that a probe was made from."""
    before: Arguments | None = None
    """Of the call that comes first."""

    def shown_by(self, among: Sequence[str]) -> bool:
        """By all who have the function, which the base does not if it is new."""
        having = [name for name in among if name not in self.unimported]
        return len(having) > 1 and all(name in self.outcomes for name in having)

    def groups(self, among: Sequence[str]) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """Who shares an outcome, each with that outcome's kind."""
        found: dict[str, list[str]] = {}
        for name in (name for name in among if name in self.outcomes):
            own = self.outcomes[name]
            found.setdefault(next((one for one in found if alike(one, own)), own), []).append(name)
        return tuple((kind_of(outcome), tuple(names)) for outcome, names in found.items())


def all_raise(trial: Trial) -> bool:
    return all(map(raised, trial.outcomes.values()))

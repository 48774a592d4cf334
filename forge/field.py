"""The candidates as scoring sees them."""

import dataclasses
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from forge.check_needs import crashes_candidate, imports_candidate
from forge.criteria import digest
from forge.results import CheckResults
from sandbox.jobs import Command, Program, Script


@dataclass(frozen=True)
class Field:
    """The candidates that can be run."""

    programs: Mapping[str, Program]
    reference: str | None = None
    trusted: bool = False
    lacks: Mapping[str, Collection[str]] = dataclasses.field(default_factory=dict)
    """By candidate, what its source names and the sandbox does not have."""
    results: Mapping[str, CheckResults] = dataclasses.field(default_factory=dict)
    """Of every criterion. A ruling's check reads those that showed its difference."""
    bundles_tests: bool = False
    """Whether one difference stands for several test functions, as in older records."""
    bounds_times: bool = True
    """Whether further runs can settle a doubted time or a hidden lead. In older records none do."""

    @property
    def order(self) -> list[str]:
        """By content, so that neither a name nor a place in the file can change a result."""
        return sorted(self.programs, key=lambda name: (digest(self.programs[name]), name))

    def through_proxy(self, test: Script | Command) -> bool:
        """Whether the test can be run a second way, in one process."""
        return imports_candidate(test) and not (self.trusted or crashes_candidate(test))

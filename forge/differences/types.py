"""An input on which candidates, or they and the base, behave differently, and the ruling on it.

Records store these, and `--json` prints them, so they only gain fields.
"""

from typing import Literal

from gate.frozen import Frozen, omitted


class OutcomeGroup(Frozen):
    outcome: str
    candidates: list[str]


class DifferenceRuling(Frozen):
    by: Literal["referees", "person", "decision"]
    """`decision`: a `same_as` criterion had already said who is right."""
    finding: Literal["required", "none", "either", "open"]
    """Only the outcomes in `right` will do; none will; any will; or the referees could not say."""
    right: list[str] = []
    reason: str = ""
    quotation: str = ""
    """From the task or the project's docs."""
    votes: str = ""
    """Such as "2 of 3"."""
    criterion: str | None = None
    """The required check that holds the candidates to it."""
    undecided: list[str] = []
    """Those of `right` that the referees neither upheld nor rejected. They stay open."""
    asked: bool = False
    """The task asks for a change here, so it is not shown to be done while this is open."""
    faulted: list[str] = []
    """Of an open one: outcomes that were found wrong, where no candidate is free of such faults."""
    allowed: list[str] = omitted([])
    """Of an open one, in a round of challengers: outcomes that were found right all the same."""


class Difference(Frozen):
    id: str
    input: str
    """The smallest input that shows it, or the name of the test or program that does."""
    count: int = 1
    """The inputs like it."""
    groups: list[OutcomeGroup]
    ruling: DifferenceRuling | None = None
    kind: Literal["test", "call", "program"] = "test"
    criterion: str = ""
    """The check that showed it."""
    program: str | None = None
    """For a call or a program: Python that prints the outcome when run in a candidate's folder."""
    index: int | None = None
    """For a call or a program: its place among the inputs of `criterion`."""
    breakage: bool = omitted(False)
    """For a test: it passes on the base, and a failure counts until a ruling accepts it."""
    tests: list[str] = omitted([])
    """For a test: every one that a ruling covers, `input` first. Older records name none."""

    @property
    def open(self) -> bool:
        return self.ruling is None or self.ruling.finding == "open" or bool(self.ruling.undecided)

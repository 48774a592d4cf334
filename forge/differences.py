"""An input on which candidates, or they and the base, behave differently."""

from gate.frozen import Frozen


class OutcomeGroup(Frozen):
    outcome: str
    candidates: list[str]


class Difference(Frozen):
    id: str
    input: str
    """The smallest input that shows it, or the name of the test that does."""
    count: int = 1
    """The inputs like it."""
    groups: list[OutcomeGroup]
    ruling: None = None
    """None while it is open."""

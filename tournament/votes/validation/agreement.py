"""What counts as the readers' agreeing. Without agreement, the witness is asked again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction

from tournament.domain.majority import majority_of
from tournament.votes.counting.ballots import BallotReading, Choice

Rule = Callable[[Sequence[BallotReading]], Choice | None]
"""Is given two readings or more, none of them failed, and returns the choice agreed on, if any."""


def unanimous(readings: Sequence[BallotReading]) -> Choice | None:
    """Every reader that answered."""
    choices = {reading.choice for reading in readings}
    return choices.pop() if len(choices) == 1 else None


def majority(readings: Sequence[BallotReading]) -> Choice | None:
    """More than half of the readers that answered."""
    return majority_of(Counter(reading.choice for reading in readings))


def weighted(readings: Sequence[BallotReading]) -> Choice | None:
    """More than half of the confidence that the readers state."""
    weights = defaultdict[Choice | None, Fraction](Fraction)
    for reading in readings:
        weights[reading.choice] += Fraction(str(reading.confidence))
    return majority_of(weights)


RULES: dict[str, Rule] = {"unanimous": unanimous, "majority": majority, "weighted": weighted}

"""What counts as the readers' agreeing. Without agreement, the witness is asked again."""

from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction

from tournament.votes.counting.ballots import Choice, Reading

Rule = Callable[[Sequence[Reading]], Choice | None]
"""Is given two readings or more, none of them failed, and returns the choice agreed on, if any."""


def unanimous(readings: Sequence[Reading]) -> Choice | None:
    """Every reader that answered."""
    choices = {reading.choice for reading in readings}
    return choices.pop() if len(choices) == 1 else None


def majority(readings: Sequence[Reading]) -> Choice | None:
    """More than half of the readers that answered."""
    counts = Counter(reading.choice for reading in readings)
    return next((choice for choice, count in counts.items() if 2 * count > len(readings)), None)


def weighted(readings: Sequence[Reading]) -> Choice | None:
    """More than half of the confidence that the readers state."""
    weights: dict[Choice | None, Fraction] = {}
    for reading in readings:
        weight = Fraction(str(reading.confidence))
        weights[reading.choice] = weights.get(reading.choice, 0) + weight
    total = sum(weights.values())
    return next((choice for choice, weight in weights.items() if 2 * weight > total), None)


RULES: dict[str, Rule] = {"unanimous": unanimous, "majority": majority, "weighted": weighted}

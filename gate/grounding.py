"""How much of a verdict was executed, and how many independent opinions stand behind it."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations

from gate.table import ONE, ZERO, Table


def grounding_ratio(table: Table, leader: str) -> Fraction:
    """The executed share of the leader's score; with no score, of its deciding cells."""
    spans, scores = table.spans[leader], table.scores(leader)
    if total := table.weigh(scores):
        return table.weigh({name: scores[name] for name in scores if spans[name].executed}) / total
    return Fraction(sum(span.executed for span in spans.values()), len(spans))


def grounded_margin(table: Table, leader: str, runner_up: str | None) -> Fraction:
    """The executed share of the leader's positive leads. An elimination is wholly executed."""
    if runner_up is None:
        return ONE if table.eliminated and leader in table.qualified else ZERO
    ahead = {name: gap for name, gap in table.gaps(leader, runner_up).items() if gap > 0}
    proven = {name: ahead[name] for name in ahead if table.both_executed(leader, runner_up, name)}
    return table.weigh(proven) / table.weigh(ahead) if ahead else ZERO


def n_eff(answers: Sequence[Sequence[bool]]) -> Fraction | None:
    """How many independent voices the yes/no `answers` amount to. None if nobody answered.

    Strangers agree half the time by chance, so only agreement above that counts as correlation.
    """
    voices = [voice for voice in answers if voice]
    if not voices:
        return None
    probes = len(voices[0])
    shared = sum(
        max(0, 2 * sum(x == y for x, y in zip(a, b, strict=True)) - probes)
        for a, b in combinations(voices, 2)
    )
    return len(voices) ** 2 / (len(voices) + Fraction(2 * shared, probes))

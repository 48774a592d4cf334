"""The question of a comparison that was given no task."""

from collections.abc import Sequence

from tournament.domain.decision import Decision


def merge_question(names: Sequence[str]) -> str:
    if names[1:]:
        return f"Which of {', '.join(names[:-1])} and {names[-1]} should be merged?"
    return f"Can {names[0]} be merged?"


def for_models(decision: Decision) -> str:
    """The user's own words, or else ours without the candidates' names."""
    names = [one.id for one in decision.candidates if not one.reference]
    if decision.base and names and decision.question == merge_question(names):
        return "Which of these changes to a project should be merged?"
    return decision.question


def has_task(decision: Decision) -> bool:
    """A comparison may have been given none."""
    return for_models(decision) == decision.question

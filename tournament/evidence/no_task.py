"""What a verdict adds where changes were compared with no task, which could excuse a test."""

from collections.abc import Iterator

from tournament.domain.differences import names
from tournament.evidence.columns import failing, observes
from tournament.evidence.scorecard import Evidence


def without_a_task(evidence: Evidence, summary: str) -> tuple[str, list[str]]:
    """The verdict's summary, and the next steps that come last."""
    checks = [one.check for one in evidence.criteria if not observes(one)]
    if not any(check and check.against_base and not check.disputable for check in checks):
        return summary, []
    winner = evidence.ruling.winner
    only_tests = all(check and (check.against_base or check.author) for check in checks)
    if winner and only_tests and not evidence.ruling_checks:
        summary += (
            f" With no task, that shows only that {winner} breaks no test, not that it fixes "
            "anything."
        )
    return summary, [*_ways_back(evidence)]


def _ways_back(evidence: Evidence) -> Iterator[str]:
    """For those whom only a few tests of the base keep out."""
    required = [one for one in evidence.criteria if one.required and one.id in evidence.columns]
    failed = {one.id: failing(evidence.columns[one.id]) for one in required}
    who: dict[tuple[str, ...], list[str]] = {}
    for one in required:
        for name, tests in evidence.columns[one.id].few_broken.items():
            if [criterion for criterion in failed if name in failed[criterion]] == [one.id]:
                who.setdefault(tuple(tests), []).append(name)
    for own, those in who.items():
        yield (
            f"{names(those)} {'is' if len(those) == 1 else 'are'} out only for failing "
            f"{names(own)}. If the change is meant to alter that behaviour, update the "
            f"test{'s' * (len(own) > 1)} in that candidate, or pass --task, and compare again."
        )

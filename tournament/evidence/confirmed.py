"""What was confirmed before the verdict was given, and how often, in words."""

from collections.abc import Iterator

from forge.confirmation import lost, passed
from forge.results import CheckResults, Way
from sandbox.jobs import Outcome
from tournament.evidence.scorecard import Evidence


def confirmation(evidence: Evidence) -> list[str]:
    """A sentence for each candidate that is named, and for each that failed something."""
    if evidence.format == 1:
        return []
    lines = []
    for name in dict.fromkeys([*evidence.ruling.shortlist, *evidence.lineup.runnable]):
        for verb, passing in (("passed", True), ("failed", False)):
            wanted = not passing or name in evidence.ruling.shortlist
            if wanted and (counts := list(_counts(evidence, name, passing))):
                lines.append(f"{name} {verb} {'; '.join(counts)}.")
    return lines


def _counts(evidence: Evidence, name: str, passing: bool) -> Iterator[str]:
    rulings: list[int] = []
    for criterion, column in evidence.columns.items():
        cell, results = column.cells.get(name), column.judged
        if cell is None or cell.score is None or bool(cell.score) != passing:
            continue
        if criterion in evidence.ruling_checks:
            rulings.append(column.times_run.get(name, 2))
            continue
        if passing and (times := column.times_run.get(name)):
            yield f"{criterion} in {times} of {times} run{'s' * (times > 1)} over its inputs"
        runs = [*_runs(results, name, "usual"), *_runs(results, name, "alone")]
        runs, plain = runs + results.samples(name), _runs(results, name, "one-process")
        alike = passed if passing else lost
        ways = [f"in {len(alike(runs))} of {len(runs)} runs"] if alike(runs) else []
        if len(plain) == len(alike(plain)) == 1:
            ways.append("once in one plain process")
        elif alike(plain):
            ways.append(f"in {len(alike(plain))} of {len(plain)} in one plain process")
        if ways:
            yield f"{criterion} {', and '.join(ways)}"
    if rulings:
        least = min(rulings)
        often = f"in {least} runs{' or more' * (max(rulings) > least)}" if least > 2 else "twice"
        often = f"the same way {often}" if passing else "at least twice"
        yield f"{len(rulings):,} ruling{'s' * (len(rulings) > 1)} {often}"


def _runs(results: CheckResults, name: str, way: Way) -> list[Outcome]:
    return [run for key, runs in results.runs.items() if key[1:] == (name, way) for run in runs]

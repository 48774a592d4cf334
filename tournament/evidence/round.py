"""A round: every admitted check runs on every candidate."""

from collections.abc import Sequence

from forge.criteria import Check
from forge.results import CheckResults, RunsOfTest
from forge.seams import CellRunner, together
from forge.trials import run_test, take_samples
from tournament.domain.lineup import Lineup
from tournament.evidence.scorecard import Evidence


async def run_round(
    runner: CellRunner, lineup: Lineup, earlier: Evidence | None = None
) -> Evidence:
    """With `earlier` evidence, only what it lacks is run, and nothing on those it eliminated."""
    gone = earlier.ruling.eliminated if earlier else []
    field = {
        name: (one.program, one.machine(lineup.machine))
        for name, one in lineup.runnable.items()
        if one.program and name not in gone
    }
    checks = {one.id: one.check for one in lineup.criteria if one.check}
    before = earlier.results if earlier else {}

    async def run_tests(name: str, check: Check) -> CheckResults:
        known = before.get(name, CheckResults())
        tests: Sequence[RunsOfTest] = [*known.tests, *(RunsOfTest() for _ in check.tests)]
        runs = (
            run_test(runner, name, check, number, field, lineup.machine, tests[number])
            for number in range(len(check.tests))
        )
        return CheckResults(await together(runs), known.samples)

    found = await together(run_tests(name, check) for name, check in checks.items())
    for (name, check), results in zip(checks.items(), found, strict=True):
        passed = {a for a in field if all(a in test.having("passed") for test in results.tests)}
        if check.measure and not passed <= results.samples.keys():
            new = await take_samples(runner, name, check, {one: field[one] for one in passed})
            results.samples = {a: results.samples.get(a, []) + new[a] for a in new}
    return Evidence(lineup, dict(zip(checks, found, strict=True)))

"""Running an admitted check on the field."""

from collections.abc import Mapping

from forge import measures
from forge.criteria import Check, Machine
from forge.results import Runs, RunsOfTest, cell_place, known_good_place, sample_place
from forge.seams import CellRunner, together
from sandbox.jobs import Program

Entrants = Mapping[str, tuple[Program, Machine]]

REPEATS = 3
KNOWN_GOOD_RUNS = 8
_FIRST_SAMPLES = 3


async def run_test(
    runner: CellRunner,
    criterion: str,
    check: Check,
    number: int,
    field: Entrants,
    machine: Machine,
    earlier: RunsOfTest,
) -> RunsOfTest:
    """Run one of the check's tests on everyone who has not run it yet.

    Only a test that splits the field can decide, so only then is it repeated, on one candidate
    from each side. If a repeat differs, a program known to be good shows whether the candidate or
    the test is the unsteady one.
    """
    test = check.tests[number]
    if field.keys() <= earlier.runs.keys():
        return earlier
    runs: Runs = earlier.runs | {name: [] for name in field}
    found = RunsOfTest(runs, earlier.known_good)

    def who(*kinds: str) -> list[str]:
        return [name for name in found.having(*kinds) if name in field]

    async def run(name: str, times: int) -> None:
        program, own_machine = field[name]
        place, job = (
            cell_place(criterion, number, name),
            own_machine.job(program, test, check.measure),
        )
        runs[name] += await together(
            runner.run(place, job, n) for n in range(len(runs[name]), times)
        )

    await together(run(name, 1) for name in field)
    if who("passed") and who("failed"):
        quick = [name for name in who("failed") if runs[name][0].cause != "timeout"]
        await together(run(name, 1 + REPEATS) for name in who("passed")[:1] + quick[:1])
    if who("passed", "failed"):
        await together(run(name, 1 + REPEATS) for name in who("passed"))
        known_good = [(control, machine) for control in check.must_pass]
        for program, own_machine in [*known_good, *(field[name] for name in who("passed"))][:1]:
            place, job = (
                known_good_place(criterion, number),
                own_machine.job(program, test, check.measure),
            )
            found.known_good = await together(
                runner.run(place, job, n) for n in range(KNOWN_GOOD_RUNS)
            )
    return found


async def take_samples(runner: CellRunner, criterion: str, check: Check, field: Entrants) -> Runs:
    """Sample in rounds. The order turns each time, so that drift falls on all alike."""
    assert check.measure is not None
    taken: Runs = {name: [] for name in sorted(field)}
    for attempt in range(measures.MAX_ROUNDS):
        names = [a for a, samples in taken.items() if all(s.kind != "failed" for s in samples)]
        if not names:
            break
        # Only time is always noisy.
        count = _FIRST_SAMPLES if check.measure != "time" and not attempt else measures.SAMPLES
        order = [names[(turn + i) % len(names)] for turn in range(count) for i in range(len(names))]
        jobs = {a: field[a][1].job(field[a][0], check.test, check.measure) for a in names}
        cells = [(sample_place(criterion, name), jobs[name]) for name in order]
        for name, outcome in zip(order, await runner.run_alone(cells, attempt), strict=True):
            taken[name].append(outcome)
        passed = ([s for s in taken[name] if s.kind == "passed"] for name in names)
        if measures.settled([samples for samples in passed if samples], check.measure):
            break
    return taken

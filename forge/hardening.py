"""Tries a model's check on mutants of its positive control."""

from collections.abc import Mapping

from forge.criteria import Admission, Check, Machine
from forge.mutants import ALTERED, STUCK, emptied, mutants, wrong_results
from forge.seams import CellRunner, Place, together
from forge.survivors import real_faults
from forge.wrong_results import MARK
from sandbox.jobs import Outcome, Program, Script

_TOO_WEAK = "Assert that the results have the right values."


async def harden(
    runner: CellRunner, place: Place, check: Check, machine: Machine, admission: Admission
) -> Admission:
    """Refuse a check that notices no wrong answer. Of any other, list the real faults it misses."""
    assert isinstance(check.test, Script)
    control = check.must_pass[0]
    spoiled = wrong_results(control, check.test.source.text)
    faulty = spoiled | mutants(control)

    async def run(name: str, program: Program) -> Outcome:
        job = machine.job(program, check.test, check.measure)
        return await runner.run((*place, "mutant", name), job)

    ran = await together(run(str(number), one) for number, one in enumerate(faulty.values()))
    # A check that returns a number may answer a fault with another number.
    usual = (await run("none", control)).value if check.measure == "value" else None
    killed, survived = {}, []
    for change, outcome in zip(faulty, ran, strict=True):
        passed = outcome.kind == "passed"
        if outcome.kind == "failed" or (passed and usual is not None and outcome.value != usual):
            killed[change] = outcome
        elif passed and (change not in spoiled or MARK in outcome.output):
            survived.append(change)
    if not killed and (empty := emptied(control)) and (await run("empty", empty)).kind == "passed":
        survived.insert(0, "every function is emptied")
    if not killed and not survived:
        return admission

    tried = len(killed) + len(survived)
    share = f"It killed {len(killed)} of {tried} mutants of its positive control."
    counts = {"mutants": tried, "killed": len(killed), "survivors": tuple(survived)}
    ignores_results = not spoiled.keys() & killed and bool(spoiled.keys() & survived)
    if not killed or (ignores_results and not _by_values(killed)):
        only = " Those only crashed or returned None." if killed else ""
        return Admission(admitted=False, reason=f"{share}{only} {_TOO_WEAK}", **counts)
    if ignores_results or (check.measure and ALTERED in survived):
        missed = [change for change in (ALTERED, STUCK) if change in survived]
    elif check.measure:
        # Inputs outside a measure's workload are for the other criteria to try.
        missed = []
    else:
        missed = await real_faults(runner, place, check, machine, {c: faulty[c] for c in survived})
    reason = f"{admission.reason} {share}"
    return admission.model_copy(update={"reason": reason, "missed": tuple(missed), **counts})


def _by_values(killed: Mapping[str, Outcome]) -> bool:
    """Any check that calls the program notices a crash, and nearly any notices None."""
    return any(
        one.kind == "passed"
        or (one.cause == "assertion" and not "".join(one.calls[-1:]).endswith("-> None"))
        for one in killed.values()
    )

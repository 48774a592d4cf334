"""Runs each benchmark script once on the base, to see whether it repeats its calls."""

from forge.search.repeated_calls import counting_command, repeat_notes
from sandbox.jobs import Command
from tournament.evidence.scorecard import Evidence
from tournament.phases.run import Run


async def notes_on_benchmarks(run: Run, evidence: Evidence) -> list[str]:
    lineup, notes = evidence.lineup, []
    base = lineup.runnable.get(evidence.field.reference or "")
    if not (base and base.program):
        return []
    for one in lineup.criteria:
        test = one.check.test if one.check and one.check.measure == "time" else None
        if isinstance(test, Command) and (command := counting_command(test)):
            job = base.machine(lineup.machine).job(base.program, command)
            outcome = await run.runner.run(("search", "repeats", one.id), job)
            notes += repeat_notes(one.id, outcome.report)
    return notes

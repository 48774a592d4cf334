"""One more amendment to a sealed record: a person's ruling, and the verdict that follows."""

from forge.differences.types import Difference
from tournament.domain.lineup import Additions
from tournament.domain.options import RuntimeSettings
from tournament.domain.verdict import Verdict
from tournament.evidence.round import confirm
from tournament.evidence.rulings import amendment_for
from tournament.evidence.scorecard import Evidence
from tournament.loop.amending import amend
from tournament.loop.replay import stored_evidence
from tournament.loop.sealing import reseal, verdicts
from tournament.phases.run import ProgressReporter, Run, cell_runner
from tournament.record.folder import Record
from tournament.record.start import Start


async def rule_on(
    record: Record, start: Start, runtime: RuntimeSettings, ruled: Difference
) -> Verdict:
    async def step(_: Run, evidence: Evidence) -> Additions:
        reason = f"A person ruled on {ruled.id}."
        return Additions(amendment=amendment_for(evidence, [ruled], reason))

    number, evidence = len(verdicts(record)), stored_evidence(record, start)
    reporter = ProgressReporter(runtime)
    with record.revising() as editable:
        async with cell_runner(record.cells, start.options, runtime, reporter) as runner:
            run = Run(record, start, runtime, reporter, runner, caller=None)
            reporter.begin("verdict")
            evidence = await confirm(runner, await amend(run, f"rule-{number}", step, evidence))
        return reseal(record, start, evidence, editable, reporter, number)

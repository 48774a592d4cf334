"""One more amendment to a sealed record: a person's ruling, and the verdict that follows."""

from contextlib import suppress

from forge.differences.types import Difference
from tournament.common.hashing import sha256
from tournament.common.journal import write_whole
from tournament.common.names import fresh
from tournament.decision.loading import FILE_NAME
from tournament.domain.lineup import Additions
from tournament.domain.options import RuntimeSettings
from tournament.domain.verdict import Verdict
from tournament.evidence.round import confirm
from tournament.evidence.rulings import amendment_for
from tournament.evidence.scorecard import Evidence
from tournament.evidence.verdict import conclude
from tournament.loop.amending import amend
from tournament.loop.replay import stored_evidence
from tournament.loop.sealing import Sealed, closing_files
from tournament.phases.run import ProgressReporter, Run, cell_runner
from tournament.record.folder import Record
from tournament.record.start import Start


async def rule_on(
    record: Record, start: Start, runtime: RuntimeSettings, ruled: Difference
) -> Verdict:
    async def step(_: Run, evidence: Evidence) -> Additions:
        reason = f"A person ruled on {ruled.id}."
        return Additions(amendment=amendment_for(evidence, [ruled], reason))

    verdicts = [name for name in record.stages if name.partition("/")[0] == "verdict"]
    number, written = len(verdicts), record.stage(verdicts[-1], Sealed).decision_file
    evidence = stored_evidence(record, start)
    reporter = ProgressReporter(runtime)
    with record.revising() as editable:
        async with cell_runner(record.cells, start.options, runtime, reporter) as runner:
            run = Run(record, start, runtime, reporter, runner, caller=None)
            reporter.begin("verdict")
            evidence = await confirm(runner, await amend(run, f"rule-{number}", step, evidence))
        verdict = conclude(record, start, evidence)
        editable[FILE_NAME], files = closing_files(record, start, evidence.lineup, verdict)
        sealed = Sealed(decision_file=sha256(editable[FILE_NAME]))
        record.commit(f"verdict/{number}", sealed, files=files)
        _keep_edits(record, written, reporter)
    return verdict.model_copy(update={"record": record.folder})


def _keep_edits(record: Record, written: str | None, reporter: ProgressReporter) -> None:
    """The decision file is about to be written anew, and its user was told to edit it freely."""
    with suppress(FileNotFoundError):
        if sha256(found := (record.folder / FILE_NAME).read_bytes()) != written:
            taken = {path.stem for path in record.folder.glob("*.toml")}
            kept = record.folder / f"{fresh('decision-edited', taken)}.toml"
            write_whole(kept, found)
            reporter.tell(f"Your edits to {FILE_NAME} are kept in {kept}.")

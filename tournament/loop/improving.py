"""More rounds for a sealed record. They go into a pending revision, which outlasts a stop."""

from tournament.domain.options import RuntimeSettings
from tournament.domain.verdict import Verdict
from tournament.loop.replay import stored_evidence
from tournament.loop.rounds import challenge
from tournament.loop.sealing import reseal, verdicts
from tournament.phases.run import open_run
from tournament.record.folder import Record
from tournament.record.improvement import STAGE, Improvement
from tournament.record.pending import begin_pending, open_pending
from tournament.record.start import Start


def unfinished(record: Record) -> Record | None:
    """The record with the rounds that were begun on it, if there are any."""
    pending = open_pending(record)
    return pending if pending and pending.has(_stage(record)) else None


async def improve_on(
    record: Record, start: Start, runtime: RuntimeSettings, wanted: Improvement
) -> Verdict:
    if not (pending := unfinished(record)):
        pending = begin_pending(record)
        pending.commit(_stage(record), wanted)
    async with open_run(pending, start, runtime, earlier_calls=wanted.earlier_calls) as run:
        evidence = await challenge(run, stored_evidence(record, start), wanted.rounds)
    with pending.adopting() as editable:
        return reseal(pending, start, evidence, editable, run.reporter, len(verdicts(record)))


def _stage(record: Record) -> str:
    return f"{STAGE}{len(verdicts(record))}"

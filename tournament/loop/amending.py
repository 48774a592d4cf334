"""Adding checks or candidates between two rounds, and reading those additions back."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from tournament.domain.lineup import Additions, Lineup
from tournament.evidence.early import likely_confirmation
from tournament.evidence.round import run_round
from tournament.evidence.scorecard import Evidence
from tournament.phases.run import Run
from tournament.record.folder import Record

Step = Callable[[Run, Evidence], Awaitable[Additions]]
_STAGE = "amend/"


async def amend(
    run: Run, name: str, step: Step, evidence: Evidence, measure: bool = True
) -> Evidence:
    """Store what `step` adds, under a name that the run uses once, and run the next round."""
    with run.meanwhile(likely_confirmation(evidence)):
        additions = await run.stage(_STAGE + name, Additions, lambda: step(run, evidence))
    evidence = replace(evidence, families=run.families)
    return await run_round(run.runner, evidence.lineup.plus(additions), evidence, measure=measure)


def is_amended(record: Record, name: str) -> bool:
    return record.has(_STAGE + name)


def stored_additions(record: Record, name: str) -> Additions:
    return record.stage(_STAGE + name, Additions)


def with_stored_additions(lineup: Lineup, record: Record) -> Lineup:
    for name in record.stages:
        if name.startswith(_STAGE):
            lineup = lineup.plus(record.stage(name, Additions))
    return lineup

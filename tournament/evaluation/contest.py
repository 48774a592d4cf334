"""The tournament's own answer to a task: an ordinary decision, judged under both policies."""

from pathlib import Path

from forge.criteria import digest
from gate import Column, Row, Scorecard
from tournament.domain.calls import Caller
from tournament.domain.constitution import Entries, Start
from tournament.domain.options import RuntimeSettings
from tournament.domain.verdict import Verdict
from tournament.evaluation.recording import POLICIES, Answer, pick_under
from tournament.loop.pipeline import run_pipeline
from tournament.loop.replay import recompute
from tournament.phases.run import open_run
from tournament.record.folder import writing

_MAX_EVIDENCE = 160


async def contest(folder: Path, start: Start, runtime: RuntimeSettings, caller: Caller) -> Answer:
    with writing(folder) as record:
        if not record.has("start"):
            record.commit("start", start)
        if record.has("verdict"):
            verdict = recompute(record)
        else:
            async with open_run(record, start, runtime, caller) as run:
                verdict = await run_pipeline(run)
        entries = record.stage("generate", Entries)
    card = _scorecard(verdict, entries)
    return Answer(
        picks={policy: pick_under(policy, card) for policy in POLICIES},
        solutions={one.id: one.program for one in entries.valid if one.program},
        reason=verdict.summary,
        scorecard=card,
        calls=verdict.manifest.calls,
        cost=verdict.manifest.cost,
    )


def _scorecard(verdict: Verdict, entries: Entries) -> Scorecard:
    """What the gate was given, with only as much evidence as explains a failure."""
    rows = [
        Row(
            id=one.id,
            approach=one.approach,
            digest=one.program and digest(one.program)[:16],
            probes=one.probes,
            scores={
                name: cell.model_copy(
                    update={"evidence": "" if cell.score else cell.evidence[:_MAX_EVIDENCE]}
                )
                for name, cell in verdict.scores[one.id].items()
            },
        )
        for one in entries.valid
    ]
    columns = [Column(**c.model_dump(include=set(Column.model_fields))) for c in verdict.criteria]
    return Scorecard(
        criteria=tuple(columns),
        candidates=tuple(rows),
        gate=verdict.gate,
        families=tuple(verdict.families),
    )

"""The tournament's own answer to a task: an ordinary decision, judged under both policies."""

from pathlib import Path

from gate import Scorecard
from tournament.decision.places import known_paths
from tournament.domain.calls import Caller
from tournament.domain.decision import EXISTING
from tournament.domain.options import RuntimeSettings
from tournament.domain.rounds import Round
from tournament.domain.verdict import Verdict
from tournament.evaluation.recording import POLICIES, Answer, Choice, pick_under
from tournament.loop.pipeline import run_pipeline
from tournament.loop.replay import recompute
from tournament.phases.run import open_run
from tournament.record.folder import writing
from tournament.record.start import Start

_MAX_EVIDENCE = 160


async def contest(folder: Path, start: Start, runtime: RuntimeSettings, caller: Caller) -> Answer:
    with writing(folder) as record:
        if not record.has("start"):
            record.commit("start", start)
        record.host_paths = known_paths(start.decision)
        if record.has("verdict"):
            verdict, evidence = recompute(record)
        else:
            async with open_run(record, start, runtime, caller) as run:
                verdict, evidence = await run_pipeline(run)
    card = _abridged(evidence.scorecard)
    first = [one for one in evidence.lineup.first_candidates if one.program and one.id != EXISTING]
    return Answer(
        picks={policy: pick_under(policy, card) for policy in POLICIES},
        solutions={one.id: one.program for one in evidence.lineup.valid if one.program},
        reason=verdict.summary,
        scorecard=card,
        calls=verdict.manifest.calls,
        cost=verdict.manifest.cost,
        written=len(first) + sum(len(one.challengers) for one in verdict.rounds),
        choice=_choice(verdict),
        first_choice=_choice(verdict.rounds[0] if verdict.rounds else verdict),
    )


def _choice(ending: Verdict | Round) -> Choice | None:
    if ending.mode == "SINGLE":
        return Choice(name=ending.shortlist[0], by="winner")
    return Choice(name=ending.preferred, by="preference") if ending.preferred else None


def _abridged(card: Scorecard) -> Scorecard:
    """With only as much evidence as explains a failure, since recordings are shipped."""
    data = card.model_dump()
    for row in data["candidates"]:
        for cell in row["scores"].values():
            cell["evidence"] = "" if cell["score"] else cell["evidence"][:_MAX_EVIDENCE]
    return Scorecard.model_validate(data)

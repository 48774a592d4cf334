"""In a near-tie a model may nominate one more check. Only running it can break the tie."""

from pydantic import BaseModel, Field

from forge.admission import admit
from forge.prompting import render
from forge.seams import NoAnswer
from gate import Ruling
from sandbox.jobs import File, Script
from tournament.domain.lineup import Lineup, Tiebreak
from tournament.evidence.scorecard import Evidence
from tournament.phases.candidates import anonymous, shown
from tournament.phases.run import Run


class Nomination(BaseModel):
    reason: str = Field(description="The input or behaviour at stake, or why there is none.")
    criterion: str | None = None
    check: str | None = Field(None, description="Python source, or null to nominate nothing.")


async def break_tie(run: Run, evidence: Evidence) -> Tiebreak:
    lineup, so_far = evidence.lineup, evidence.ruling
    constitution = lineup.frozen.constitution
    tied = _near_tie(lineup, so_far)
    # A user's check is used as it is, so only forged ones can be amended.
    open_to_amend = {
        one.id: one
        for one in constitution.criteria
        if one.check and one.check.forged and not (one.check.measure or one.check.simulated)
        if evidence.columns[one.id].admission.admitted
        if all(so_far.scores[a][one.id].score for a in tied)
    }
    if not tied or not open_to_amend:
        return Tiebreak()

    def verify(nomination: Nomination) -> str | None:
        if nomination.check and nomination.criterion not in open_to_amend:
            return f"`criterion` must be one of {list(open_to_amend)}."
        return None

    field = anonymous([candidate for candidate in lineup.valid if candidate.id in tied])
    values = {**dict(constitution), "criteria": list(open_to_amend.values())}
    prompt = render("tournament", "tiebreak", **values | shown(run, field))
    try:
        nomination = await run.ask_any("judge")(("tiebreak",), prompt, Nomination, verify)
    except NoAnswer:
        return Tiebreak()
    if not nomination.check or not nomination.criterion:
        return Tiebreak()

    criterion = open_to_amend[nomination.criterion]
    assert criterion.check is not None
    script = Script(source=File.of(nomination.check), files=criterion.check.test.files)
    alone = criterion.model_copy(
        update={"check": criterion.check.model_copy(update={"test": script})}
    )
    admission = await admit(run.runner, ("amendment",), alone, constitution.machine)
    if not admission.admitted:
        return Tiebreak(note=f"A further check of {criterion.id} was refused. {admission.reason}")
    amendment = lineup.sealed(criterion=criterion.id, check=script, reason=nomination.reason)
    note = f"A near-tie added a second check of {criterion.id} ({amendment.sha256[:12]})."
    return Tiebreak(amendment=amendment, note=note)


def _near_tie(lineup: Lineup, so_far: Ruling) -> list[str]:
    """Those on the shortlist within eps of its leader, if they are not all of one approach."""
    if so_far.mode != "PARETO":
        return []
    real = {one.id: one for one in lineup.valid if one.program and not one.simulated}

    def score(name: str) -> float:
        cells = so_far.scores[name]
        return sum(w * (cells[c].score or 0) for c, w in so_far.weights.items() if c in cells)

    lead = score(so_far.shortlist[0])
    tied = [
        a for a in so_far.shortlist if a in real and abs(lead - score(a)) <= so_far.gate.eps + 1e-9
    ]
    return tied if len({real[name].approach or name for name in tied}) > 1 else []

"""The referees rule, and rule once more on the further calls that they asked to see."""

from collections.abc import Collection
from functools import partial

from tournament.evidence.scorecard import Evidence
from tournament.loop.amending import amend, stored_additions
from tournament.phases.examining.referees import referee
from tournament.phases.run import Run


async def refer(
    run: Run, name: str, evidence: Evidence, about: Collection[str] = (), measure: bool = True
) -> Evidence:
    evidence = await amend(run, name, partial(referee, about=about), evidence, measure)
    amendment = stored_additions(run.record, name).amendment
    added = amendment.criteria if amendment else ()
    if further := [one.id for one in added if not one.required]:
        again = partial(referee, about=about, only=further)
        evidence = await amend(run, f"{name}-again", again, evidence, measure)
    return evidence

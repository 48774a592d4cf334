"""The search for differences that needs no model."""

from tournament.domain.lineup import Additions
from tournament.evidence.scorecard import Evidence
from tournament.phases.run import Run


async def search(run: Run, evidence: Evidence) -> Additions:
    return Additions()

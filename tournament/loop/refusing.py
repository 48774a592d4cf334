"""Ending a run whose own base or checks the cells have shown to be unusable."""

from forge.suites import why_base_cannot_run
from tournament.domain.decision import Decision
from tournament.errors import InputError
from tournament.evidence.scorecard import Evidence
from tournament.phases.constitution import refuse_own


def refuse_unusable(decision: Decision, evidence: Evidence) -> None:
    refuse_broken_base(decision, evidence)
    own = (one.id for one in decision.criteria if one.check)
    refuse_own({name: evidence.columns[name].admission for name in own})


def refuse_broken_base(decision: Decision, evidence: Evidence) -> None:
    """This shows in the first runs, before any sample is taken."""
    suites = [one.id for one in decision.criteria if one.check and one.check.against_base]
    for base in (one for one in evidence.lineup.candidates if one.reference):
        if why := base.invalid or base.untried:
            raise InputError(f"The base does not build. {why}")
        for results in map(evidence.results_of, suites):
            runs = results.of(0, base.id) + results.of(0, base.id, "alone")
            if runs and all(reasons := [why_base_cannot_run(one) for one in runs]):
                raise InputError(str(reasons[-1]))

"""The first round, and the one wave of calls that reads the candidates."""

from dataclasses import replace
from functools import partial

from tournament.common.concurrency import both
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.lineup import Additions, Candidates, Estimates, Lineup
from tournament.evidence.early import likely_confirmation
from tournament.evidence.round import run_round
from tournament.evidence.scorecard import Evidence
from tournament.loop.amending import Step, is_amended
from tournament.loop.refusing import refuse_broken_base
from tournament.phases.candidates import generate, only_examined
from tournament.phases.estimates import estimate
from tournament.phases.examining.examiners import examine
from tournament.phases.labels import label
from tournament.phases.run import Run

_UNLABELLED, _FINAL = "written", "generate"
"""The stages that hold the candidates."""


async def first_lineup(run: Run, frozen: FrozenConstitution) -> Lineup:
    """The candidates, loaded and as yet without labels."""
    # Earlier releases stored them only once, with their labels.
    once = run.record.has(_FINAL) and not run.record.has(_UNLABELLED)
    stage = _UNLABELLED if _is_labelled(run) and not once else _FINAL
    written = await run.stage(stage, Candidates, lambda: generate(run, frozen))
    return Lineup(frozen, written.candidates, Estimates()).under(run.decision.rulings)


async def first_round(run: Run, lineup: Lineup) -> tuple[Evidence, Step]:
    """The evidence, and the step that will add the examiners' programs.

    The registrar and the estimators never see a result, and examiners need only know who is out.
    So all are asked together, once the checks have run and before anything is measured.
    """
    screened = await run_round(run.runner, lineup, measure=False)
    refuse_broken_base(run.decision, screened)
    if not _is_labelled(run):
        return await _measured(run, screened), examine
    with run.meanwhile(likely_confirmation(screened)):
        evidence, _ = await both(_measured(run, screened), _ask_examiners(run, screened))
    return evidence, partial(_examined, screened)


def _is_labelled(run: Run) -> bool:
    return bool(run.roster) and not only_examined(run.decision)


async def _measured(run: Run, earlier: Evidence) -> Evidence:
    lineup = earlier.lineup

    async def labelled_round() -> Evidence:
        """Labels come first, since twins need not be measured until one is ahead."""
        written = Candidates(candidates=lineup.first_candidates)
        with run.calling_for("generate"):
            final = await run.stage(_FINAL, Candidates, lambda: label(run, lineup.frozen, written))
        labelled = replace(lineup, first_candidates=final.candidates)
        return await run_round(run.runner, labelled, earlier)

    estimating = run.stage("verify", Estimates, lambda: estimate(run, lineup))
    evidence, estimates = await both(labelled_round(), estimating)
    return Evidence(replace(evidence.lineup, estimates=estimates), evidence.results, run.families)


async def _ask_examiners(run: Run, screened: Evidence) -> None:
    if not is_amended(run.record, "examine"):
        await run.ahead("bracket", examine(run, screened))


async def _examined(screened: Evidence, run: Run, evidence: Evidence) -> Additions:
    """The programs that were written for `screened`, hashed after what has been added since."""
    additions = await examine(run, screened)
    if not additions.amendment:
        return additions
    amendment = evidence.lineup.sealed(**dict(additions.amendment) | {"sha256": ""})
    return additions.model_copy(update={"amendment": amendment})

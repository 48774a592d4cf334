"""A decision, from start to end."""

from forge.suites import why_base_cannot_run
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.verdict import Verdict
from tournament.errors import InputError
from tournament.evidence.round import confirm
from tournament.evidence.scorecard import Evidence
from tournament.evidence.verdict import conclude
from tournament.loop.amending import amend
from tournament.loop.first_round import first_lineup, first_round
from tournament.loop.rounds import challenge
from tournament.loop.sealing import seal
from tournament.phases.constitution import freeze, refuse_own
from tournament.phases.examining.examiners import examine_again
from tournament.phases.examining.referees import referee
from tournament.phases.run import Run
from tournament.phases.search import search


async def run_pipeline(run: Run) -> tuple[Verdict, Evidence]:
    """What the record already holds is read back, so this also resumes."""
    begin = run.reporter.begin
    begin("constitution")
    frozen = await run.stage("constitution", FrozenConstitution, lambda: freeze(run))

    begin("generate")
    lineup = await first_lineup(run, frozen)

    begin("verify")
    evidence, examine = await first_round(run, lineup)
    _refuse_unusable(run, evidence)

    begin("bracket")
    evidence = await amend(run, "search", search, evidence)
    evidence = await amend(run, "examine", examine, evidence)
    evidence = await amend(run, "examine-again", examine_again, evidence)
    evidence = await amend(run, "referee", referee, evidence)

    begin("verdict")
    evidence = await confirm(run.runner, evidence)
    _refuse_unusable(run, evidence)
    evidence = await challenge(run, evidence, run.options.rounds - 1)
    verdict = conclude(run.record, run.start, evidence)
    seal(run, evidence.lineup, verdict)
    return verdict.model_copy(update={"record": run.record.folder}), evidence


def _refuse_unusable(run: Run, evidence: Evidence) -> None:
    """A check of the user's that the runs have discredited ends the run, as does a broken base."""
    own = {one.id: one.check for one in run.decision.criteria if one.check}
    for base in (one for one in evidence.lineup.candidates if one.reference):
        if why := base.invalid or base.untried:
            raise InputError(f"The base does not build. {why}")
        for name in (name for name, check in own.items() if check.against_base):
            results = evidence.results_of(name)
            runs = results.of(0, base.id) + results.of(0, base.id, "alone")
            if runs and all(reasons := [why_base_cannot_run(one) for one in runs]):
                raise InputError(str(reasons[-1]))
    refuse_own({name: evidence.columns[name].admission for name in own})

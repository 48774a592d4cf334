"""A decision, from start to end."""

from tournament.domain.constitution import FrozenConstitution
from tournament.domain.verdict import Verdict
from tournament.evidence.round import confirm
from tournament.evidence.scorecard import Evidence
from tournament.evidence.verdict import conclude
from tournament.loop.amending import amend
from tournament.loop.first_round import first_lineup, first_round
from tournament.loop.refereeing import refer
from tournament.loop.refusing import refuse_unusable
from tournament.loop.rounds import challenge
from tournament.loop.sealing import seal
from tournament.phases.constitution import freeze
from tournament.phases.examining.examiners import examine_again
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
    refuse_unusable(run.decision, evidence)

    begin("bracket")
    evidence = await amend(run, "search", search, evidence)
    evidence = await amend(run, "examine", examine, evidence)
    evidence = await amend(run, "examine-again", examine_again, evidence)
    evidence = await refer(run, "referee", evidence)

    begin("verdict")
    evidence = await confirm(run.runner, evidence)
    refuse_unusable(run.decision, evidence)
    evidence = await challenge(run, evidence, run.options.rounds - 1)
    verdict = conclude(run.record, run.start, evidence)
    seal(run, evidence.lineup, verdict)
    return verdict.model_copy(update={"record": run.record.folder}), evidence

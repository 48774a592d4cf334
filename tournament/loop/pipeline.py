"""A decision, from start to end."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from forge.suites import why_base_cannot_run
from gate.frozen import Frozen
from sandbox.jobs import File
from tournament.common.concurrency import wave
from tournament.common.journal import write_whole
from tournament.decision.loading import FILE_NAME
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.lineup import Candidates, Estimates, Lineup, Tiebreak
from tournament.domain.verdict import Verdict
from tournament.errors import InputError
from tournament.evidence.round import confirm, run_round
from tournament.evidence.scorecard import Evidence
from tournament.evidence.verdict import conclude
from tournament.phases.candidates import generate
from tournament.phases.constitution import freeze, refuse_own
from tournament.phases.estimates import estimate
from tournament.phases.run import Run
from tournament.phases.tiebreak import break_tie
from tournament.record.export import export
from tournament.record.folder import VERDICT


async def run_pipeline(run: Run) -> tuple[Verdict, Evidence]:
    """What the record already holds is read back, so this also resumes."""
    begin = run.reporter.begin
    begin("constitution")
    frozen = await run.stage("constitution", FrozenConstitution, lambda: freeze(run))

    begin("generate")
    written = await run.stage("generate", Candidates, lambda: generate(run, frozen))
    lineup = Lineup(frozen, written.candidates, Estimates())

    begin("verify")
    evidence = await _first_round(run, lineup)
    _refuse_unusable(run, evidence)

    begin("bracket")
    tiebreak = await run.stage("bracket", Tiebreak, lambda: break_tie(run, evidence))
    lineup = evidence.lineup.amended(tiebreak.amendment, tiebreak.note)
    evidence = await run_round(run.runner, lineup, replace(evidence, families=run.families))

    begin("verdict")
    evidence = await confirm(run.runner, evidence)
    _refuse_unusable(run, evidence)
    verdict = conclude(run.record, run.start, evidence)
    _seal(run, evidence.lineup, verdict)
    return verdict.model_copy(update={"record": run.record.folder}), evidence


async def _first_round(run: Run, lineup: Lineup) -> Evidence:
    """Estimators never see a result, so they can work while the checks run."""
    estimating = run.stage("verify", Estimates, lambda: estimate(run, lineup))
    parts: list[Awaitable[Any]] = [estimating, run_round(run.runner, lineup)]
    estimates, evidence = await wave(parts)
    return Evidence(replace(lineup, estimates=estimates), evidence.results, run.families)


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


def _seal(run: Run, lineup: Lineup, verdict: Verdict) -> None:
    decision_file, files = export(lineup, verdict, run.decision)
    files[VERDICT] = File.of(verdict.model_dump_json(indent=1, exclude={"record"}) + "\n")
    # Git must not convert line endings in what is hashed.
    files[".gitattributes"] = File.of("* -text\n")
    write_whole(run.record.folder / FILE_NAME, decision_file)
    run.record.commit("verdict", Frozen(), files=files)

"""A decision, from start to end."""

from gate.frozen import Frozen
from sandbox.jobs import File
from tournament.common.journal import write_whole
from tournament.decision.loading import FILE_NAME
from tournament.domain.constitution import Entries, Estimates, FrozenConstitution, Settled, Tiebreak
from tournament.domain.verdict import Verdict
from tournament.evidence.verdict import conclude
from tournament.phases.candidates import generate
from tournament.phases.constitution import freeze, refuse_own
from tournament.phases.estimates import verify
from tournament.phases.run import Run
from tournament.phases.tiebreak import break_tie
from tournament.record.export import export
from tournament.record.folder import VERDICT, Record


async def run_pipeline(run: Run) -> Verdict:
    """A stage that the record already holds is read back, so this also resumes."""
    record, begin = run.record, run.reporter.begin

    begin("constitution")
    frozen = await run.stage("constitution", FrozenConstitution, lambda: freeze(run))

    begin("generate")
    entries = await run.stage("generate", Entries, lambda: generate(run, frozen))

    begin("verify")
    estimates = await run.stage("verify", Estimates, lambda: verify(run, frozen, entries))
    settled = Settled(frozen, entries, estimates, Tiebreak())
    verdict = conclude(record, run.start, settled)
    own = [criterion.id for criterion in run.decision.criteria if criterion.check]
    refuse_own({name: verdict.checks[name] for name in own})

    begin("bracket")
    tiebreak = await run.stage("bracket", Tiebreak, lambda: break_tie(run, settled, verdict))

    begin("verdict")
    if run.roster:
        settled = Settled(frozen, entries, estimates, tiebreak)
        verdict = conclude(record, run.start, settled)
    _seal(record, settled, verdict)
    return verdict.model_copy(update={"record": record.folder})


def _seal(record: Record, settled: Settled, verdict: Verdict) -> None:
    decision_file, files = export(settled, verdict)
    files[VERDICT] = File.of(verdict.model_dump_json(indent=1, exclude={"record"}) + "\n")
    # Git must not convert line endings in what is hashed.
    files[".gitattributes"] = File.of("* -text\n")
    write_whole(record.folder / FILE_NAME, decision_file)
    record.commit("verdict", Frozen(), files=files)

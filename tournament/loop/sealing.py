"""Closing a record with its verdict, and with the decision file that reruns it."""

from gate.frozen import Frozen
from sandbox.jobs import File
from tournament.common.journal import write_whole
from tournament.decision.loading import FILE_NAME
from tournament.domain.lineup import Lineup
from tournament.domain.verdict import Verdict
from tournament.phases.run import Run
from tournament.record.export import export
from tournament.record.folder import VERDICT


def seal(run: Run, lineup: Lineup, verdict: Verdict) -> None:
    decision_file, files = export(lineup, verdict, run.decision)
    files[VERDICT] = File.of(verdict.model_dump_json(indent=1, exclude={"record"}) + "\n")
    # Git must not convert line endings in what is hashed.
    files[".gitattributes"] = File.of("* -text\n")
    write_whole(run.record.folder / FILE_NAME, decision_file)
    run.record.commit("verdict", Frozen(), files=files)

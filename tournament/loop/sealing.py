"""Closing a record with its verdict, and with the decision file that reruns it."""

from gate.frozen import Frozen
from sandbox.jobs import File
from tournament.common.hashing import sha256
from tournament.common.journal import write_whole
from tournament.decision.loading import FILE_NAME
from tournament.domain.differences import rule_command
from tournament.domain.lineup import Lineup
from tournament.domain.verdict import Verdict
from tournament.phases.run import Run
from tournament.record.export import export
from tournament.record.folder import VERDICT, Record
from tournament.record.start import Start


class Sealed(Frozen):
    """A verdict's stage."""

    decision_file: str | None = None
    """Its hash as written, by which a later ruling can tell whether it was edited."""


def seal(run: Run, lineup: Lineup, verdict: Verdict) -> None:
    decision_file, files = closing_files(run.record, run.start, lineup, verdict)
    write_whole(run.record.folder / FILE_NAME, decision_file)
    run.record.commit("verdict", Sealed(decision_file=sha256(decision_file)), files=files)


def closing_files(
    record: Record, start: Start, lineup: Lineup, verdict: Verdict
) -> tuple[bytes, dict[str, File]]:
    """The decision file, which may be edited, and the files that are sealed."""
    decision_file, files = export(lineup, verdict, start.decision)
    # A record may be moved, so it does not hold its own path.
    here, anywhere = rule_command(record.folder), rule_command(None)
    steps = [step.replace(here, anywhere) for step in verdict.next_steps]
    stored = verdict.model_copy(update={"next_steps": steps})
    files[VERDICT] = File.of(stored.model_dump_json(indent=1, exclude={"record"}) + "\n")
    # Git must not convert line endings in what is hashed.
    files[".gitattributes"] = File.of("* -text\n")
    return decision_file, files

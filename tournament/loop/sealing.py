"""Closing a record with its verdict, and with the decision file that reruns it."""

from contextlib import suppress

from gate.frozen import Frozen, omitted
from sandbox.jobs import File
from tournament.common.hashing import sha256
from tournament.common.journal import write_whole
from tournament.common.names import fresh
from tournament.decision.loading import FILE_NAME
from tournament.domain.differences import rule_command
from tournament.domain.lineup import Lineup
from tournament.domain.verdict import Verdict
from tournament.evidence.scorecard import Evidence
from tournament.evidence.verdict import conclude
from tournament.phases.run import ProgressReporter, Run
from tournament.record.export import export
from tournament.record.folder import VERDICT, Record
from tournament.record.start import Start


class Sealed(Frozen):
    """A verdict's stage."""

    decision_file: str | None = None
    """Its hash as written, by which a later ruling can tell whether it was edited."""
    doubts_leads: bool = omitted(False)
    """As in `Evidence`. A record replays by the rule under which it was first sealed."""
    names_tests: bool = omitted(False)
    """The opposite of `Evidence.bundles_tests`."""
    bounds_times: bool = omitted(False)
    """As in `Evidence`."""


def seal(run: Run, lineup: Lineup, verdict: Verdict) -> None:
    decision_file, files = closing_files(run.record, run.start, lineup, verdict)
    write_whole(run.record.folder / FILE_NAME, decision_file)
    sealed = Sealed(
        decision_file=sha256(decision_file),
        doubts_leads=True,
        names_tests=True,
        bounds_times=True,
    )
    run.record.commit("verdict", sealed, files=files)


def verdicts(record: Record) -> list[str]:
    """The stages of the first verdict and of each revision."""
    return [name for name in record.stages if name.partition("/")[0] == "verdict"]


def reseal(
    record: Record,
    start: Start,
    evidence: Evidence,
    editable: dict[str, bytes],
    reporter: ProgressReporter,
    number: int,
) -> Verdict:
    """Closes revision `number` of a record. The new decision file is put in `editable`."""
    written = record.stage(verdicts(record)[number - 1], Sealed).decision_file
    verdict = conclude(record, start, evidence)
    editable[FILE_NAME], files = closing_files(record, start, evidence.lineup, verdict)
    sealed = Sealed(decision_file=sha256(editable[FILE_NAME]))
    record.commit(f"verdict/{number}", sealed, files=files)
    _keep_edits(record, written, reporter)
    return verdict.model_copy(update={"record": record.folder})


def _keep_edits(record: Record, written: str | None, reporter: ProgressReporter) -> None:
    """The decision file is about to be written anew, and its user was told to edit it freely."""
    with suppress(FileNotFoundError):
        if sha256(found := (record.folder / FILE_NAME).read_bytes()) != written:
            taken = {path.stem for path in record.folder.glob("*.toml")}
            kept = record.folder / f"{fresh('decision-edited', taken)}.toml"
            write_whole(kept, found)
            reporter.tell(f"Your edits to {FILE_NAME} are kept in {kept}.")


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

"""Replaying a record: the verdict again from its results, and the results again from its code."""

import json
from collections.abc import Iterator
from dataclasses import replace

from forge import format1
from forge.admission import admit
from forge.measures import show
from forge.results import CheckResults
from forge.seams import together
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.lineup import Candidates, Estimates, Lineup, Tiebreak
from tournament.domain.options import Options, RuntimeSettings
from tournament.domain.verdict import Replay, Verdict
from tournament.errors import RecordError
from tournament.evidence.round import confirm, run_round
from tournament.evidence.scorecard import Evidence
from tournament.evidence.verdict import conclude
from tournament.loop.amending import with_stored_additions
from tournament.loop.sealing import Sealed
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog
from tournament.record.folder import VERDICT, Record
from tournament.record.improvement import revised_start
from tournament.record.start import Start

_OUTCOME = ("mode", "basis", "winner", "shortlist", "eliminated", "invalid")
# Sentences are left out, so that a later release may word them better.
_RECOMPUTED = (*_OUTCOME, "grounding_ratio", "grounded_margin", "n_eff", "constitution_sha256")


def stored_evidence(record: Record, start: Start) -> Evidence:
    """What the run's last round returned."""
    own = {one.id for one in start.decision.candidates}
    # Format 1 does not store a candidate's origin.
    candidates = tuple(
        one if one.id in own else one.model_copy(update={"origin": "council"})
        for one in record.stage("generate", Candidates).candidates
    )
    frozen = record.stage("constitution", FrozenConstitution)
    lineup = Lineup(frozen, candidates, record.stage("verify", Estimates))
    lineup = lineup.under(start.decision.rulings)
    if record.has("bracket"):
        tiebreak = record.stage("bracket", Tiebreak)
        lineup = lineup.amended(tiebreak.amendment, tiebreak.note)
    lineup, cells = with_stored_additions(lineup, record), record.cells.results()
    read = format1.stored if record.format == 1 else CheckResults.stored
    names = [*lineup.runnable, *sorted(lineup.withdrawn)]
    results = {
        one.id: read(one.id, one.check, names, cells) for one in lineup.criteria if one.check
    }
    families = record.manifest(start.roster).families
    sealed = record.stage("verdict", Sealed)
    return Evidence(
        lineup,
        results,
        families,
        record.format,
        doubts_leads=sealed.doubts_leads,
        bundles_tests=not sealed.names_tests,
        bounds_times=sealed.bounds_times,
    )


def recompute(record: Record) -> tuple[Verdict, Evidence]:
    # First, since another command's record has no verdict either, and is not unfinished.
    start = revised_start(record)
    record.stage("verdict", Sealed)
    if record.journal.torn:
        raise RecordError(f"{record.journal.path} has bytes after its last entry. Remove them.")
    evidence = stored_evidence(record, start)
    verdict = conclude(record, start, evidence)
    stored, now = json.loads(record.read(VERDICT)), verdict.model_dump(mode="json")
    for report in (stored, now):
        report["scores"] = {
            name: {criterion: (cell["status"], cell["score"]) for criterion, cell in row.items()}
            for name, row in report["scores"].items()
        }
    if differing := [key for key in (*_RECOMPUTED, "scores") if stored[key] != now[key]]:
        raise RecordError(
            f"{record.folder / VERDICT} does not follow from the journal's results: it differs in "
            f"{', '.join(differing)}. Decide again from the record's decision.toml."
        )
    return verdict.model_copy(update={"record": record.folder}), evidence


async def rerun_record(record: Record, options: Options, runtime: RuntimeSettings) -> Replay:
    """Executes the controls and the cells anew, and leaves the record as it is."""
    before, evidence = recompute(record)
    lineup, reporter = evidence.lineup, ProgressReporter(runtime)
    machine = lineup.machine
    criteria = [one for one in lineup.criteria if one.check]
    reporter.begin("verify")
    async with cell_runner(CellLog(None), options, runtime, reporter) as runner:
        admissions = await together(
            admit(runner, ("admit", c.id), c, machine, has_reference=bool(evidence.field.reference))
            for c in criteria
        )
        blank = replace(evidence, results={}, format=2)
        again = await run_round(runner, lineup, blank)
        again = await confirm(runner, again)
    after = conclude(record, revised_start(record), again)
    breaks = [
        f"{criterion.id}: the check is no longer admitted. {admission.reason}"
        for criterion, admission in zip(criteria, admissions, strict=True)
        if not admission.admitted
    ]
    breaks += _breaks(before, after)
    drift = [*breaks, *_shifts(before, after)]
    return Replay(**dict(before), rerun=True, drift=drift, reproduced=not breaks)


def _breaks(before: Verdict, after: Verdict) -> Iterator[str]:
    for name, row in before.scores.items():
        # An amendment ran on the survivors only, so the others have no result to differ from.
        if before.amendment_sha256 and name in before.eliminated:
            continue
        for criterion, cell in row.items():
            now = after.scores[name].get(criterion, cell)
            if (cell.status, bool(cell.score)) != (now.status, bool(now.score)):
                was = "unknown" if cell.score is None else "a pass" if cell.score else "a failure"
                yield f"{name} on {criterion} was {was}, and is now: {now.evidence}"
    for key in _OUTCOME:
        old, new = getattr(before, key), getattr(after, key)
        same = sorted(old) == sorted(new) if isinstance(old, list) else old == new
        # Noise may put either of two twins first.
        if not same and not (key == "winner" and new in before.twins):
            yield f"{key} was {old}, and is now {new}"


def _shifts(before: Verdict, after: Verdict) -> Iterator[str]:
    for criterion in before.criteria:
        for name, old in before.measures.get(criterion.id, {}).items():
            new = after.measures.get(criterion.id, {}).get(name)
            if new and criterion.measure and (new.low > old.high or new.high < old.low):
                was, now = (show(one.value, criterion.measure) for one in (old, new))
                yield f"{name} on {criterion.id} measured {was}, and now {now}"

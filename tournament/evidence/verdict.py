"""Phase 4: from what was settled and what was executed to the verdict. Pure, for replay."""

from collections.abc import Sequence

from forge.criteria import Admission, Criterion, digest
from forge.scoring import Scored, score
from forge.seams import Results
from gate import Cell, Column, Row, Scorecard, judge
from tournament.domain.constitution import Settled, Start
from tournament.domain.decision import Candidate
from tournament.domain.manifest import Manifest, Receipt
from tournament.domain.verdict import CandidateReport, CheckReport, CriterionReport, Verdict, Work
from tournament.evidence import caveats
from tournament.record.folder import Record

_NO_CHECK = Admission(admitted=False, reason="It has no check.")


def conclude(
    record: Record, start: Start, settled: Settled, results: Results | None = None
) -> Verdict:
    """`results` replaces the record's, for a rerun."""
    log, roster = record.cells, start.roster
    frozen, criteria = settled.frozen, settled.criteria
    columns = _columns(settled, log.results() if results is None else results)
    receipts = sorted(
        (Receipt.of(call, reply) for call, reply in record.calls.made),
        key=lambda receipt: (_PHASES.index(receipt.phase), receipt.place, receipt.attempt),
    )
    manifest = Manifest.of(receipts, roster)
    ruling = judge(_scorecard(settled, columns, manifest.families))
    checks = {
        one.id: _check_report(
            columns.get(one.id) or Scored(frozen.admissions.get(one.id, _NO_CHECK))
        )
        for one in criteria
    }
    amendment = settled.tiebreak.amendment
    invalid = sorted(one.id for one in settled.entries.candidates if one.invalid is not None)
    return Verdict(
        **dict(ruling)
        | caveats.added_to(ruling, settled, checks, record.losses)
        | {"invalid": invalid},
        question=frozen.constitution.question,
        constitution_sha256=frozen.sha256,
        amendment_sha256=amendment.sha256 if amendment else None,
        criteria=[_criterion_report(one) for one in criteria],
        checks=checks,
        candidates=[
            CandidateReport(**one.model_dump(include=set(CandidateReport.model_fields)))
            for one in settled.entries.candidates
        ],
        measures={name: column.readings for name, column in columns.items() if column.readings},
        excluded=[motion for motion in frozen.assembly.motions if not motion.carried],
        lost_electors=list(frozen.assembly.lost),
        losses=record.losses,
        notes=caveats.notes(settled, checks, roster),
        context=start.decision.context.inventory(),
        manifest=manifest,
        work=Work(
            sandbox=", ".join(sorted(log.sandboxes)) or None,
            cells_run=log.executed,
            cells_reused=log.reused,
        ),
    )


_PHASES = ("constitution", "generate", "verify", "bracket")


def _columns(settled: Settled, results: Results) -> dict[str, Scored]:
    """Requirements come first, since a measure is scored against the best who survives them."""
    field = {one.id: one for one in settled.entries.valid if one.program}
    survivors, columns = set(field), {}
    for criterion in sorted(settled.criteria, key=lambda one: not one.required):
        if not criterion.check:
            continue
        admission = settled.frozen.admissions[criterion.id]
        # An imitation's figure must not lower the scores of those that really ran.
        real = {
            name for name in survivors if criterion.check.simulated or not field[name].simulated
        }
        column = score(criterion, admission, results, list(field), real or survivors)
        columns[criterion.id] = column
        for name, cell in column.cells.items():
            if cell.status != "EXECUTED":
                continue
            if criterion.check.simulated or field[name].simulated:
                column.cells[name] = Cell(
                    status="SIMULATED", score=cell.score, evidence=cell.evidence
                )
            elif criterion.required and not cell.score:
                survivors.discard(name)
    return columns


def _scorecard(settled: Settled, columns: dict[str, Scored], families: Sequence[str]) -> Scorecard:
    criteria, assembly = settled.criteria, settled.frozen.assembly

    def row(candidate: Candidate) -> Row:
        cells = {
            name: Cell(status="ESTIMATED", score=estimate, evidence="given in the decision file")
            for name, estimate in candidate.estimates.items()
        }
        cells |= settled.estimates.cells.get(candidate.id, {})
        cells |= {
            name: c.cells[candidate.id] for name, c in columns.items() if candidate.id in c.cells
        }
        return Row(
            id=candidate.id,
            approach=candidate.approach,
            # The same bytes on another image or other packages are another candidate.
            digest=candidate.program
            and digest(candidate.program) + candidate.own.model_dump_json(),
            probes=candidate.probes,
            scores={one.id: cells[one.id] for one in criteria if one.id in cells},
        )

    return Scorecard(
        criteria=tuple(
            Column(
                id=one.id,
                weight=one.weight,
                required=one.required,
                measure=one.check.measure if one.check else None,
            )
            for one in criteria
        ),
        candidates=tuple(map(row, settled.entries.valid)),
        gate=settled.frozen.constitution.gate,
        families=tuple(families),
        electors=tuple(
            tuple(elector in motion.supporters for motion in assembly.motions)
            for elector in range(1, assembly.electors + 1)
            if elector not in assembly.lost
        ),
    )


def _check_report(column: Scored) -> CheckReport:
    failed = [cell.score == 0 for cell in column.cells.values()]
    return CheckReport(
        **column.admission.model_dump(exclude={"provisional"}), suspect=bool(failed) and all(failed)
    )


def _criterion_report(criterion: Criterion) -> CriterionReport:
    details = {}
    if check := criterion.check:
        details = check.model_dump(include={"measure", "good_enough", "simulated"})
        details["goal"] = check.goal if check.measure else None
    return CriterionReport(
        kind=criterion.kind, **criterion.model_dump(exclude={"check"}), **details
    )

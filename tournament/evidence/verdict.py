"""From a record's evidence to its verdict. Pure, for replay."""

from forge.criteria import Admission, Criterion
from forge.results import Scored
from gate.advice import TAKE, TAKE_ANY
from tournament.domain.decision import EXISTING, Candidate
from tournament.domain.verdict import CandidateReport, CheckReport, CriterionReport, Verdict, Work
from tournament.evidence import caveats
from tournament.evidence.against_base import against_base
from tournament.evidence.challengers import caveats_of, rounds_of
from tournament.evidence.columns import observes
from tournament.evidence.confirmed import confirmation
from tournament.evidence.no_task import without_a_task
from tournament.evidence.preference import preference
from tournament.evidence.questions import with_differences
from tournament.evidence.repeated_calls import lead_on_repeats
from tournament.evidence.scorecard import Evidence
from tournament.evidence.untried import with_untried
from tournament.record.folder import Record
from tournament.record.start import Start

_NO_CHECK = Admission(admitted=False, reason="It has no check.")


def conclude(record: Record, start: Start, evidence: Evidence) -> Verdict:
    lineup, columns, ruling = evidence.lineup, evidence.columns, evidence.ruling
    frozen, criteria, log, roster = lineup.frozen, evidence.criteria, record.cells, start.roster
    checks = {
        one.id: _check_report(
            columns.get(one.id) or Scored(lineup.admissions.get(one.id, _NO_CHECK))
        )
        for one in criteria
    }
    invalid = sorted(one.id for one in lineup.candidates if one.invalid is not None)
    words = dict(ruling) | caveats.added_to(evidence, checks, record.losses)
    summary, ways_back = without_a_task(evidence, words["summary"])
    summary, steps = with_differences(evidence, summary, words["next_steps"], record.folder)
    summary, steps = against_base(evidence, summary, steps)
    summary += lead_on_repeats(evidence) + caveats_of(evidence)
    preferred, advice = preference(evidence)
    if preferred:
        steps = [TAKE.format(preferred) if step == TAKE_ANY else step for step in steps]
    summary, steps = with_untried(evidence, summary, steps)
    return Verdict(
        **words | {"invalid": invalid, "summary": summary, "next_steps": [*steps, *ways_back]},
        question=frozen.constitution.question,
        constitution_sha256=frozen.sha256,
        amendment_sha256=lineup.amendments[-1].sha256 if lineup.amendments else None,
        criteria=[_criterion_report(one, evidence) for one in criteria],
        checks=checks,
        candidates=[_candidate_report(one) for one in lineup.candidates],
        measures={name: column.readings for name, column in columns.items() if column.readings},
        excluded=[motion for motion in frozen.assembly.motions if not motion.carried],
        lost_electors=list(frozen.assembly.lost),
        losses=record.losses,
        notes=[*start.decision.notes, *caveats.notes(evidence, checks, roster)],
        confirmation=confirmation(evidence),
        differences=evidence.differences,
        preferred=preferred,
        preference=advice,
        rounds=rounds_of(evidence),
        context=start.decision.context.inventory(),
        manifest=record.manifest(roster),
        work=Work(
            sandbox=", ".join(sorted(log.sandboxes)) or None,
            cells_run=log.executed,
            cells_reused=log.reused,
        ),
    )


def _candidate_report(candidate: Candidate) -> CandidateReport:
    # The user's own code stands behind a model's adapter, whose size says nothing of it.
    adapted = candidate.id == EXISTING and candidate.origin == "council"
    sized = candidate.program and not (candidate.reference or adapted)
    fields = candidate.model_dump(include=set(CandidateReport.model_fields))
    return CandidateReport(**fields, lines=candidate.lines if sized else None)


def _check_report(column: Scored) -> CheckReport:
    failed = [cell.score == 0 for cell in column.cells.values()]
    return CheckReport(
        **column.admission.model_dump(exclude={"provisional", "seconds"}),
        suspect=bool(failed) and all(failed),
    )


def _criterion_report(criterion: Criterion, evidence: Evidence) -> CriterionReport:
    details = {}
    if check := criterion.check:
        details = check.model_dump(include={"measure", "good_enough", "simulated"})
        details["goal"] = check.goal if check.measure else None
    kind = "checkable" if criterion.id in evidence.columns else criterion.kind
    details |= {"ruling": criterion.id in evidence.ruling_checks, "observes": observes(criterion)}
    return CriterionReport(kind=kind, **criterion.model_dump(exclude={"check"}), **details)

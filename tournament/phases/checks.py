"""Has a check written for each criterion, while the electors' support is still being validated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from forge.check_writer import Brief, write_check
from forge.criteria import Admission, Criterion
from forge.interface import Triage
from tournament.common.concurrency import both, wave
from tournament.domain.constitution import Assembly
from tournament.phases.electors import criteria_of
from tournament.phases.grouping import Reading
from tournament.phases.packages import equip
from tournament.phases.run import Run
from tournament.phases.runoff import count, validate_and_poll


@dataclass(frozen=True)
class Checked:
    criteria: Sequence[Criterion]
    admissions: Mapping[str, Admission]
    """Of the checks that models were to write."""
    assembly: Assembly = field(default_factory=Assembly)


async def check_given(run: Run, brief: Brief, triages: Mapping[str, Triage]) -> Checked:
    """The user's criteria. Where they ask for a check it is tried, whatever the blueprint says."""
    wanted = [one for one in brief.criteria if one.id in run.decision.to_forge]
    tried = {name: one.model_copy(update={"kind": "checkable"}) for name, one in triages.items()}
    return _checked(brief.criteria, await _write(run, brief, tried, wanted), Assembly())


async def check_drafted(
    run: Run, brief: Brief, triages: Mapping[str, Triage], reading: Reading
) -> Checked:
    """`brief` has the criteria as the registrar read them. Only those that are upheld are kept."""
    required = {one.id: one.required for one in brief.criteria}

    async def settle() -> tuple[Assembly, _Written]:
        poll = await validate_and_poll(run, reading)
        criteria = adopted(poll.at_most, triages)
        # A check that was written to be weighed may lack the threshold that a requirement needs.
        new = [c for c in criteria if c.id not in required or c.required > required[c.id]]
        writing = _write(run, replace(brief, criteria=criteria), triages, new)
        return await both(count(run, poll), writing)

    early, (assembly, late) = await both(_write(run, brief, triages, brief.criteria), settle())
    for correction in assembly.corrections:
        run.reporter.tell(correction)
    return _checked(adopted(assembly, triages), early | late, assembly)


def adopted(assembly: Assembly, triages: Mapping[str, Triage]) -> list[Criterion]:
    """One that nothing in a candidate bears on decides nothing."""
    moot = {name for name, one in triages.items() if one.kind == "unverifiable"}
    return [
        one.model_copy(update={"weight": 0.0, "required": False}) if one.id in moot else one
        for one in criteria_of(assembly)
    ]


_Written = dict[str, tuple[Criterion, Admission]]


async def _write(
    run: Run, brief: Brief, triages: Mapping[str, Triage], wanted: Sequence[Criterion]
) -> _Written:
    async def write(seat: int, criterion: Criterion) -> tuple[Criterion, Admission]:
        triage = triages.get(criterion.id)
        if not brief.interface:
            reason = "No interface was drawn up to check."
            return criterion, Admission(admitted=False, reason=reason)
        if triage and triage.kind != "checkable":
            return criterion, Admission(admitted=False, reason=triage.reason)
        ask, missing_fact = run.ask_any("forge", seat), triage.missing_fact if triage else None
        return await write_check(
            ask, run.runner, brief, criterion, missing_fact, partial(equip, run)
        )

    written = await wave(write(seat, one) for seat, one in enumerate(wanted))
    return {criterion.id: (criterion, admission) for criterion, admission in written}


def _checked(criteria: Sequence[Criterion], written: _Written, assembly: Assembly) -> Checked:
    """Weights and `required` are those of `criteria`, whatever they were for the check's writer."""
    kept = [
        one.model_copy(update={"check": written[one.id][0].check}) if one.id in written else one
        for one in criteria
    ]
    admissions = {one.id: written[one.id][1] for one in criteria if one.id in written}
    return Checked(kept, admissions, assembly)

"""Settles the criteria, an interface and admitted checks, and freezes them under one hash."""

from collections.abc import Mapping, Sequence

from forge.admission import admit, with_time_for
from forge.check_writer import Brief
from forge.context import listed
from forge.criteria import Admission, Criterion, Machine
from forge.interface import Blueprint
from gate import Thresholds
from sandbox.jobs import Environment
from tournament.common.concurrency import both, wave
from tournament.domain.constitution import (
    Briefing,
    Constitution,
    Draft,
    FrozenConstitution,
)
from tournament.domain.decision import widen
from tournament.domain.questions import for_models
from tournament.errors import InputError
from tournament.evidence.caveats import blocker_note
from tournament.evidence.early import to_warm_workers
from tournament.evidence.task import is_task
from tournament.phases.blueprint import commissions_of, draw_blueprint, methods_of, triages_of
from tournament.phases.checks import adopted, check_drafted, check_given
from tournament.phases.electors import hear_electors, on_the_ballot
from tournament.phases.existing import with_project
from tournament.phases.grouping import Reading, read_drafts
from tournament.phases.packages import for_checks, procure
from tournament.phases.ratification import ratified
from tournament.phases.run import Run
from tournament.phases.speed_task import with_speed_task
from tournament.phases.writers import seats_of, write_sealed

COUNCIL_SLACK = 3


async def freeze(run: Run) -> FrozenConstitution:
    async def drafted() -> Draft:
        return await with_speed_task(run, await _draft(run))

    if not run.options.ratify:
        draft = await drafted()
    elif (draft := await run.stage("draft", Draft, drafted)).constitution.criteria:
        draft = await ratified(run, draft)
    frozen = FrozenConstitution.of(draft)
    _announce(run, frozen)
    return frozen


async def _draft(run: Run) -> Draft:
    decision = run.decision
    machine = widen(decision.machine, Environment(apt=run.options.apt))
    if run.roster and not run.record.calls.made:
        for line in listed(decision.context.inventory()):
            run.reporter.tell(line)
        # No model is paid for a run whose checks could not be executed.
        await run.runner.prepare(machine.environment)
    machine, notes = await with_project(run, machine)
    admissions = await _admit_own(run, machine)
    reading, blueprint = await _criteria_and_interface(run, machine)
    machine, lacking = await procure(run, machine, blueprint)
    triages = triages_of(blueprint, reading)
    criteria = adopted(reading.assembly, triages) if reading else decision.criteria
    draft = _outline(run, criteria, machine, blueprint, lacking)
    brief = Brief(
        for_models(decision),
        decision.context,
        draft.constitution.interface or "",
        criteria,
        draft.assumptions,
        draft.imitation,
        machine,
    )
    checking = (
        check_drafted(run, brief, triages, reading) if reading else check_given(run, brief, triages)
    )
    # Writers wait for a ratification, since the user may change what they should aim at.
    if criteria and seats_of(run, draft) and not run.options.ratify:
        draft = draft.model_copy(update={"briefing": _briefing(criteria, reading, machine)})
        checked, _ = await both(checking, write_sealed(run, draft))
    else:
        checked = await checking
    machine = await for_checks(run, machine, checked.criteria)
    machine = with_time_for(machine, checked.admissions.values())
    settled = {"criteria": tuple(checked.criteria), "machine": machine}
    return draft.model_copy(
        update={
            "constitution": Constitution(**dict(draft.constitution) | settled),
            "admissions": {**admissions, **checked.admissions},
            "assembly": checked.assembly,
            "notes": (*notes, *lacking.values()),
        }
    )


async def _criteria_and_interface(
    run: Run, machine: Machine
) -> tuple[Reading | None, Blueprint | None]:
    if run.decision.criteria:
        return None, await draw_blueprint(run, machine)
    with run.meanwhile(to_warm_workers(machine, run.runner.width)):
        drafts = await hear_electors(run)
        return await both(read_drafts(run, drafts), draw_blueprint(run, machine, drafts))


def _outline(
    run: Run,
    criteria: Sequence[Criterion],
    machine: Machine,
    blueprint: Blueprint | None,
    lacking: Mapping[str, str],
) -> Draft:
    """The draft before its criteria are validated and have their checks."""
    decision = run.decision
    # Weights that nobody wrote are nobody's choice, and may not settle a trade-off.
    chosen = decision.criteria and decision.weights_given
    defaults = Thresholds(weight_slack=1 if chosen else COUNCIL_SLACK)
    constitution = Constitution(
        question=decision.question,
        interface=decision.interface or (blueprint.interface if blueprint else None),
        probes=tuple(blueprint.probes if blueprint else decision.frozen_probes or ()),
        criteria=tuple(criteria),
        gate=run.options.gate.over(decision.gate.over(defaults)),
        machine=machine,
    )
    if not blueprint:
        return Draft(constitution=constitution, admissions={}, assumptions=decision.assumptions)
    return Draft(
        constitution=constitution,
        admissions={},
        commissions=() if decision.base else tuple(commissions_of(blueprint, lacking)),
        methods=() if decision.base else tuple(methods_of(blueprint, lacking)),
        assumptions=(*decision.assumptions, *blueprint.assumptions),
        imitation=(blueprint.imitation or None) if decision.needs_council else None,
    )


def _briefing(criteria: Sequence[Criterion], reading: Reading | None, machine: Machine) -> Briefing:
    return Briefing(
        criteria=tuple(one.model_copy(update={"check": None}) for one in criteria),
        proposed=tuple(one.claim for one in on_the_ballot(reading.assembly)) if reading else (),
        machine=machine,
    )


def refuse_own(refusals: Mapping[str, Admission]) -> None:
    """A user's check that is not admitted ends the run."""
    lines = [
        f"criteria[{name}]: the check was not admitted. {admission.reason}"
        for name, admission in refusals.items()
        if not admission.admitted
    ]
    if lines:
        raise InputError("\n".join(lines))


async def _admit_own(run: Run, machine: Machine) -> dict[str, Admission]:
    own, names = [one for one in run.decision.criteria if one.check], run.decision.control_names
    based = any(one.reference for one in run.decision.candidates)
    results = await wave(
        admit(run.runner, ("admit", one.id), one, machine, names, based) for one in own
    )
    admissions = {one.id: admission for one, admission in zip(own, results, strict=True)}
    refuse_own(admissions)
    return admissions


def _announce(run: Run, frozen: FrozenConstitution) -> None:
    criteria = frozen.constitution.criteria
    checked = sum(criterion.check is not None for criterion in criteria)
    run.reporter.tell(
        f"Froze {len(criteria)} criteria, {checked} with checks: {frozen.sha256[:12]}"
    )
    others = (one for one in criteria if not is_task(one, bool(run.decision.base)))
    for note in (*frozen.notes, *filter(None, map(blocker_note, others))):
        run.reporter.tell(note)

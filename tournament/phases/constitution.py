"""Settles the criteria, an interface and admitted checks, and freezes them under one hash."""

from collections.abc import Mapping, Sequence

from forge.admission import admit
from forge.check_writer import Brief, write_check
from forge.context import listed
from forge.criteria import Admission, Criterion, Machine
from forge.interface import Blueprint, draw
from forge.seams import NoAnswer
from gate import Thresholds
from sandbox.jobs import Environment
from tournament.common.concurrency import wave
from tournament.domain.constitution import (
    Assembly,
    Commission,
    Constitution,
    Draft,
    FrozenConstitution,
)
from tournament.domain.decision import widen
from tournament.domain.questions import for_models
from tournament.errors import InputError
from tournament.evidence.caveats import blocker_note
from tournament.evidence.task import is_task
from tournament.phases.candidates import only_examined
from tournament.phases.electors import assemble, criteria_of
from tournament.phases.existing import with_project
from tournament.phases.packages import procure
from tournament.phases.ratification import ratified
from tournament.phases.run import Run
from tournament.phases.speed_task import with_speed_task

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
    assembly = Assembly()
    if not decision.criteria:
        async with run.runner.warming(machine):
            assembly = await assemble(run)
    criteria = list(decision.criteria) or criteria_of(assembly)
    still_open = run.roster and criteria and decision.frozen_probes is None
    still_open = still_open and not only_examined(decision)
    blueprint = await _draw(run, criteria, machine) if still_open else None
    machine, lacking = await procure(run, machine, blueprint.wished_packages if blueprint else [])
    interface = decision.interface or (blueprint.interface if blueprint else None)
    assumptions = (*decision.assumptions, *(blueprint.assumptions if blueprint else ()))
    imitation = (blueprint.imitation or None) if blueprint and decision.needs_council else None

    brief = Brief(
        for_models(decision),
        decision.context,
        interface or "",
        criteria,
        assumptions,
        imitation,
        machine,
    )
    wanted = [one for one in criteria if one.id in decision.to_forge or not decision.criteria]
    forged = await wave(_forge(run, brief, blueprint, one, n) for n, one in enumerate(wanted))
    admissions |= {criterion.id: admission for criterion, admission in forged}
    replaced = {criterion.id: criterion for criterion, _ in forged}

    # Weights that nobody wrote are nobody's choice, and may not settle a trade-off.
    chosen = decision.criteria and decision.weights_given
    defaults = Thresholds(weight_slack=1 if chosen else COUNCIL_SLACK)
    constitution = Constitution(
        question=decision.question,
        interface=interface,
        probes=tuple(blueprint.probes if blueprint else decision.frozen_probes or ()),
        criteria=tuple(replaced.get(criterion.id, criterion) for criterion in criteria),
        gate=run.options.gate.over(decision.gate.over(defaults)),
        machine=machine,
    )
    return Draft(
        constitution=constitution,
        admissions=admissions,
        assembly=assembly,
        commissions=tuple(
            _commissions(blueprint, lacking) if blueprint and not decision.base else ()
        ),
        assumptions=assumptions,
        imitation=imitation,
        notes=(*notes, *lacking.values()),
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


async def _draw(run: Run, criteria: Sequence[Criterion], machine: Machine) -> Blueprint | None:
    decision = run.decision
    programs = [candidate.program for candidate in decision.candidates if candidate.program]
    try:
        return await draw(
            run.ask_any("forge"),
            for_models(decision),
            decision.context,
            decision.interface,
            criteria,
            programs[:8],
            machine,
        )
    except NoAnswer as loss:
        if decision.needs_council:
            run.halt_if_unreachable("the interface", [loss])
        return None


async def _forge(
    run: Run, brief: Brief, blueprint: Blueprint | None, criterion: Criterion, seat: int
) -> tuple[Criterion, Admission]:
    if not brief.interface:
        return criterion, Admission(admitted=False, reason="No interface was drawn up to check.")
    triages = {one.criterion: one for one in (blueprint.criteria if blueprint else ())}
    triage = triages.get(criterion.id)
    # Where the user asked for a check, the forge tries, whatever the blueprint thinks.
    if triage and triage.kind != "checkable" and not run.decision.criteria:
        if triage.kind == "unverifiable":
            criterion = criterion.model_copy(update={"weight": 0.0, "required": False})
        return criterion, Admission(admitted=False, reason=triage.reason)
    ask, missing_fact = run.ask_any("forge", seat), triage.missing_fact if triage else None
    return await write_check(ask, run.runner, brief, criterion, missing_fact)


def _commissions(blueprint: Blueprint, lacking: dict[str, str]) -> list[Commission]:
    commissions = [
        Commission(
            subject=option.name,
            named=True,
            untried=next((lacking[name] for name in option.packages if name in lacking), None),
        )
        for option in blueprint.named_options
    ]
    if blueprint.existing:
        subject, files = blueprint.existing.what, tuple(blueprint.existing.files)
        commissions.insert(0, Commission(subject=subject, named=True, existing=files))
    if blueprint.textbook:
        commissions.append(Commission(subject=blueprint.textbook, named=False))
    return commissions


def _announce(run: Run, frozen: FrozenConstitution) -> None:
    criteria = frozen.constitution.criteria
    checked = sum(criterion.check is not None for criterion in criteria)
    run.reporter.tell(
        f"Froze {len(criteria)} criteria, {checked} with checks: {frozen.sha256[:12]}"
    )
    others = (one for one in criteria if not is_task(one, bool(run.decision.base)))
    for note in (*frozen.notes, *filter(None, map(blocker_note, others))):
        run.reporter.tell(note)

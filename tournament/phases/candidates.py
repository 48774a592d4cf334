"""Has models write candidates apart from each other, and loads them."""

from collections.abc import Mapping, Sequence
from typing import Any

from forge.check_needs import imports_candidate
from forge.criteria import digest
from forge.listings import listings
from forge.missing import missing, own_names
from forge.program_needs import lacking
from forge.results import explain
from forge.seams import NoAnswer, Place, run_patiently
from tournament.common.concurrency import wave
from tournament.common.names import fresh, slug
from tournament.domain.constitution import Commission, FrozenConstitution
from tournament.domain.decision import Candidate, Decision
from tournament.domain.lineup import Candidates
from tournament.domain.questions import for_models
from tournament.phases.existing import EXISTING as EXISTING
from tournament.phases.existing import adapter_fault, behind
from tournament.phases.packages import equipped
from tournament.phases.run import Run
from tournament.phases.writers import Seat, ask_writer, seats_of

_LIMITS = ("timeout", "memory", "disk", "processes", "output")


async def generate(run: Run, frozen: FrozenConstitution) -> Candidates:
    own = run.decision.candidates
    if not frozen.constitution.criteria:
        return Candidates(candidates=own)
    candidates = await wave(load_candidate(run, frozen, ("load", one.id), one) for one in own)
    seats = seats_of(run, frozen)
    proposed = await wave(_propose(run, frozen, seat) for seat in seats)
    if not own:
        run.halt_if_unreachable("the candidates", proposed)
    for seat, result in zip(seats, proposed, strict=True):
        if isinstance(result, NoAnswer) and seat.order and seat.order.named:
            result = _untried(seat.order, "No model wrote it. Run again.")
        if isinstance(result, Candidate):
            taken = {candidate.id.casefold() for candidate in candidates}
            candidates.append(result.model_copy(update={"id": fresh(result.id, taken)}))
    for candidate in candidates:
        if candidate.invalid:
            run.reporter.tell(f"{candidate.id} does not load, and is out of the field.")
    return Candidates(candidates=tuple(candidates))


def only_examined(decision: Decision) -> bool:
    """A comparison needs no interface, and programs tell its candidates apart, not labels."""
    return bool(decision.base) and not decision.needs_council


def anonymous(candidates: Sequence[Candidate]) -> dict[str, Candidate]:
    """Those with code, under ids and in an order that tell nothing of who wrote them."""
    lots = {one.id: digest(one.program) for one in candidates if one.program}
    drawn = sorted((one for one in candidates if one.program), key=lambda one: lots[one.id])
    return {f"c{number}": candidate for number, candidate in enumerate(drawn, 1)}


def shown(run: Run, field: Mapping[str, Candidate]) -> dict[str, Any]:
    """What a prompt needs to show an `anonymous` field."""
    programs = [one.program for one in field.values() if one.program]
    texts = dict(zip(field, listings(programs, run.decision.context), strict=True))
    return {"question": for_models(run.decision), "field": field, "listings": texts}


async def _propose(run: Run, frozen: FrozenConstitution, seat: Seat) -> Candidate | NoAnswer:
    order, machine = seat.order, frozen.constitution.machine
    if order and order.untried:
        return _untried(order, order.untried)
    candidate: Candidate | None = None
    for place in (seat.place(), seat.place(repair=True)):
        try:
            proposal = await ask_writer(run, frozen, seat, broken=candidate)
        except NoAnswer as loss:
            return _unless_ours(candidate, order) if candidate else loss
        candidate = Candidate(
            id=slug(proposal.name, "candidate"),
            origin="council",
            program=proposal.program(),
            summary=proposal.summary,
            simulated=bool(proposal.imitates),
            named=bool(order and order.named),
            textbook=bool(order and not order.named),
        )
        if order and order.existing:
            candidate = behind(candidate, order, run.decision.context, machine)
            candidate = await _try_existing(run, frozen, place, candidate, order)
        else:
            candidate = await load_candidate(run, frozen, place, candidate)
        if candidate.invalid is None:
            break
    assert candidate is not None
    return _unless_ours(candidate, order)


async def _try_existing(
    run: Run, frozen: FrozenConstitution, place: Place, candidate: Candidate, order: Commission
) -> Candidate:
    if not candidate.invalid:
        candidate = await load_candidate(run, frozen, place, candidate)
    if candidate.invalid or not candidate.program:
        return candidate
    machine = candidate.machine(frozen.constitution.machine)
    constitution = frozen.constitution.model_copy(update={"machine": machine})
    fault = await adapter_fault(run, constitution, place, candidate.program, order)
    return candidate.model_copy(update={"invalid": fault})


def _unless_ours(candidate: Candidate, order: Commission | None) -> Candidate:
    """That a model's adapter does not work says nothing against the user's code behind it."""
    if order and order.existing and candidate.invalid:
        return _untried(order, f"Your code could not be run in the sandbox. {candidate.invalid}")
    return candidate


def _untried(order: Commission, why: str) -> Candidate:
    return Candidate(
        id=EXISTING if order.existing else slug(order.subject, "option"),
        origin="council",
        summary=order.subject,
        named=True,
        untried=why,
    )


async def load_candidate(
    run: Run, frozen: FrozenConstitution, place: Place, candidate: Candidate
) -> Candidate:
    constitution = frozen.constitution
    tests = [test for one in constitution.criteria if one.check for test in one.check.tests]
    candidate = await equipped(run, constitution.machine, candidate)
    if not (program := candidate.program) or not tests:
        return candidate
    imported = any(map(imports_candidate, tests))
    loaded = program if imported else program.model_copy(update={"module": None})
    job = candidate.machine(constitution.machine).job(loaded, None)
    outcome = await run_patiently(run.runner, place, job)
    if candidate.origin == "user" and outcome.cause not in ("setup", *_LIMITS):
        machine = candidate.machine(constitution.machine)
        absent = await lacking(run.runner, ("needs", *place), program, machine)
        candidate = candidate.model_copy(update={"lacks": (*candidate.lacks, *absent)})
    if outcome.kind not in ("invalid", "failed"):
        return candidate
    # Where the fault may be ours, it stays in the field, and its cells say so.
    if job.program.setup and outcome.cause in _LIMITS:
        why = f"Building it passed a limit of the sandbox. {explain(outcome)}"
        return candidate.model_copy(update={"program": None, "untried": why})
    named = missing(outcome, program, own_names([program]))
    if candidate.lacks or (candidate.origin == "user" and named):
        return candidate
    if loaded.module and outcome.cause != "setup":
        plain = job.model_copy(update={"one_process": True})
        if (await run.runner.run(("plain", *place), plain)).kind == "passed":
            return candidate
    return candidate.model_copy(update={"invalid": explain(outcome)})

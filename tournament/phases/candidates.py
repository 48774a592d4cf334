"""Has models write candidates apart from each other, then loads and labels them."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel, Field

from forge.check_needs import imports_candidate
from forge.criteria import digest
from forge.drafts import ProgramDraft
from forge.listings import listings
from forge.missing import missing, own_names
from forge.program_needs import lacking
from forge.prompting import render
from forge.results import explain
from forge.seams import NoAnswer, Place, run_patiently
from tournament.common.concurrency import wave
from tournament.common.names import fresh, slug
from tournament.domain.constitution import Commission, FrozenConstitution
from tournament.domain.decision import Candidate, Decision
from tournament.domain.lineup import Candidates
from tournament.domain.options import DEFAULT_CANDIDATES
from tournament.domain.questions import for_models
from tournament.phases.existing import EXISTING as EXISTING
from tournament.phases.existing import adapter_fault, behind, places
from tournament.phases.run import Run

_LIMITS = ("timeout", "memory", "disk", "processes", "output")
# The lengths are coprime, so no two seats share all three.
PERSONAS = (
    "a pragmatic product engineer",
    "a specialist in this problem's theory",
    "a performance engineer",
    "a reliability engineer",
    "the maintainer of a widely used library",
    "a contrarian who distrusts the popular answer",
    "an engineer of small, constrained systems",
)
PRINCIPLES = (
    "the simplest thing that meets the constraints",
    "correctness in the worst case",
    "the least time and memory",
    "failing safely",
    "proven, boring parts",
)
FRAMINGS = (
    "Start from the requirement that is hardest to meet.",
    "Start from how this will most likely fail, and design against that.",
    "Think of three different methods, and take the one that suits your principle best.",
)


class Proposal(ProgramDraft):
    name: str = Field(description="The method in two or three words, in kebab-case.")
    summary: str = Field(description="One to three plain sentences on how it works.")
    imitates: str | None = Field(
        None,
        description="Null, unless it stands in for a server or service that cannot run here. "
        "An algorithm or a design that you implement is no imitation.",
    )


class Label(BaseModel):
    candidate: str
    approach: str = Field(min_length=1)
    probes: list[bool]
    imitation: bool = False


class Labels(BaseModel):
    labels: list[Label]


async def generate(run: Run, frozen: FrozenConstitution) -> Candidates:
    own = run.decision.candidates
    if not frozen.constitution.criteria:
        return Candidates(candidates=own)
    candidates = await wave(_load(run, frozen, ("load", one.id), one) for one in own)
    seats = seating(len(own), run.options.candidates, frozen.commissions)
    # Personas count from the first free seat, so that even a small field has the plain solution.
    ordered = len(seats) - seats.count(None)
    proposed = await wave(
        _propose(run, frozen, seat, order, seat - ordered) for seat, order in enumerate(seats)
    )
    if not own:
        run.halt_if_unreachable("the candidates", proposed)
    for order, result in zip(seats, proposed, strict=True):
        if isinstance(result, NoAnswer) and order and order.named:
            result = _untried(order, "No model wrote it. Run again.")
        if isinstance(result, Candidate):
            taken = {candidate.id.casefold() for candidate in candidates}
            candidates.append(result.model_copy(update={"id": fresh(result.id, taken)}))
    for candidate in candidates:
        if candidate.invalid:
            run.reporter.tell(f"{candidate.id} does not load, and is out of the field.")
    entries = Candidates(candidates=tuple(candidates))
    labelled = run.roster and not only_examined(run.decision)
    return await _label(run, frozen, entries) if labelled else entries


def only_examined(decision: Decision) -> bool:
    """A comparison needs no interface, and programs tell its candidates apart, not labels."""
    return bool(decision.base) and not decision.needs_council


def seating(own: int, size: int | None, orders: Sequence[Commission]) -> list[Commission | None]:
    """What each writer is told to build; None leaves it a free hand."""
    if own:
        existing = [one for one in orders if one.existing]
        return [*existing, *[None] * max(0, (size or 0) - own - len(existing))]
    # A size that the user set can cost the textbook answer its seat, but never a named option.
    size = (
        max(size, sum(one.named for one in orders))
        if size
        else max(DEFAULT_CANDIDATES, len(orders))
    )
    return [*orders, *[None] * size][:size]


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


async def _propose(
    run: Run, frozen: FrozenConstitution, seat: int, order: Commission | None, turn: int
) -> Candidate | NoAnswer:
    if order and order.untried:
        return _untried(order, order.untried)
    ask = run.ask_any("candidate", seat) if order else run.ask_seat("candidate", seat)
    machine = frozen.constitution.machine
    values = {
        **dict(frozen.constitution),
        "assumptions": frozen.assumptions,
        "imitation": frozen.imitation,
        "context": run.decision.context,
        "order": order,
        "places": places(order, machine) if order else {},
        "persona": PERSONAS[turn % len(PERSONAS)],
        "principle": PRINCIPLES[turn % len(PRINCIPLES)],
        "framing": FRAMINGS[turn % len(FRAMINGS)],
    }
    proposal: Proposal | None = None
    candidate: Candidate | None = None
    for place in (("candidate", str(seat + 1)), ("candidate", str(seat + 1), "repair")):
        prompt = render("tournament", "candidate", **values, proposal=proposal, broken=candidate)
        try:
            proposal = await ask(place, prompt, Proposal)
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
            candidate = await _load(run, frozen, place, candidate)
        if candidate.invalid is None:
            break
    assert candidate is not None
    return _unless_ours(candidate, order)


async def _try_existing(
    run: Run, frozen: FrozenConstitution, place: Place, candidate: Candidate, order: Commission
) -> Candidate:
    if not candidate.invalid:
        candidate = await _load(run, frozen, place, candidate)
    if candidate.invalid or not candidate.program:
        return candidate
    fault = await adapter_fault(run, frozen.constitution, place, candidate.program, order)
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


async def _load(
    run: Run, frozen: FrozenConstitution, place: Place, candidate: Candidate
) -> Candidate:
    constitution = frozen.constitution
    tests = [test for one in constitution.criteria if one.check for test in one.check.tests]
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


async def _label(run: Run, frozen: FrozenConstitution, entries: Candidates) -> Candidates:
    """If the registrar is lost there are no labels, and so no twins but by equal bytes."""
    constitution, field = (
        frozen.constitution,
        anonymous([one for one in entries.candidates if not one.invalid]),
    )
    if len(field) < 2:
        return entries

    def verify(answer: Labels) -> str | None:
        if sorted(label.candidate for label in answer.labels) != sorted(field):
            return f"Give exactly one entry for each of {list(field)}."
        if any(len(label.probes) != len(constitution.probes) for label in answer.labels):
            return f"Give {len(constitution.probes)} answers in each `probes`."
        return None

    prompt = render("tournament", "labels", **dict(constitution) | shown(run, field))
    try:
        answer = await run.ask_any("registrar")(("labels",), prompt, Labels, verify)
    except NoAnswer:
        return entries
    updates = {}
    for label in answer.labels:
        one = field[label.candidate]
        updates[one.id] = {
            "approach": one.approach or " ".join(label.approach.casefold().split())[:200] or None,
            "probes": tuple(label.probes),
            "simulated": one.simulated or (label.imitation and one.origin != "user"),
        }
    return Candidates(
        candidates=tuple(c.model_copy(update=updates.get(c.id)) for c in entries.candidates)
    )

"""Who writes which candidate, and what each writer is told."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from pydantic import Field

from forge.drafts import ProgramDraft
from forge.prompting import render
from forge.seams import NoAnswer, Place
from tournament.common.concurrency import wave
from tournament.domain.constitution import Commission, Draft
from tournament.domain.decision import Candidate
from tournament.domain.options import DEFAULT_CANDIDATES
from tournament.phases.existing import places
from tournament.phases.run import Run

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


@dataclass(frozen=True)
class Seat:
    """One writer's task: an order, a method, a persona, or else a free hand."""

    number: int
    order: Commission | None = None
    method: str | None = None
    persona: int | None = None

    def place(self, repair: bool = False) -> Place:
        return ("candidate", str(self.number + 1), *["repair"] * repair)


def seating(
    own: int, size: int | None, orders: Sequence[Commission], methods: Sequence[str]
) -> list[Seat]:
    """After the orders one seat is kept free. Methods take the rest, and personas what is left."""
    if own:
        orders = [one for one in orders if one.existing]
        size = max(len(orders), (size or 0) - own)
    elif size:
        # A size that the user set can cost the textbook answer its seat, but never a named option.
        size = max(size, sum(one.named for one in orders))
    else:
        size = max(DEFAULT_CANDIDATES, len(orders) + 1)
    seats = [Seat(number, order) for number, order in enumerate(orders[:size])]
    if methods and len(seats) < size:
        seats.append(Seat(len(seats)))
    seats += [Seat(n, method=one) for n, one in zip(range(len(seats), size), methods, strict=False)]
    # Personas count from the first, so that a small field with no methods has the plain solution.
    return seats + [Seat(n, persona=turn) for turn, n in enumerate(range(len(seats), size))]


def seats_of(run: Run, draft: Draft) -> list[Seat]:
    own = len(run.decision.candidates)
    return seating(own, run.options.candidates, draft.commissions, draft.methods)


async def ask_writer(
    run: Run, draft: Draft, seat: Seat, broken: Candidate | None = None
) -> Proposal:
    """`broken` is the writer's first attempt, if that needs repair."""
    order, turn, constitution = seat.order, seat.persona or 0, draft.constitution
    told = draft.briefing or constitution
    prompt = render(
        "tournament",
        "candidate",
        question=constitution.question,
        interface=constitution.interface,
        criteria=told.criteria,
        proposed=draft.briefing.proposed if draft.briefing else (),
        machine=told.machine,
        imitation=draft.imitation,
        context=run.decision.context,
        order=order,
        places=places(order, told.machine) if order else {},
        method=seat.method,
        free_hand=seat.persona is None,
        persona=PERSONAS[turn % len(PERSONAS)],
        principle=PRINCIPLES[turn % len(PRINCIPLES)],
        framing=FRAMINGS[turn % len(FRAMINGS)],
        broken=broken,
    )
    ask = (run.ask_any if order else run.ask_seat)("candidate", seat.number)
    return await ask(seat.place(repair=broken is not None), prompt, Proposal)


async def write_sealed(run: Run, draft: Draft) -> None:
    """Ask the writers before the freeze. Nothing comes back, so nothing can sway the constitution.

    `generate` asks them the same after it, and the journal answers.
    """

    async def write(seat: Seat) -> None:
        with suppress(NoAnswer):
            await ask_writer(run, draft, seat)

    seats = [one for one in seats_of(run, draft) if not (one.order and one.order.untried)]
    await run.ahead("generate", wave(map(write, seats)))

"""Phase 2: every admitted check runs on every candidate, and the other cells are estimated."""

from collections.abc import Sequence
from statistics import median

from pydantic import BaseModel, Field

from forge.criteria import Check, Criterion, Machine
from forge.prompting import render
from forge.seams import CellRunner, NoAnswer, together
from forge.trials import Entrants, run_test, take_samples
from gate import Cell
from tournament.common.concurrency import wave
from tournament.domain.calls import Member
from tournament.domain.constitution import Entries, Estimates, FrozenConstitution
from tournament.domain.decision import Candidate
from tournament.phases.candidates import anonymous
from tournament.phases.run import Run

TOP_RATING = 4


class Rating(BaseModel):
    candidate: str
    criterion: str
    reason: str = Field(description="One sentence.")
    rating: int = Field(ge=0, le=TOP_RATING)


class Ratings(BaseModel):
    ratings: list[Rating]


async def verify(run: Run, frozen: FrozenConstitution, entries: Entries) -> Estimates:
    """Estimators never see a result, so they can work while the checks run."""
    constitution = frozen.constitution

    async def checks() -> Estimates:
        await execute(run.runner, constitution.criteria, entries.valid, constitution.machine)
        return Estimates()

    return (await wave([_estimate(run, frozen, entries), checks()]))[0]


async def execute(
    runner: CellRunner,
    criteria: Sequence[Criterion],
    candidates: Sequence[Candidate],
    machine: Machine,
) -> None:
    field = entrants(candidates, machine)
    checks = {criterion.id: criterion.check for criterion in criteria if criterion.check}

    async def passers(name: str, check: Check) -> set[str]:
        runs = (run_test(runner, name, check, n, field, machine) for n in range(len(check.tests)))
        return set(field).intersection(*await together(runs))

    passed = await together(passers(name, check) for name, check in checks.items())
    for (name, check), names in zip(checks.items(), passed, strict=True):
        if check.measure:
            await take_samples(runner, name, check, {one: field[one] for one in names})


def entrants(candidates: Sequence[Candidate], machine: Machine) -> Entrants:
    return {one.id: (one.program, one.machine(machine)) for one in candidates if one.program}


def one_per_family(members: Sequence[Member]) -> list[Member]:
    return list({member.family: member for member in reversed(members)}.values())[::-1]


async def _estimate(run: Run, frozen: FrozenConstitution, entries: Entries) -> Estimates:
    constitution, field = frozen.constitution, anonymous(entries.valid)
    wanted = [
        (alias, criterion.id)
        for criterion in constitution.criteria
        if criterion.kind == "estimate-only"
        for alias, candidate in field.items()
        if criterion.id not in candidate.estimates
    ]
    if not wanted or not run.roster:
        return Estimates()
    criteria = [one for one in constitution.criteria if one.id in {name for _, name in wanted}]
    values = {**dict(constitution), "criteria": criteria, "assumptions": frozen.assumptions}
    prompt = render("tournament", "estimator", **values, field=field)

    def complete(answer: Ratings) -> str | None:
        given = {(rating.candidate, rating.criterion) for rating in answer.ratings}
        lacking = [pair for pair in wanted if pair not in given]
        return f"These have no rating: {lacking}" if lacking else None

    async def rate(member: Member) -> dict[tuple[str, str], Rating]:
        ask = run.ask_in_turn("estimator", [member])
        try:
            answer = await ask(("estimates", member.family), prompt, Ratings, complete)
        except NoAnswer:
            return {}
        return {(rating.candidate, rating.criterion): rating for rating in answer.ratings}

    sheets = list(filter(None, await wave(map(rate, one_per_family(run.members("estimator"))))))
    cells: dict[str, dict[str, Cell]] = {}
    for alias, criterion in wanted if sheets else ():
        ratings = sorted((sheet[alias, criterion] for sheet in sheets), key=lambda one: one.rating)
        cells.setdefault(field[alias].id, {})[criterion] = Cell(
            status="ESTIMATED",
            score=median(rating.rating for rating in ratings) / TOP_RATING,
            evidence=ratings[len(ratings) // 2].reason,
        )
    return Estimates(cells=cells)

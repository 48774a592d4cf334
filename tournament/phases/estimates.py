"""Models rate the candidates on criteria that have no check. They never see a result."""

from collections.abc import Sequence
from statistics import median

from pydantic import BaseModel, Field

from forge.prompting import render
from forge.seams import NoAnswer
from gate import Cell
from tournament.common.concurrency import wave
from tournament.domain.calls import Member
from tournament.domain.lineup import Estimates, Lineup
from tournament.evidence.task import is_task
from tournament.phases.candidates import anonymous, shown
from tournament.phases.run import Run

TOP_RATING = 4


class Rating(BaseModel):
    candidate: str
    criterion: str
    reason: str = Field(description="One sentence.")
    rating: int = Field(ge=0, le=TOP_RATING)


class Ratings(BaseModel):
    ratings: list[Rating]


def one_per_family(members: Sequence[Member]) -> list[Member]:
    return list({member.family: member for member in reversed(members)}.values())[::-1]


async def estimate(run: Run, lineup: Lineup) -> Estimates:
    frozen, field = lineup.frozen, anonymous(lineup.valid)
    constitution = frozen.constitution
    wanted = [
        (alias, criterion.id)
        for criterion in constitution.criteria
        if criterion.kind == "estimate-only" and not is_task(criterion, bool(run.decision.base))
        for alias, candidate in field.items()
        if criterion.id not in candidate.estimates
    ]
    if not wanted or not run.roster:
        return Estimates()
    criteria = [one for one in constitution.criteria if one.id in {name for _, name in wanted}]
    values = {**dict(constitution), "criteria": criteria, "assumptions": frozen.assumptions}
    prompt = render("tournament", "estimator", **values | shown(run, field))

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

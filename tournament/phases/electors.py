"""Electors draft criteria apart, and the engine counts their support."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from forge.criteria import Criterion
from forge.prompting import render
from tournament.common.names import slug
from tournament.domain.constitution import Assembly, Motion
from tournament.phases.run import Run
from tournament.phases.vote_validation import canvass
from tournament.votes.counting.tally import carries

SECONDED = 2
"""So many supporters put a criterion on the ballot."""
MAX_DRAFTED = 10
STANCES = (
    "the engineer who will be on call for it",
    "the reviewer who must approve it",
    "the specialist in this problem's known pitfalls",
    "the developer who will build on it",
    "the tester who must break it",
    "the lead who answers for its cost",
)


class Drafted(BaseModel):
    id: str = Field(description="One or two words, in kebab-case.")
    claim: str = Field(min_length=1)
    importance: int = Field(ge=1, le=5)
    required: bool


class Draft(BaseModel):
    criteria: list[Drafted] = Field(min_length=1, max_length=MAX_DRAFTED)


@dataclass(frozen=True)
class Item:
    elector: int
    drafted: Drafted

    @property
    def name(self) -> str:
        return slug(self.drafted.id, "criterion")


@dataclass(frozen=True)
class Drafts:
    electors: int
    lost: tuple[int, ...]
    items: dict[str, Item]

    @property
    def quorum(self) -> bool:
        return carries(self.electors - len(self.lost), self.electors)

    @property
    def word_for_word(self) -> bool:
        """Whether all who answered made the very same claims, which leaves nothing to interpret."""
        claims: dict[int, set[str]] = {}
        for item in self.items.values():
            claims.setdefault(item.elector, set()).add(item.drafted.claim)
        return len({frozenset(own) for own in claims.values()}) == 1


async def hear_electors(run: Run) -> Drafts:
    seats = range(1, run.options.electors + 1)
    drafts = await canvass(run, "the electors", {number: _draft(run, number) for number in seats})
    items = _shuffled([Item(n, one) for n, draft in drafts.items() for one in draft.criteria])
    return Drafts(len(seats), tuple(number for number in seats if number not in drafts), items)


def tally(name: str, claim: str, items: Sequence[Item], electors: int) -> Motion:
    """An elector counts once, however many of its items a group holds."""
    importance: dict[int, int] = {}
    for item in items:
        importance[item.elector] = max(item.drafted.importance, importance.get(item.elector, 0))
    return Motion(
        id=name,
        claim=claim,
        supporters=tuple(sorted(importance)),
        required_by=tuple(sorted({item.elector for item in items if item.drafted.required})),
        importance=sum(importance.values()) / len(importance) if importance else 0,
        carried=carries(len(importance), electors),
    )


def criteria_of(assembly: Assembly) -> list[Criterion]:
    """A weight is half the share of support and half the share of stated importance."""
    carried = [motion for motion in assembly.motions if motion.carried]
    support = sum(len(motion.supporters) for motion in carried)
    importance = sum(motion.importance for motion in carried)
    return [
        Criterion(
            id=motion.id,
            claim=motion.claim,
            weight=round(
                (len(motion.supporters) / support + motion.importance / importance) / 2, 6
            ),
            required=carries(len(motion.required_by), assembly.electors),
        )
        for motion in carried
    ]


def on_the_ballot(assembly: Assembly) -> list[Motion]:
    """The best supported first: of two that say the same, electors are told to take the first."""
    near = [m for m in assembly.motions if not m.carried and len(m.supporters) >= SECONDED]
    return sorted(near, key=lambda motion: -len(motion.supporters))


def stance(elector: int) -> str:
    return STANCES[(elector - 1) % len(STANCES)]


async def _draft(run: Run, number: int) -> Draft:
    prompt = render("tournament", "elector", decision=run.decision, stance=stance(number))
    return await run.ask_seat("elector", number - 1)(("elector", str(number)), prompt, Draft)


def _shuffled(items: list[Item]) -> dict[str, Item]:
    """Under ids and in an order that do not tell who wrote what."""

    def lot(item: Item) -> bytes:
        return hashlib.sha256(f"{item.elector}{item.drafted.claim!a}".encode()).digest()

    return {f"i{number}": item for number, item in enumerate(sorted(items, key=lot), 1)}

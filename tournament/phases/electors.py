"""Electors draft criteria apart, a registrar groups them, readers check it, the engine counts."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from forge.criteria import Criterion
from forge.prompting import render
from forge.seams import NoAnswer
from tournament.common.names import fresh, slug
from tournament.domain.constitution import Assembly, Motion
from tournament.phases.run import Run
from tournament.phases.runoff import SECONDED, hold_runoff
from tournament.phases.vote_validation import (
    UNVALIDATED,
    canvass,
    scrutinise,
    supports,
    unread,
    why_not,
)
from tournament.votes.counting.ballots import Ballot
from tournament.votes.counting.tally import carries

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


class Group(BaseModel):
    id: str = Field(description="One or two words, in kebab-case.")
    claim: str = Field(min_length=1)
    items: list[str] = Field(min_length=1, description="Item ids, such as i3.")


class Grouping(BaseModel):
    groups: list[Group] = Field(min_length=1)


@dataclass(frozen=True)
class Item:
    elector: int
    drafted: Drafted


async def assemble(run: Run) -> Assembly:
    electors = run.options.electors
    seats = range(1, electors + 1)
    drafts = await canvass(run, "the electors", {number: _draft(run, number) for number in seats})
    items = _shuffled([Item(n, one) for n, draft in drafts.items() for one in draft.criteria])
    lost = tuple(number for number in seats if number not in drafts)
    quorum = carries(electors - len(lost), electors)
    groups: dict[str, Group] = {}
    for group in await _group(run, items) if quorum else _by_id(items):
        groups[fresh(slug(group.id, "criterion"), groups)] = group
    motions = tuple(
        tally(name, group.claim, [items[item] for item in group.items], electors)
        for name, group in groups.items()
    )
    assembly = Assembly(electors=electors, lost=lost, motions=motions)
    if not quorum:
        return assembly
    assembly = await _reconcile(run, assembly, groups, items)
    assembly = await hold_runoff(run, assembly, {number: _stance(number) for number in drafts})
    for correction in assembly.corrections:
        run.reporter.tell(correction)
    return assembly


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


async def _reconcile(
    run: Run, assembly: Assembly, groups: Mapping[str, Group], items: Mapping[str, Item]
) -> Assembly:
    """The registrar's grouping is only an optimistic reading: recount on what readers uphold."""
    ballots = [
        Ballot(item, motion.claim, items[item].drafted.claim, "AYE", motion.id)
        for motion in assembly.motions
        if motion.carried or len(motion.supporters) >= SECONDED
        for item in dict.fromkeys(groups[motion.id].items)
    ]
    findings = await scrutinise(run, "grouping", ballots, assembly.lost, drafted=True)
    struck = {finding.vote.id: finding for finding in findings if not supports(finding.vote)}
    motions, corrections, unvalidated = [], [], False
    for read in assembly.motions:
        placed = dict.fromkeys(groups[read.id].items)
        upheld = [items[item] for item in placed if item not in struck]
        motions.append(motion := tally(read.id, read.claim, upheld, assembly.electors))
        corrections += [
            f'{read.id}: elector {items[item].elector}\'s "{items[item].drafted.claim}" is no '
            f"support, though the registrar placed it there. {why_not(struck[item])}"
            for item in placed
            if item in struck
        ]
        unrefuted = [item for item in placed if item not in struck or unread(struck[item].vote)]
        at_most = len({items[item].elector for item in unrefuted})
        if carries(at_most, assembly.electors) and not motion.carried:
            unvalidated = True
            corrections.append(
                f"{read.id} had {len(read.supporters)} of {assembly.electors} electors as the "
                f"registrar read them, but {UNVALIDATED}"
            )
        elif read.carried and not motion.carried:
            corrections.append(
                f"{read.id} had {len(read.supporters)} of {assembly.electors} electors as the "
                f"registrar read them, and {len(motion.supporters)} once that was validated."
            )
        elif len(motion.supporters) < SECONDED <= at_most:
            unvalidated = True
            corrections.append(f"{read.id} missed the ballot because {UNVALIDATED}")
    return assembly.model_copy(
        update={
            "motions": tuple(motions),
            "corrections": tuple(corrections),
            "unvalidated": unvalidated,
        }
    )


def _stance(elector: int) -> str:
    return STANCES[(elector - 1) % len(STANCES)]


async def _draft(run: Run, number: int) -> Draft:
    prompt = render("tournament", "elector", decision=run.decision, stance=_stance(number))
    return await run.ask_seat("elector", number - 1)(("elector", str(number)), prompt, Draft)


def _shuffled(items: list[Item]) -> dict[str, Item]:
    """Under ids and in an order that do not tell who wrote what."""

    def lot(item: Item) -> bytes:
        return hashlib.sha256(f"{item.elector}{item.drafted.claim!a}".encode()).digest()

    return {f"i{number}": item for number, item in enumerate(sorted(items, key=lot), 1)}


async def _group(run: Run, items: dict[str, Item]) -> list[Group]:
    def verify(grouping: Grouping) -> str | None:
        named = [item for group in grouping.groups for item in set(group.items)]
        if unknown := sorted(set(named) - items.keys()):
            return f"There are no such items: {unknown}"
        if repeated := sorted({item for item in named if named.count(item) > 1}):
            return f"An item belongs to one group, but these are in several: {repeated}"
        return None

    prompt = render("tournament", "registrar", question=run.decision.question, items=items)
    try:
        groups = (await run.ask_any("registrar")(("registrar",), prompt, Grouping, verify)).groups
    except NoAnswer:
        groups = []
    placed = {item for group in groups for item in group.items}
    return groups + _by_id({name: item for name, item in items.items() if name not in placed})


def _by_id(items: dict[str, Item]) -> list[Group]:
    """For items that no registrar placed: only those given the very same id go together."""
    groups: dict[str, Group] = {}
    for name, item in items.items():
        key = item.drafted.id.strip().casefold()
        if key in groups:
            groups[key].items.append(name)
        else:
            groups[key] = Group(id=key, claim=item.drafted.claim, items=[name])
    return list(groups.values())

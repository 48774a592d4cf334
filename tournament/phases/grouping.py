"""A registrar groups the electors' drafts, and readers check that grouping."""

from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel, Field

from forge.prompting import render
from forge.seams import NoAnswer
from tournament.common.names import fresh, slug
from tournament.domain.constitution import Assembly
from tournament.phases.electors import SECONDED, Drafted, Drafts, Item, tally
from tournament.phases.run import Run
from tournament.phases.vote_validation import UNVALIDATED, scrutinise, supports, unread, why_not
from tournament.votes.counting.ballots import Ballot
from tournament.votes.counting.tally import carries


class Group(BaseModel):
    id: str = Field(description="One or two words, in kebab-case.")
    claim: str = Field(min_length=1)
    items: list[str] = Field(min_length=1, description="Item ids, such as i3.")


class Grouping(BaseModel):
    groups: list[Group] = Field(min_length=1)


@dataclass(frozen=True)
class Reading:
    """The drafts as the registrar read them, which nobody has checked yet."""

    drafts: Drafts
    groups: dict[str, Group]
    """By the id of the motion."""
    assembly: Assembly

    def items_of(self, motion: str) -> list[Item]:
        return [self.drafts.items[item] for item in dict.fromkeys(self.groups[motion].items)]


async def read_drafts(run: Run, drafts: Drafts) -> Reading:
    items = drafts.items
    if not drafts.quorum:
        found = _by_id(items)
    elif drafts.word_for_word:
        found = _alike(items, lambda drafted: drafted.claim)
    else:
        found = await _group(run, items)
    groups: dict[str, Group] = {}
    for group in found:
        groups[fresh(slug(group.id, "criterion"), groups)] = group
    motions = tuple(
        tally(name, group.claim, [items[item] for item in group.items], drafts.electors)
        for name, group in groups.items()
    )
    assembly = Assembly(electors=drafts.electors, lost=drafts.lost, motions=motions)
    return Reading(drafts, groups, assembly)


async def validate(run: Run, reading: Reading) -> Assembly:
    """The registrar's grouping is only an optimistic reading: recount on what readers uphold."""
    assembly, groups, items = reading.assembly, reading.groups, reading.drafts.items
    if reading.drafts.word_for_word or not reading.drafts.quorum:
        return assembly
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
    return _alike(items, lambda drafted: drafted.id.strip().casefold())


def _alike(items: dict[str, Item], key: Callable[[Drafted], str]) -> list[Group]:
    groups: dict[str, Group] = {}
    for name, item in items.items():
        if group := groups.get(key(one := item.drafted)):
            group.items.append(name)
        else:
            groups[key(one)] = Group(id=one.id, claim=one.claim, items=[name])
    return list(groups.values())

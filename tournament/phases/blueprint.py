"""Has the interface drawn up, and reads from it what can be checked and what must be written."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from forge.criteria import Criterion, Kind, Machine
from forge.interface import Blueprint, Triage, draw
from forge.seams import NoAnswer
from tournament.domain.constitution import Commission
from tournament.domain.questions import for_models
from tournament.phases.candidates import only_examined
from tournament.phases.electors import Drafts, Item
from tournament.phases.grouping import Reading
from tournament.phases.run import Run
from tournament.phases.writers import seating

MOST_METHODS = 8


async def draw_blueprint(
    run: Run, machine: Machine, drafts: Drafts | None = None
) -> Blueprint | None:
    """For the user's criteria, or else for `drafts`, so that it need not wait for the registrar."""
    decision = run.decision
    if not run.roster or decision.frozen_probes is not None or only_examined(decision):
        return None
    if drafts and not drafts.quorum:
        return None
    named: dict[str, list[Item]] = {}
    for item in sorted(drafts.items.values() if drafts else (), key=lambda one: one.name):
        named.setdefault(item.name, []).append(item)
    criteria = decision.criteria or [
        Criterion(id=name, claim=" / ".join(dict.fromkeys(one.drafted.claim for one in items)))
        for name, items in named.items()
    ]
    programs = [candidate.program for candidate in decision.candidates if candidate.program]
    seats = len(seating(len(decision.candidates), run.options.candidates, (), ()))
    try:
        return await draw(
            run.ask_any("forge"),
            for_models(decision),
            decision.context,
            decision.interface,
            criteria,
            programs[:8],
            machine,
            drafted_by={name: sorted({one.elector for one in own}) for name, own in named.items()},
            methods=0 if decision.base else min(max(seats - 1, 0), MOST_METHODS),
        )
    except NoAnswer as loss:
        if decision.needs_council:
            run.halt_if_unreachable("the interface", [loss])
        return None


def triages_of(blueprint: Blueprint | None, reading: Reading | None) -> dict[str, Triage]:
    """By criterion. One that electors drafted gets what most of its items got."""
    given = {one.criterion: one for one in (blueprint.criteria if blueprint else ())}
    if not reading:
        return given
    found = {
        name: [given[item.name] for item in reading.items_of(name) if item.name in given]
        for name in reading.groups
    }
    return {name: most_common(own) for name, own in found.items() if own}


def most_common(triages: Sequence[Triage]) -> Triage:
    """In a tie a check is tried, and a fact counts as missing."""
    kinds = Counter(one.kind for one in triages)
    kind = max(get_args(Kind), key=kinds.__getitem__)
    facts = [one.missing_fact for one in triages if one.missing_fact]
    fact = facts[0] if 2 * len(facts) >= len(triages) else None
    first = next(one for one in triages if one.kind == kind)
    return first.model_copy(update={"missing_fact": fact})


def methods_of(blueprint: Blueprint, lacking: Mapping[str, str]) -> list[str]:
    """Those that can be built here."""
    ideas = (one.idea for one in blueprint.methods if not lacking.keys() & one.packages)
    return list(dict.fromkeys(ideas))


def commissions_of(blueprint: Blueprint, lacking: Mapping[str, str]) -> list[Commission]:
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

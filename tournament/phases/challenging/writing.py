"""Has models write a round's challengers."""

from typing import Any

from forge.listings import listings
from forge.prompting import render
from forge.seams import Ask, NoAnswer, Place
from sandbox.jobs import Environment
from tournament.common.concurrency import wave
from tournament.common.names import fresh, slug
from tournament.domain.decision import Candidate, widen
from tournament.phases.candidates import load_candidate
from tournament.phases.challenging.briefing import Assignment, Briefing
from tournament.phases.challenging.patches import write_patch
from tournament.phases.examining.subject import Subject
from tournament.phases.run import Run, in_turn
from tournament.phases.writers import Proposal
from tournament.votes.validation.model_reader import fence


async def write_challengers(run: Run, briefing: Briefing) -> list[Candidate]:
    """Each has an id of its own, and one that does not load says why in `invalid`."""
    write = _write_patch if run.decision.base else _write_module
    written = await wave(write(run, briefing, one) for one in briefing.assignments)
    run.halt_if_unreachable("the challengers", written)
    taken = {one.id.casefold() for one in briefing.evidence.lineup.entrants}
    challengers = []
    for assignment, one in zip(briefing.assignments, written, strict=True):
        if isinstance(one, Candidate):
            taken.add(name := fresh(one.id, taken))
            parent = assignment.parent.id if assignment.parent else None
            update = {"id": name, "round": briefing.number, "brief": assignment.brief}
            # To the gate they are one approach, so that two level ones are twins, and no tie.
            update |= {"parent": parent, "approach": f"round {briefing.number}'s challengers"}
            challengers.append(one.model_copy(update=update))
    return challengers


def place_of(briefing: Briefing, assignment: Assignment) -> Place:
    return (f"round-{briefing.number}", "challenger", str(assignment.seat + 1))


def prompt_values(run: Run, briefing: Briefing, assignment: Assignment) -> dict[str, Any]:
    """What `_challenge.txt` needs."""
    lineup, parent = briefing.evidence.lineup, assignment.parent
    shown = {one.id: one for one in (*briefing.leaders, *([parent] if parent else ()))}
    shown = shown or {one.id: one for one in briefing.losers[:1]}
    code = {
        name: listings([one.program], run.decision.context)[0]
        for name, one in shown.items()
        if one.program
    }
    task = Subject(run.decision, briefing.evidence).task
    failures = [text for name in lineup.runnable for text in briefing.failures(name)]
    return {
        "task": task,
        "criteria": briefing.criteria,
        "machine": widen(lineup.machine, _inherited(assignment)),
        "context": run.decision.context,
        "briefing": briefing,
        "assignment": assignment,
        "field": lineup.runnable,
        "code": code,
        "tag": fence([task, *code.values(), *failures]),
    }


def _inherited(assignment: Assignment) -> Environment:
    """What the user gave the parent alone. A model's candidate gets what it imports."""
    parent = assignment.parent
    given = parent and not parent.patch and (parent.origin == "user" or parent.round > 1)
    return parent.own if parent and given else Environment()


def _asker(run: Run, assignment: Assignment) -> Ask:
    return run.ask_if_affordable(
        "candidate", in_turn(run.members("candidate"), assignment.seat)[:1]
    )


async def _write_patch(
    run: Run, briefing: Briefing, assignment: Assignment
) -> Candidate | NoAnswer:
    values, place = prompt_values(run, briefing, assignment), place_of(briefing, assignment)
    return await write_patch(run, briefing, assignment, _asker(run, assignment), place, values)


async def _write_module(
    run: Run, briefing: Briefing, assignment: Assignment
) -> Candidate | NoAnswer:
    ask = _asker(run, assignment)
    values, first = prompt_values(run, briefing, assignment), place_of(briefing, assignment)
    candidate: Candidate | None = None
    for place in (first, (*first, "repair")):
        prompt = render("tournament", "challenger", **values, broken=candidate)
        try:
            proposal = await ask(place, prompt, Proposal)
        except NoAnswer as loss:
            return candidate or loss
        candidate = Candidate(
            id=slug(proposal.name, "challenger"),
            origin="council",
            program=proposal.program(),
            own=_inherited(assignment),
            summary=proposal.summary,
            simulated=bool(proposal.imitates),
        )
        candidate = await load_candidate(run, briefing.evidence.lineup.frozen, place, candidate)
        if candidate.invalid is None:
            break
    assert candidate is not None
    return candidate

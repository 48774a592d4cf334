"""Examiners read the candidates and write programs. Only what those print goes any further."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from forge.observing.criteria import OBSERVING, program_criterion
from forge.prompting import render
from forge.seams import NoAnswer
from tournament.common.concurrency import wave
from tournament.common.names import fresh, slug
from tournament.domain.lineup import Additions
from tournament.evidence.scorecard import Evidence
from tournament.evidence.speed_task import speed_task
from tournament.evidence.task import is_task
from tournament.phases.examining.blinding import without_appeals, without_remarks
from tournament.phases.examining.cases import ABOUT_THE_TASK, NEARBY, broken
from tournament.phases.examining.material import changes, surroundings
from tournament.phases.examining.subject import Subject
from tournament.phases.run import Run, in_turn
from tournament.votes.validation.model_reader import fence

EXAMINERS = 3
MOST_PROGRAMS = 5
"""Of one examiner."""
MAX_PROGRAM = 5_000
_MOST_FAILURES = 6
_MAX_FAILURE = 1_500


class Objection(BaseModel):
    name: str = Field(description="What it tries, in two to five words, in kebab-case.")
    probes: Literal["task", "nearby"]
    program: str = Field(description="Python source.")


class Objections(BaseModel):
    analysis: str = Field(
        description="Your working: what a right solution must do, and where each candidate may "
        "fall short. Nobody else reads it."
    )
    programs: list[Objection]


async def examine(run: Run, evidence: Evidence) -> Additions:
    subject = Subject(run.decision, evidence)
    if not _can_examine(run, subject):
        return Additions()
    return await _examine(run, subject, range(EXAMINERS), "examine", [])


async def examine_again(run: Run, evidence: Evidence) -> Additions:
    """The one repair, if programs were written and none about the task worked."""
    subject = Subject(run.decision, evidence)
    criteria = evidence.lineup.criteria
    columns = {one.id: evidence.columns[one.id] for one in criteria if one.id in evidence.columns}
    own = {name: one for name, one in columns.items() if name.startswith((ABOUT_THE_TASK, NEARBY))}
    needed = any(is_task(one, True) and not one.improves for one in criteria)
    if not own or not subject.contenders or not needed:
        return Additions()
    failures: list[tuple[str, str]] = []
    for name, column in own.items():
        about_task, sources = name.startswith(ABOUT_THE_TASK), subject.programs(name)
        for one in (*column.differences, *column.agreements):
            if broken(one, subject):
                live = (g.outcome for g in one.groups if subject.contenders.keys() & g.candidates)
                failures.append((sources[one.input], next(live, one.groups[0].outcome)))
            elif about_task:
                return Additions()
        failures += [(sources[label], why) for label, why in column.unobserved.items()]
    shown = [
        (program, without_appeals(outcome[-_MAX_FAILURE:]))
        for program, outcome in failures[:_MOST_FAILURES]
    ]
    none = [("", "No program was about the task.")]
    return await _examine(run, subject, [0], "examine-again", shown or none)


def _can_examine(run: Run, subject: Subject) -> bool:
    """Nothing may be added to a constitution that is being reused."""
    if not run.roster or run.decision.frozen_probes is not None:
        return False
    if len(subject.observed) < 2:
        return False
    programs = [one.program for one in subject.contenders.values() if not one.simulated]
    deciding = any(one.required or one.weight for one in subject.evidence.lineup.criteria)
    return deciding and any(one and (one.base or one.module) for one in programs)


async def _examine(
    run: Run, subject: Subject, seats: Sequence[int], place: str, failures: list[tuple[str, str]]
) -> Additions:
    lineup, code, around = subject.evidence.lineup, changes(subject), surroundings(subject)
    quoted = [subject.task, *code.values(), *around, *around.values(), *map("".join, failures)]

    async def hear(seat: int) -> list[Objection]:
        prompt = render(
            "tournament",
            "examiner",
            task=subject.task,
            project=bool(run.decision.base),
            base=subject.base,
            surroundings=around,
            changes=code,
            machine=lineup.machine,
            failures=failures,
            seat=seat,
            most=MOST_PROGRAMS,
            tag=fence(quoted),
        )
        ask = run.ask_if_affordable("examiner", in_turn(run.members("examiner"), seat)[:1])
        try:
            answer = await ask((place, str(seat + 1)), prompt, Objections)
        except NoAnswer:
            return []
        return [one for one in answer.programs if len(one.program) <= MAX_PROGRAM][:MOST_PROGRAMS]

    programs: dict[str, dict[str, str]] = {ABOUT_THE_TASK: {}, NEARBY: {}}
    names, sources = set[str](), set[str]()
    for one in (one for own in await wave(map(hear, seats)) for one in own):
        if (source := without_remarks(one.program)).strip() and source not in sources:
            sources.add(source)
            names.add(name := fresh(slug(one.name, "program"), names))
            # Where only speed is asked for, the base is right, and only differences matter.
            about_task = one.probes == "task" and not speed_task(lineup.criteria)
            programs[ABOUT_THE_TASK if about_task else NEARBY][name] = source
    taken = {one.id for one in lineup.criteria}
    claim = "The examiners' programs, which only show what each candidate does."
    if subject.is_alone:
        # To differ from a loser is no doubt, so only an objection is worth running.
        del programs[NEARBY]
    criteria = tuple(
        program_criterion(
            fresh(name, taken),
            own,
            claim=claim,
            among=subject.observed,
            hangs=name == ABOUT_THE_TASK,
        )
        for name, own in programs.items()
        if own
    )
    if not criteria:
        return Additions()
    admissions = {one.id: OBSERVING for one in criteria}
    reason = "Examiners wrote programs."
    return Additions(
        amendment=lineup.sealed(reason=reason, criteria=criteria, admissions=admissions)
    )

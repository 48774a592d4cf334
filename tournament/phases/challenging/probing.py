"""An examiner aims programs at the challengers' shortcuts, to tell them from the leader."""

from collections.abc import Awaitable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from forge.criteria import Criterion
from forge.observing.criteria import OBSERVING, check_of, program_criterion
from forge.prompting import render
from forge.seams import NoAnswer
from gate import Cell
from tournament.common.concurrency import wave
from tournament.common.names import fresh, slug
from tournament.domain.differences import one_line
from tournament.domain.lineup import Additions, Estimates
from tournament.evidence.scorecard import Evidence
from tournament.phases.challenging.briefing import Briefing
from tournament.phases.estimates import estimate
from tournament.phases.examining.blinding import without_remarks
from tournament.phases.examining.cases import ABOUT_THE_TASK, NEARBY, broken
from tournament.phases.examining.examiners import MAX_PROGRAM, Objections
from tournament.phases.examining.material import changes, surroundings
from tournament.phases.examining.subject import Subject
from tournament.phases.run import Run
from tournament.votes.validation.model_reader import fence

MOST_PROGRAMS = 8
MOST_WORKLOADS = 2


class Workload(BaseModel):
    what: str = Field(description="The input, in a few words, such as 'a 2 MB script'.")
    program: str = Field(description="Python source.")


class Probes(Objections):
    model_config = ConfigDict(title="Objections")
    workloads: list[Workload] = []


async def probe(run: Run, briefing: Briefing, now: Evidence, names: Sequence[str]) -> Additions:
    """The estimates of the challengers `names` are asked for in the same wave."""
    parts: list[Awaitable[Any]] = [_hear(run, briefing, now, names), _estimates(run, now, names)]
    heard, estimates = await wave(parts)
    wanted = heard.workloads[:MOST_WORKLOADS] if briefing.races else []
    workloads = {one_line(one.what, 100): one.program for one in wanted}
    reopened = _where_nobody_was_right(now, names)
    earlier = _earlier(run, now, [one.id for one in reopened])
    programs: dict[str, dict[str, str]] = {ABOUT_THE_TASK: {}, NEARBY: earlier}
    # A leader that meets every requirement is the standard, and then only differences matter.
    unproven = not briefing.leaders
    for one in heard.programs:
        if (source := without_remarks(one.program)).strip():
            name = fresh(slug(one.name, "program"), {*programs[ABOUT_THE_TASK], *programs[NEARBY]})
            programs[ABOUT_THE_TASK if unproven and one.probes == "task" else NEARBY][name] = source
    standard = (one.id for one in (briefing.leaders or briefing.losers)[:1])
    among = sorted({*names, *standard, *filter(None, [Subject(run.decision, now).base])})
    claim = "Programs aimed at the challengers, which only show what each candidate does."
    criteria = tuple(
        program_criterion(_id(kind, briefing), own, claim=claim, among=among)
        for kind, own in programs.items()
        if own
    )
    if not (criteria or reopened or estimates):
        return Additions(workloads=workloads)
    amendment = now.lineup.sealed(
        reason="The challengers were examined.",
        criteria=(*reopened, *criteria),
        admissions={one.id: OBSERVING for one in criteria},
        estimates=estimates,
    )
    return Additions(amendment=amendment, workloads=workloads)


def programs_run(run: Run, briefing: Briefing, now: Evidence, name: str) -> int:
    """How many of this round's programs showed what a challenger does."""
    subject = Subject(run.decision, now, (name,))
    columns = (now.columns.get(_id(kind, briefing)) for kind in (ABOUT_THE_TASK, NEARBY))
    return sum(
        any(name in group.candidates for group in one.groups) and not broken(one, subject)
        for column in columns
        if column
        for one in (*column.differences, *column.agreements)
    )


def went_silent(briefing: Briefing, now: Evidence, name: str, leader: str) -> str | None:
    """A program of this round that the leader gets through, and a challenger does not."""
    for kind in (ABOUT_THE_TASK, NEARBY):
        column = now.columns.get(_id(kind, briefing))
        for label, silent in column.silent.items() if column else ():
            if column and name in silent and leader not in silent:
                return f"{leader} gets through the program {label}. {column.unobserved[label]}"
    return None


def _id(kind: str, briefing: Briefing) -> str:
    return f"{kind}-{briefing.label}"


def _where_nobody_was_right(now: Evidence, names: Sequence[str]) -> list[Criterion]:
    """Those checks, widened to the challengers, so that their outcomes can be ruled on too."""
    ruled = now.lineup.ruled.values()
    sources = {one.criterion for one in ruled if one.ruling and one.ruling.finding == "none"}
    return [
        one.model_copy(
            update={"check": check_of(seen.model_copy(update={"among": (*seen.among, *names)}))}
        )
        for one in now.lineup.criteria
        if one.id in sources and one.check and (seen := one.check.observing) and seen.among
    ]


def _earlier(run: Run, now: Evidence, run_anyway: Sequence[str]) -> dict[str, str]:
    """The programs of earlier examiners, which no writer saw, but for those that are settled."""
    ruled = {(one.criterion, one.input) for one in now.lineup.ruled.values()}
    subject, found = Subject(run.decision, now), dict[str, str]()

    def is_examiners(one: Criterion) -> bool:
        return one.id.startswith((ABOUT_THE_TASK, NEARBY))

    every = [
        (name, source, (one.id, name) in ruled or one.id in run_anyway)
        for one in filter(is_examiners, now.lineup.criteria)
        for name, source in subject.programs(one.id).items()
    ]
    known = {source for _, source, settled in every if settled}
    for name, source, _ in every:
        if source not in known:
            known.add(source)
            found[fresh(name, {*found})] = source
    return found


async def _hear(run: Run, briefing: Briefing, now: Evidence, names: Sequence[str]) -> Probes:
    subject = Subject(run.decision, now, (*names, *(one.id for one in briefing.leaders[:1])))
    code, around = changes(subject), surroundings(subject)
    prompt = render(
        "tournament",
        "challenger_examiner",
        task=subject.task,
        project=bool(run.decision.base),
        surroundings=around,
        changes=code,
        machine=now.lineup.machine,
        unproven=not briefing.leaders,
        most=MOST_PROGRAMS,
        workloads=MOST_WORKLOADS * briefing.races,
        tag=fence([subject.task, *code.values(), *around, *around.values()]),
    )
    ask = run.ask_if_affordable("examiner", run.members("examiner")[:1])
    try:
        answer = await ask((briefing.label, "examine"), prompt, Probes)
    except NoAnswer:
        return Probes(analysis="", programs=[])
    programs = [one for one in answer.programs if len(one.program) <= MAX_PROGRAM]
    return answer.model_copy(update={"programs": programs[:MOST_PROGRAMS]})


async def _estimates(run: Run, now: Evidence, names: Sequence[str]) -> dict[str, dict[str, Cell]]:
    """The leaders are shown too, so that all are rated on one scale, but keep their ratings."""
    lineup = now.lineup
    shown = tuple(one for one in lineup.valid if one.id in (*names, *now.ruling.ranking[:3]))
    lineup = replace(lineup, first_candidates=shown, amendments=(), estimates=Estimates())
    return {a: own for a, own in (await estimate(run, lineup)).cells.items() if a in names}

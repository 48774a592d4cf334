"""Referees say which outcomes the task permits. They see no candidate's code, name or number."""

from collections.abc import Collection, Sequence

from pydantic import BaseModel, Field

from forge.differences.types import Difference
from forge.prompting import render
from forge.seams import NoAnswer
from tournament.common.concurrency import wave
from tournament.domain.lineup import Additions
from tournament.domain.questions import has_task
from tournament.evidence.rulings import amendment_for
from tournament.evidence.scorecard import Evidence
from tournament.phases.examining.cases import Case, cases_of, dropped_note
from tournament.phases.examining.excusing import count, standing
from tournament.phases.examining.findings import (
    REFEREES,
    Opinion,
    Scope,
    is_grounded,
    is_quoted,
)
from tournament.phases.examining.further import further_criteria
from tournament.phases.examining.material import documentation
from tournament.phases.examining.oracle import without_old_faults
from tournament.phases.examining.subject import Subject
from tournament.phases.examining.upholding import upheld
from tournament.phases.run import Run, in_turn
from tournament.phases.vote_validation import scrutinise, supports
from tournament.votes.counting.ballots import Ballot
from tournament.votes.validation.model_reader import fence

_APPROACHES = (
    "Work out from the task what the program should print, before you look at the outcomes.",
    "Think as the project's maintainer: which outcomes would your own tests for this task accept?",
    "Think as the task's author and the code's other users: which outcomes would you report?",
)
_MAX_WORDS = 800
_MAX_ON_A_BALLOT = 300


class CaseRuling(BaseModel):
    case: int
    reason: str
    scope: Scope
    quotation: str = Field(description="Exact words of the task or the documentation, or empty.")
    right: list[str] = Field(description="Letters.")
    wrong: list[str] = Field(description="Letters.")
    rare: bool = False
    also: int | None = Field(None, description="The number of one of the case's further calls.")


class Rulings(BaseModel):
    rulings: list[CaseRuling]


async def referee(
    run: Run, evidence: Evidence, about: Collection[str] = (), only: Collection[str] = ()
) -> Additions:
    """Whatever the council cannot rule on stays open, and is nobody's loss.

    With `about`, it rules only where one of those has an outcome, and with `only` just on what
    those criteria show. It adds observing criteria for the further calls that referees ask to see.
    """
    subject = Subject(run.decision, evidence)
    if not run.roster or not has_task(run.decision) or run.decision.frozen_probes is not None:
        return Additions()
    cases, left_out = cases_of(subject, about, only)
    note = f"Differences too many or too long to show to the referees, and so open: {left_out}."
    notes = (note,) * bool(left_out) + (() if only else dropped_note(subject, about))
    if not cases:
        return Additions(notes=notes)
    docs = documentation(subject)
    papers = await wave(_poll(run, subject, docs, cases, seat) for seat in range(REFEREES))
    if not any(papers):
        return Additions(notes=(*notes, "No referee ruled, so the differences stay open."))
    cast = {
        n: {seat: paper[n] for seat, paper in enumerate(papers) if n in paper}
        for n in range(len(cases))
    }
    counted = await _validated(run, cases, cast, in_part=bool(about))
    findings = [count(cases[n], opinions) for n, opinions in counted.items()]
    findings = await without_old_faults(run.runner, subject, findings)
    ruled = upheld(findings, standing(subject, findings))
    ruled = ruled if about else [*map(_wholly_open, ruled)]
    further = further_criteria(evidence, cases, cast, ruled)
    amendment = amendment_for(evidence, ruled, "The referees ruled.", further)
    return Additions(amendment=amendment, notes=notes)


def _wholly_open(difference: Difference) -> Difference:
    """Only a challenger can be withdrawn from a case, so that the rest of it is settled."""
    ruling = difference.ruling and difference.ruling.model_copy(update={"allowed": []})
    return difference.model_copy(update={"ruling": ruling})


async def _poll(
    run: Run, subject: Subject, docs: list[str], cases: Sequence[Case], seat: int
) -> dict[int, Opinion]:
    """By the case's index, those of one referee's opinions that have the grounds they need."""
    quoted = [text for case in cases for text in (case.source, *case.outcomes)]
    prompt = render(
        "tournament",
        "referee",
        task=subject.task,
        docs=docs,
        cases=cases,
        project=bool(run.decision.base),
        base=subject.base,
        seat=seat,
        approach=_APPROACHES[seat],
        tag=fence([subject.task, *docs, *quoted]),
    )

    def verify(answer: Rulings) -> str | None:
        if sorted(one.case for one in answer.rulings) != list(range(1, len(cases) + 1)):
            return f"Give exactly one ruling for each case from 1 to {len(cases)}."
        for one in answer.rulings:
            letters = list(cases[one.case - 1].lettered(seat))
            if not {*one.right, *one.wrong} <= {*letters} or {*one.right} & {*one.wrong}:
                return f"Case {one.case} has the letters {letters}. Use each at most once."
            others = len(cases[one.case - 1].others)
            if others and not 0 <= (one.also or 0) <= others:
                return f"In case {one.case}, `also` must be null, or from 1 to {others}."
        return None

    # Nobody stands in for a referee, or one model could end up agreeing with itself.
    ask = run.ask_if_affordable("referee", in_turn(run.members("referee"), seat)[:1])
    try:
        answer = await ask(("referee", str(seat + 1)), prompt, Rulings, verify)
    except NoAnswer:
        return {}
    opinions = {}
    for one in answer.rulings:
        case = cases[one.case - 1]
        outcomes = case.lettered(seat)
        right, wrong = ((), ()) if one.scope == "unfair" else (one.right, one.wrong)
        found = is_quoted(one.quotation, [subject.task, *docs])
        opinion = Opinion(
            one.scope,
            frozenset(filter(case.can_uphold, (outcomes[letter] for letter in right))),
            frozenset(outcomes[letter] for letter in wrong),
            one.reason[:_MAX_WORDS],
            one.quotation.strip()[:_MAX_WORDS] if found else "",
            one.rare and bool(run.decision.base),
            case.others[one.also - 1][0] if one.also and case.others else None,
        )
        if is_grounded(opinion, case):
            opinions[one.case - 1] = opinion
    return opinions


async def _validated(
    run: Run, cases: Sequence[Case], cast: dict[int, dict[int, Opinion]], in_part: bool
) -> dict[int, list[Opinion]]:
    """By case, the opinions that count. Readers are asked only where a ruling would have effect.

    With `in_part`, it has effect that two outcomes are right while another stays open.
    """
    counted, ballots = dict[int, list[Opinion]](), dict[tuple[int, int], Ballot]()
    for n, opinions in cast.items():
        ruling = count(cases[n], [*opinions.values()]).difference.ruling
        assert ruling is not None
        if ruling.finding == "open" and not (in_part and ruling.allowed[1:]):
            if ruling.asked or len(cases[n].outcomes) > 1:
                counted[n] = [*opinions.values()]
        elif ruling.finding != "either" or len(cases[n].outcomes) > 1:
            counted[n] = []
            ballots |= {(n, seat): _ballot(cases[n], n, seat, it) for seat, it in opinions.items()}
    found = await scrutinise(run, "rulings", list(ballots.values()), (), needed=False)
    for (n, seat), one in zip(ballots, found, strict=True):
        if supports(one.vote):
            counted[n].append(cast[n][seat])
    return counted


def _ballot(case: Case, number: int, seat: int, opinion: Opinion) -> Ballot:
    """The motion is what the referee marked. Readers check that its reason means the same."""
    lines = ["Record this ruling on the outcomes of a program."]
    if opinion.scope == "unfair":
        lines = ["Record that this program or test is unfair or faulty, and decides nothing."]
    for letter, outcome in case.lettered(seat).items() if opinion.scope != "unfair" else ():
        mark = "right" if outcome in opinion.right else "left open"
        mark = "wrong" if outcome in opinion.wrong else mark
        before = ", as before the change," if outcome == case.before else ""
        lines.append(f"Outcome {letter}{before} is {mark}: {_gist(case, outcome)}")
    text = f"Vote: AYE\n{opinion.reason}"
    return Ballot(f"{number + 1}/{seat + 1}", "\n".join(lines), text, "AYE", str(number + 1))


def _gist(case: Case, outcome: str) -> str:
    """A long outcome by the lines that are not in all the others."""
    lines = case.shown(outcome).splitlines()
    if len(outcome) > _MAX_ON_A_BALLOT:
        common = set.intersection(*({*one.splitlines()} for one in case.outcomes))
        lines = [line for line in lines if line not in common] or lines
    text = " / ".join(lines)
    return text if len(text) <= _MAX_ON_A_BALLOT else f"{text[:_MAX_ON_A_BALLOT]} [...]"

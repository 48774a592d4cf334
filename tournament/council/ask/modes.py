"""The six ways in which a council can take a question."""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

from tournament.common.concurrency import wave
from tournament.council.ask.consensus import Cluster, Clustering, complaint_about, verdict_of
from tournament.council.ask.question import ELITE_QUORUM, Motion
from tournament.council.ask.results import MemberAnswer, Mode, Readiness
from tournament.council.ask.run import Adjourned, Sitting
from tournament.council.prompting import Prompt, render
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Member

_OUR_TAGS = re.compile(r"<(?=/?(?:answer|audit|critique|question)\b)", re.IGNORECASE)


async def raw(sitting: Sitting) -> None:
    await _answers(sitting)


async def synthesize(sitting: Sitting) -> None:
    await _conclude(sitting, await _answers(sitting))


async def debate(sitting: Sitting) -> None:
    standing = {answer.model: answer for answer in await _answers(sitting)}
    speakers = list(standing.values())
    for number in range(2, sitting.motion.rounds + 1):
        if len(speakers) < 2:
            sitting.notes.append(f"The debate ended before round {number}, for want of speakers.")
            break
        prompt = _personal(sitting, "debate", answers=_quoted(list(standing.values())))
        members = sitting.members_of(speakers)
        try:
            speakers = await sitting.round(f"round-{number}", members, prompt, sitting.motion.shape)
        finally:
            for said in sitting.rounds[-1].answers:
                if said.error is None:
                    standing[said.model] = said
                else:
                    sitting.notes.append(
                        f"{said.model} left in round {number}; its last answer stands. {said.error}"
                    )
            sitting.answers |= standing
    await _conclude(sitting, list(standing.values()))


async def adversarial(sitting: Sitting) -> None:
    motion, proposal = sitting.motion, []
    for proposer in motion.proposers:
        proposal = await sitting.round(
            "proposal", [proposer], lambda _: opening(motion), motion.shape
        )
        if proposal:
            break
    else:
        raise Adjourned(_failures("No proposal was made.", list(sitting.answers.values())))
    critics = [member for member in sitting.roster.members if member.id not in sitting.answers]
    quoted = _quoted(proposal)
    critiques = await sitting.round(
        "critique", critics, _personal(sitting, "critique", answers=quoted)
    )
    if not critiques:
        sitting.notes.append("No ruling: no critic answered, so the proposal is unchallenged.")
        return
    prompt = render(
        "ruling", question=motion.question, answers=quoted, critiques=_quoted(critiques, "critique")
    )
    # By default a critic judges, since the proposer would be judging its own case.
    await _synthesis(sitting, "ruling", _synthesizer(sitting, critiques), prompt)


async def vote(sitting: Sitting) -> None:
    answers = await _answers(sitting)
    ballots = {answer.id: cast(dict[str, Any], answer.data) for answer in answers}
    positions = []
    for choice in sitting.motion.choices:
        if ids := [id for id, ballot in ballots.items() if ballot["choice"] == choice]:
            positions.append(
                Cluster(label=choice, summary=ballots[ids[0]]["reason"], answer_ids=ids)
            )
    if len(answers) < 2:
        sitting.notes.append("No verdict: only one member voted.")
    else:
        sitting.verdict = verdict_of(Clustering(positions=positions), answers, None)


async def elite(sitting: Sitting) -> None:
    def quorum(phase: str, answers: list[MemberAnswer]) -> list[Member]:
        if len(answers) < ELITE_QUORUM:
            reason = f"The {phase} phase needs {ELITE_QUORUM} successes, and had {len(answers)}."
            sitting.readiness = Readiness(completed=False, state="not_ready", reason=reason)
            raise Adjourned(_failures(reason, sitting.rounds[-1].answers))
        return sitting.members_of(answers)

    motion = sitting.motion
    sitting.readiness = Readiness(
        completed=False, state="not_ready", reason="The run stopped early."
    )
    members = sitting.roster.members
    if len(able := [m for m in members if m.id not in sitting.roster.keyless]) < ELITE_QUORUM:
        # The quorum is out of reach, so only the calls that fail for nothing are made.
        members = tuple(member for member in members if member not in able)
        await sitting.round("answer", members, lambda _: opening(motion))
        reason = f"Elite needs {ELITE_QUORUM} members with a key, and {len(able)} have one."
        sitting.readiness = Readiness(completed=False, state="not_ready", reason=reason)
        raise Adjourned(_failures(reason, sitting.rounds[-1].answers))

    answers = await sitting.round("answer", members, lambda _: opening(motion), motion.shape)
    prompt = _personal(sitting, "audit", answers=_quoted(answers))
    audits = await sitting.round("audit", quorum("answer", answers), prompt, stands=False)
    # A member lost at the audit has no last word: only revised answers count.
    sitting.answers |= {said.model: said for said in sitting.rounds[-1].answers if said.error}
    # Audits bear numbers of their own, so that none can be tied to its author's answer.
    shuffled = sorted(audits, key=lambda audit: audit.text or "")
    numbered = [audit.model_copy(update={"id": f"R{n}"}) for n, audit in enumerate(shuffled, 1)]
    prompt = _personal(
        sitting, "revision", answers=_quoted(answers), audits=_quoted(numbered, "audit")
    )
    revisions = await sitting.round("revision", quorum("audit", audits), prompt, motion.shape)
    quorum("revision", revisions)
    await _conclude(sitting, revisions)
    sitting.readiness = _readiness(sitting)


MODES: dict[Mode, Callable[[Sitting], Awaitable[None]]] = {
    "synthesize": synthesize,
    "raw": raw,
    "debate": debate,
    "adversarial": adversarial,
    "vote": vote,
    "elite": elite,
}


def opening(motion: Motion) -> Prompt:
    if motion.choices:
        choices = "\n".join(f"- {choice}" for choice in motion.choices)
        return render("vote", question=motion.question, choices=choices)
    return render("question", question=motion.question)


async def _answers(sitting: Sitting) -> list[MemberAnswer]:
    prompt, shape = opening(sitting.motion), sitting.motion.shape
    answers = await sitting.round("answer", sitting.roster.members, lambda _: prompt, shape)
    if not answers:
        raise Adjourned(_failures("No member answered.", sitting.rounds[-1].answers))
    return answers


async def _conclude(sitting: Sitting, answers: list[MemberAnswer]) -> None:
    if len(answers) == 1:
        sitting.synthesis = answers[0].text
        sitting.notes.append("No verdict: only one member answered.")
        return
    member = _synthesizer(sitting, answers)
    prompt = render("synthesis", question=sitting.motion.question, answers=_quoted(answers))
    await wave(
        [_synthesis(sitting, "synthesis", member, prompt), _cluster(sitting, member, answers)]
    )


def _synthesizer(sitting: Sitting, answers: Sequence[MemberAnswer]) -> Member:
    """The one that was named, or else the first of those who have just shown that they work."""
    named = sitting.roster.roles.get("synthesizer")
    return (sitting.roster.able(named) if named else sitting.members_of(answers))[0]


async def _synthesis(sitting: Sitting, phase: str, member: Member, prompt: Prompt) -> None:
    said = await sitting.ask(phase, "synthesizer", member, prompt)
    sitting.synthesis, sitting.synthesizer = said.text, member.id
    if said.error:
        sitting.notes.append(f"No {phase}: {member.id}: {said.error}")


async def _cluster(sitting: Sitting, member: Member, answers: list[MemberAnswer]) -> None:
    ids = [answer.id for answer in answers]
    prompt = render("clustering", question=sitting.motion.question, answers=_quoted(answers))
    call = sitting.call("clustering", "synthesizer", member, prompt)
    found = await ask_for(sitting, call, Clustering, lambda value: complaint_about(value, ids))
    clustering = sitting.checked(call, found).value
    if clustering is None:
        sitting.notes.append(f"No verdict: {member.id}: {found.error}")
    elif clustering.open_ended:
        sitting.notes.append("No verdict: the question is open-ended, with no sides to take.")
    elif len(ids) - len(clustering.no_position) < 2:
        sitting.notes.append("No verdict: fewer than two answers take a position.")
    else:
        sitting.verdict = verdict_of(clustering, answers, member.id)


def _readiness(sitting: Sitting) -> Readiness:
    verdict = sitting.verdict
    if sitting.synthesis is None:
        return Readiness(completed=True, state="not_ready", reason="The synthesis failed.")
    if verdict is None:
        reason = "There is no verdict by which to tell whether the members agree."
        return Readiness(completed=True, state="indeterminate", reason=reason)
    largest, revised = len(verdict.positions[0].models), len(verdict.votes)
    return Readiness(
        completed=True,
        state="ready" if 2 * largest > revised else "not_ready",
        reason=f"{largest} of {revised} revised answers hold the largest position.",
    )


def _personal(sitting: Sitting, name: str, **values: str) -> Callable[[Member], Prompt]:
    question = sitting.motion.question
    return lambda member: render(name, question=question, own=sitting.id_of(member), **values)


def _quoted(answers: Sequence[MemberAnswer], tag: str = "answer") -> str:
    """Under their ids alone, and unable to close their own tag and pose as another."""
    texts = [(answer.id, _OUR_TAGS.sub("&lt;", answer.text or "")) for answer in answers]
    return "\n\n".join(f'<{tag} id="{id}">\n{text}\n</{tag}>' for id, text in texts)


def _failures(headline: str, answers: Sequence[MemberAnswer]) -> str:
    return "\n  ".join([headline, *(f"{a.model}: {a.error}" for a in answers if a.error)])

"""The six ways in which a council can take a question."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from forge.prompting import Prompt
from tournament.common.concurrency import wave
from tournament.council.ask.consensus import Cluster, Clustering, clustering_problem, verdict_of
from tournament.council.ask.question import ELITE_QUORUM, Question
from tournament.council.ask.results import MemberAnswer, Readiness
from tournament.council.ask.run import AskRun, RunStopped
from tournament.council.prompting import render
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Call, Member
from tournament.domain.majority import majority_of

_OUR_TAGS = re.compile(r"<(?=/?(?:answer|audit|critique|question)\b)", re.IGNORECASE)


async def raw(run: AskRun) -> None:
    await _answers(run)


async def synthesize(run: AskRun) -> None:
    await _conclude(run, await _answers(run))


async def debate(run: AskRun) -> None:
    standing = {answer.model: answer for answer in await _answers(run)}
    speakers = list(standing.values())
    for number in range(2, run.asked.rounds + 1):
        if len(speakers) < 2:
            run.notes.append(
                f"The debate ended before round {number}, since fewer than two members were left."
            )
            break
        prompt = _personal(run, "debate", answers=_quoted(list(standing.values())))
        members = run.members_of(speakers)
        try:
            speakers = await run.round(f"round-{number}", members, prompt, run.asked.answer_format)
        finally:
            for said in run.rounds[-1].answers:
                if said.error is None:
                    standing[said.model] = said
                else:
                    run.notes.append(
                        f"{said.model} left in round {number}; its last answer stands. {said.error}"
                    )
            run.answers |= standing
    await _conclude(run, list(standing.values()))


async def adversarial(run: AskRun) -> None:
    asked, proposal = run.asked, []
    for proposer in asked.proposers:
        proposal = await run.round(
            "proposal", [proposer], lambda _: first_prompt(asked), asked.answer_format
        )
        if proposal:
            break
    else:
        raise RunStopped(_failures("No proposal was made.", list(run.answers.values())))
    critics = [member for member in run.roster.members if member.id not in run.answers]
    quoted = _quoted(proposal)
    critiques = await run.round("critique", critics, _personal(run, "critique", answers=quoted))
    if not critiques:
        run.notes.append("No ruling: no critic answered, so the proposal is unchallenged.")
        return
    prompt = render(
        "ruling", question=asked.text, answers=quoted, critiques=_quoted(critiques, "critique")
    )
    # By default a critic judges, since the proposer would be judging its own case.
    await _synthesis(run, "ruling", _synthesizer(run, critiques), prompt)


async def vote(run: AskRun) -> None:
    answers = await _answers(run)
    ballots = {answer.id: cast(dict[str, Any], answer.data) for answer in answers}
    positions = []
    for choice in run.asked.choices:
        if ids := [id for id, ballot in ballots.items() if ballot["choice"] == choice]:
            positions.append(
                Cluster(label=choice, summary=ballots[ids[0]]["reason"], answer_ids=ids)
            )
    if len(answers) < 2:
        run.notes.append("No verdict: only one member voted.")
    else:
        run.verdict = verdict_of(Clustering(positions=positions), answers, None)


async def elite(run: AskRun) -> None:
    def stop(reason: str) -> RunStopped:
        run.readiness = Readiness(completed=False, state="not_ready", reason=reason)
        return RunStopped(_failures(reason, run.rounds[-1].answers))

    def quorum(phase: str, answers: list[MemberAnswer]) -> list[Member]:
        if len(answers) < ELITE_QUORUM:
            raise stop(f"The {phase} phase needs {ELITE_QUORUM} successes, and had {len(answers)}.")
        return run.members_of(answers)

    asked = run.asked
    run.readiness = Readiness(completed=False, state="not_ready", reason="The run stopped early.")
    members = run.roster.members
    if len(able := [m for m in members if m.id not in run.roster.keyless]) < ELITE_QUORUM:
        # The quorum is out of reach, so only the calls that fail for nothing are made.
        members = tuple(member for member in members if member not in able)
        await run.round("answer", members, lambda _: first_prompt(asked))
        raise stop(f"Elite needs {ELITE_QUORUM} members with a key, and {len(able)} have one.")

    answers = await run.round("answer", members, lambda _: first_prompt(asked), asked.answer_format)
    prompt = _personal(run, "audit", answers=_quoted(answers))
    audits = await run.round("audit", quorum("answer", answers), prompt, final=False)
    # A member lost at the audit has no last word: only revised answers count.
    run.answers |= {said.model: said for said in run.rounds[-1].answers if said.error}
    # Audits bear numbers of their own, so that none can be tied to its author's answer.
    shuffled = sorted(audits, key=lambda audit: audit.text or "")
    numbered = [audit.model_copy(update={"id": f"R{n}"}) for n, audit in enumerate(shuffled, 1)]
    prompt = _personal(run, "revision", answers=_quoted(answers), audits=_quoted(numbered, "audit"))
    revisions = await run.round("revision", quorum("audit", audits), prompt, asked.answer_format)
    quorum("revision", revisions)
    await _conclude(run, revisions)
    run.readiness = _readiness(run)


MODES = {mode.__name__: mode for mode in (synthesize, raw, debate, adversarial, vote, elite)}


def first_prompt(asked: Question) -> Prompt:
    if asked.choices:
        choices = "\n".join(f"- {choice}" for choice in asked.choices)
        return render("vote", question=asked.text, choices=choices)
    return render("question", question=asked.text)


async def _answers(run: AskRun) -> list[MemberAnswer]:
    prompt, answer_format = first_prompt(run.asked), run.asked.answer_format
    answers = await run.round("answer", run.roster.members, lambda _: prompt, answer_format)
    if not answers:
        raise RunStopped(_failures("No member answered.", run.rounds[-1].answers))
    return answers


async def _conclude(run: AskRun, answers: list[MemberAnswer]) -> None:
    if len(answers) == 1:
        run.synthesis = answers[0].text
        run.notes.append("No verdict: only one member answered.")
        return
    member = _synthesizer(run, answers)
    prompt = render("synthesis", question=run.asked.text, answers=_quoted(answers))
    await wave([_synthesis(run, "synthesis", member, prompt), _cluster(run, member, answers)])


def _synthesizer(run: AskRun, answers: Sequence[MemberAnswer]) -> Member:
    """The one that was named, or else the first of those who have just shown that they work."""
    named = run.roster.roles.get("synthesizer")
    return (run.roster.able(named) if named else run.members_of(answers))[0]


async def _synthesis(run: AskRun, phase: str, member: Member, prompt: Prompt) -> None:
    said = await run.ask(phase, "synthesizer", member, prompt)
    run.synthesis, run.synthesizer = said.text, member.id
    if said.error:
        run.notes.append(f"No {phase}: {member.id}: {said.error}")


async def _cluster(run: AskRun, member: Member, answers: list[MemberAnswer]) -> None:
    ids = [answer.id for answer in answers]
    prompt = render("clustering", question=run.asked.text, answers=_quoted(answers))
    call = Call.of(f"clustering/{run.id_of(member)}", "clustering", "synthesizer", member, prompt)
    found = await ask_for(run, call, Clustering, lambda value: clustering_problem(value, ids))
    clustering = run.checked(call, found).value
    if clustering is None:
        run.notes.append(f"No verdict: {member.id}: {found.error}")
    elif clustering.open_ended:
        run.notes.append("No verdict: the question is open-ended, with no sides to take.")
    elif len(ids) - len(clustering.no_position) < 2:
        run.notes.append("No verdict: fewer than two answers take a position.")
    else:
        run.verdict = verdict_of(clustering, answers, member.id)


def _readiness(run: AskRun) -> Readiness:
    verdict = run.verdict
    if run.synthesis is None:
        return Readiness(completed=True, state="not_ready", reason="The synthesis failed.")
    if verdict is None:
        reason = "There is no verdict by which to tell whether the members agree."
        return Readiness(completed=True, state="indeterminate", reason=reason)
    largest, revised = len(verdict.positions[0].models), len(verdict.votes)
    return Readiness(
        completed=True,
        state="ready" if majority_of({"largest": largest}, revised) else "not_ready",
        reason=f"{largest} of {revised} revised answers hold the largest position.",
    )


def _personal(run: AskRun, name: str, **values: str) -> Callable[[Member], Prompt]:
    question = run.asked.text
    return lambda member: render(name, question=question, own=run.id_of(member), **values)


def _quoted(answers: Sequence[MemberAnswer], tag: str = "answer") -> str:
    """Under their ids alone, and unable to close their own tag and pose as another."""
    texts = [(answer.id, _OUR_TAGS.sub("&lt;", answer.text or "")) for answer in answers]
    return "\n\n".join(f'<{tag} id="{id}">\n{text}\n</{tag}>' for id, text in texts)


def _failures(headline: str, answers: Sequence[MemberAnswer]) -> str:
    return "\n  ".join([headline, *(f"{a.model}: {a.error}" for a in answers if a.error)])

"""The one ballot of the electors, on criteria that several drafted but too few to carry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from forge.prompting import render
from tournament.common.concurrency import both
from tournament.domain.constitution import Assembly, Motion
from tournament.phases.electors import on_the_ballot, stance
from tournament.phases.grouping import Reading, validate
from tournament.phases.run import Run
from tournament.phases.vote_validation import (
    UNVALIDATED,
    canvass,
    scrutinise,
    supports,
    unread,
    why_not,
)
from tournament.votes.counting.ballots import Ballot, Choice, RuledVote
from tournament.votes.counting.tally import carries
from tournament.votes.validation.model_reader import AnyCase, fence


class Line(BaseModel):
    id: str = Field(description="The proposed criterion's.")
    reason: str = Field(description="One sentence.")
    vote: Annotated[Choice, AnyCase]
    required: bool
    importance: int = Field(ge=1, le=5)


class Paper(BaseModel):
    votes: list[Line]


@dataclass(frozen=True)
class Poll:
    """The ballot as it was cast, before anyone has checked it."""

    assembly: Assembly
    lines: dict[str, dict[int, Line]]
    """By motion, then elector."""

    @property
    def at_most(self) -> Assembly:
        """With all that the ballot may carry or make required. Validation can only take away."""

        def hoped(motion: Motion) -> Motion:
            cast = self.lines.get(motion.id, {})
            if not carries(len(_marked_aye(cast)), self.assembly.electors):
                return motion
            return _adopted(motion, cast, list(cast))

        return self.assembly.model_copy(
            update={"motions": tuple(map(hoped, self.assembly.motions))}
        )


async def validate_and_poll(run: Run, reading: Reading) -> Poll:
    """Both at once. The electors vote again only if validation changes what they voted on."""
    if not reading.drafts.quorum:
        return Poll(reading.assembly, {})
    assembly, early = await both(validate(run, reading), _poll(run, reading.assembly))
    proposed = {motion.id for motion in on_the_ballot(assembly)}
    # An elector says nay to whatever an adopted criterion covers, or one that has its aye.
    withdrawn = [cast for name, cast in early.lines.items() if name not in proposed]
    same = all(
        read.carried == upheld.carried
        for read, upheld in zip(reading.assembly.motions, assembly.motions, strict=True)
    )
    if same and not any(map(_marked_aye, withdrawn)):
        return Poll(assembly, {name: one for name, one in early.lines.items() if name in proposed})
    return await _poll(run, assembly)


async def _poll(run: Run, assembly: Assembly) -> Poll:
    adopted = [one for one in assembly.motions if one.carried]
    if not (proposed := on_the_ballot(assembly)):
        return Poll(assembly, {})
    present = [n for n in range(1, assembly.electors + 1) if n not in assembly.lost]
    asking = {n: _paper(run, n, adopted, proposed) for n in present}
    papers = await canvass(run, "the ballot", asking)
    lines: dict[str, dict[int, Line]] = {motion.id: {} for motion in proposed}
    for elector, paper in papers.items():
        for line in paper.votes:
            lines[line.id][elector] = line
    return Poll(assembly, lines)


async def count(run: Run, poll: Poll) -> Assembly:
    """A criterion needs the validated ayes of 2/3 of all electors."""
    assembly, lines = poll.assembly, poll.lines
    proposed = [motion for motion in on_the_ballot(assembly) if motion.id in lines]
    # A criterion that the electors' own marks defeat rests on nobody's reading.
    ballots = {
        (motion.id, elector): _ballot(motion, elector, line)
        for motion in proposed
        if carries(len(_marked_aye(lines[motion.id])), assembly.electors)
        for elector, line in lines[motion.id].items()
    }
    found = await scrutinise(run, "ballot", list(ballots.values()), assembly.lost)
    findings = dict(zip(ballots, found, strict=True))

    def recount(motion: Motion) -> Motion:
        cast = lines[motion.id]
        read = {elector: one for (name, elector), one in findings.items() if name == motion.id}
        ayes = [n for n, one in read.items() if supports(one.vote)] if read else _marked_aye(cast)
        motion = motion.model_copy(update={"ayes": tuple(ayes)})
        return _adopted(motion, cast, ayes) if carries(len(ayes), assembly.electors) else motion

    motions = tuple(recount(one) if one.id in lines else one for one in assembly.motions)
    corrections = [*assembly.corrections, *_corrections(findings)]
    defeated = _defeated(findings, motions, assembly.electors)
    for name, by_readers in defeated.items():
        why = UNVALIDATED if by_readers else "not once it was validated."
        corrections.append(f"{name} had 2/3 on the ballot as cast, but {why}")
    unvalidated = assembly.unvalidated or any(defeated.values())
    return assembly.model_copy(
        update={"motions": motions, "corrections": tuple(corrections), "unvalidated": unvalidated}
    )


def _adopted(motion: Motion, cast: Mapping[int, Line], ayes: Sequence[int]) -> Motion:
    update = {
        "supporters": tuple(ayes),
        "required_by": tuple(elector for elector in ayes if cast[elector].required),
        "importance": sum(cast[elector].importance for elector in ayes) / len(ayes),
        "carried": True,
    }
    return motion.model_copy(update=update)


async def _paper(
    run: Run, elector: int, adopted: Sequence[Motion], proposed: Sequence[Motion]
) -> Paper:
    wanted = sorted(motion.id for motion in proposed)

    def verify(paper: Paper) -> str | None:
        complete = sorted(line.id for line in paper.votes) == wanted
        return None if complete else f"Vote exactly once on each of these: {wanted}"

    prompt = render(
        "tournament.votes",
        "runoff",
        decision=run.decision,
        stance=stance(elector),
        adopted=adopted,
        proposed=proposed,
        tag=fence(motion.claim for motion in (*adopted, *proposed)),
    )
    ask = run.ask_seat("elector", elector - 1)
    return await ask(("ballot", str(elector)), prompt, Paper, verify)


def _marked_aye(cast: Mapping[int, Line]) -> list[int]:
    return [elector for elector, line in cast.items() if line.vote == "AYE"]


def _ballot(motion: Motion, elector: int, line: Line) -> Ballot:
    wording = f"Adopt this criterion, because the question calls for it: {motion.claim}"
    text = f"Vote: {line.vote}\n{line.reason}"
    return Ballot(f"{motion.id}/{elector}", wording, text, line.vote, motion.id)


def _corrections(findings: Mapping[tuple[str, int], RuledVote]) -> Iterator[str]:
    for (name, elector), finding in findings.items():
        vote = finding.vote
        if vote.optimistic == "AYE" and not supports(vote):
            yield f"{name}: elector {elector}'s aye does not count. {why_not(finding)}"
        elif vote.optimistic != "AYE" and supports(vote):
            yield f"{name}: elector {elector}'s {vote.optimistic} counts as AYE. {vote.statement}"


def _defeated(
    findings: Mapping[tuple[str, int], RuledVote], motions: Sequence[Motion], electors: int
) -> dict[str, bool]:
    """Those that had 2/3 only as cast, and for each, whether readers that failed are the cause."""
    found = {}
    for motion in motions:
        cast = [one.vote for (name, _), one in findings.items() if name == motion.id]
        if cast and not motion.carried:
            at_most = sum(supports(v) or (unread(v) and v.optimistic == "AYE") for v in cast)
            found[motion.id] = carries(at_most, electors)
    return found

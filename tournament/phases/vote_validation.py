"""Has three models check how voters' words were counted. Unchecked support is none."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel

from forge.prompting import Prompt
from forge.seams import NoAnswer, Place
from tournament.common.concurrency import wave
from tournament.domain.calls import Member
from tournament.phases.run import Run
from tournament.votes.counting.ballots import Ballot, RuledVote, Vote
from tournament.votes.validation.model_reader import ModelReader
from tournament.votes.validation.panel import Panel

M = TypeVar("M", bound=BaseModel)

# The registrar has seat 0, and should not be the one to check its own work.
SEATS = {"text": ("reader", 1), "structure": ("reader", 2), "witness": ("witness", 3)}
UNVALIDATED = "its support could not be validated."


async def canvass(run: Run, what: str, asking: Mapping[int, Awaitable[M]]) -> dict[int, M]:
    """The answers of the electors who give one, by their numbers."""
    replies: dict[int, M | NoAnswer] = {}

    async def hear(elector: int) -> None:
        try:
            replies[elector] = await asking[elector]
        except NoAnswer as loss:
            replies[elector] = loss

    await wave(map(hear, asking))
    run.halt_if_unreachable(what, list(replies.values()))
    return {n: reply for n in asking if not isinstance(reply := replies[n], NoAnswer)}


def supports(vote: Vote) -> bool:
    return vote.final == "AYE" and vote.validated


def unread(vote: Vote) -> bool:
    """Whether it was left unvalidated by readers that failed, as opposed to ones that differed."""
    return not vote.validated and any(flag != "split" for flag in vote.flags)


def why_not(finding: RuledVote) -> str:
    """Why a vote is no support."""
    vote = finding.vote
    # The statement would tell of a fallback, which does not hold here.
    if "no_reader" in vote.flags:
        return "It could not be validated: no reader gave a usable reading."
    if "one_reader" in vote.flags:
        return "It could not be validated: only one reader gave a usable reading."
    if not vote.validated:
        return f"It could not be validated. {vote.statement}"
    if finding.review:
        return vote.statement
    reason = next(one.reason for one in finding.readings.values() if one.choice == vote.final)
    return f"{vote.statement} {reason}".strip()


async def scrutinise(
    run: Run,
    what: str,
    ballots: Sequence[Ballot],
    lost: Collection[int],
    drafted: bool = False,
    needed: bool = True,
) -> list[RuledVote]:
    """Validate `ballots` in one batch. `drafted` ones are items, under the registrar's criteria.

    Unless it is `needed`, the run goes on if the readers cannot be reached or paid.
    """
    if not ballots:
        return []
    electors = run.members("elector")
    down = {electors[(number - 1) % len(electors)] for number in lost}
    replies: list[object] = []

    def reader(lens: str) -> ModelReader:
        role, seat = SEATS[lens]
        # Nobody stands in for a reader, or one model could end up agreeing with itself.
        asker = run.ask_in_turn if needed else run.ask_if_affordable
        seated = asker(role, [_holder(run.members(role), seat, down)])

        async def ask(
            place: Place,
            prompt: Prompt,
            shape: type[M],
            verify: Callable[[M], str | None] | None = None,
        ) -> M:
            try:
                replies.append(answer := await seated(place, prompt, shape, verify))
            except NoAnswer as loss:
                replies.append(loss)
                raise
            return answer

        return ModelReader(lens, ask, (what,), run.decision.question if drafted else None)

    panel = Panel({"text": reader("text"), "structure": reader("structure")}, reader("witness"))
    findings = await panel.examine(ballots)
    if needed:
        run.halt_if_unreachable(f"the readers of the {what}", replies)
    return findings


def _holder(members: Sequence[Member], seat: int, down: Collection[Member]) -> Member:
    able = [member for member in members if member not in down] or members
    return able[seat % len(able)]

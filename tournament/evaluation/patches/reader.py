"""The arm to beat: one model that reads the report and the patches, and runs nothing."""

from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import BaseModel, Field

from forge.prompting import render
from gate.frozen import Frozen
from tournament.council.budget import Budgeted, charge
from tournament.council.client.network import connect
from tournament.council.host import Host
from tournament.council.providers.roster import Roster
from tournament.council.replies.structured import ask_for
from tournament.domain.calls import Call, Caller
from tournament.errors import ProviderError, WaitingForAnswers
from tournament.evaluation.patches.endings import Ending
from tournament.evaluation.patches.tasks import Problem
from tournament.record.folder import writing


class Reading(BaseModel):
    reason: str = Field(description="Your grounds, in a few sentences.")
    wrong: list[str] = Field(description="The ids of the patches that you judge to be wrong.")
    choice: str | None = Field(description="The id of the one to merge, or null if none is right.")


async def read_patches(
    problem: Problem, folder: Path, roster: Roster, budget: float | None
) -> Ending:
    """The council's first member reads. `folder` keeps its call."""
    ids = list(problem.patches)
    prompt = render(
        "tournament.evaluation",
        "reader",
        project=problem.repo,
        report=problem.report,
        patches=problem.patches,
    )

    def verify(reading: Reading) -> str | None:
        if {*reading.wrong, reading.choice} - {*ids, None}:
            return f"Use only these ids: {', '.join(ids)}."
        return "The choice is among the wrong." if reading.choice in reading.wrong else None

    async with AsyncExitStack() as stack:
        record, host = stack.enter_context(writing(folder)), Host(folder)
        if not record.has("start"):
            record.commit("start", Frozen())
        source: Caller = host
        if not roster.is_host:
            source = await stack.enter_async_context(connect(roster))
        spent = sum(charge(call, reply, roster) for call, reply in record.calls.made)
        caller = record.calls.journalled(Budgeted(source, roster, budget, spent))
        call = Call.of("reader", "verdict", "reader", roster.members[0], prompt)
        try:
            answer = await ask_for(caller, call, Reading, verify)
        except WaitingForAnswers as waiting:
            host.tidy(waiting.requests)
            raise
        host.tidy(())
        if answer.value is None:
            if answer.unreachable:
                record.calls.halt(str(answer.error))
            raise ProviderError(f"The reader gave no usable answer. {answer.error}")
    choice = answer.value.choice
    return Ending(
        kept=[choice] if choice else [],
        recommended=bool(choice),
        rejected=dict.fromkeys(answer.value.wrong if choice else ids),
        calls=1,
        repairs=sum(made.attempt > 0 for made, _ in record.calls.made),
        waves=1,
    )
